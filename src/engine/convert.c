#include "src/engine/convert.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/compare/compare.h"
#include "src/engine/device.h"
#include "src/engine/offload.h"
#include "src/engine/result.h"
#include "src/ops/run.h"

/* A buffer above this size is freed as soon as it has served, and not kept for the next file. */
enum { HUGE_SIZE = 128 << 20 };

struct Converter {
    const Setup *setup;
    Receiver receiver;
    Executor *host, *reference;
    Page direct; /* the CPU takes a page at once */
    imgpipe_image reference_decoded, reference_result;
    Page queue[MAX_BATCH]; /* for the GPU */
    size_t queued, queued_size;
    uint64_t held; /* of the budget, for all those images */
};

imgpipe_status converter_new(const Setup *setup, int threads, Converter **converter)
{
    Converter *self = *converter = calloc(1, sizeof(*self));
    if (!self)
        return fail_memory();
    self->setup = setup;
    const Device device = setup->options->device;
    imgpipe_status status =
        device.kind == DEVICE_CUDA ? IMGPIPE_OK : executor_open(device, threads, &self->host);
    if (!status && setup->options->verify)
        status = executor_open((Device){DEVICE_REFERENCE, -1}, 1, &self->reference);
    if (status) {
        converter_free(self);
        *converter = NULL;
    }
    return status;
}

void converter_rest(Converter *self)
{
    imgpipe_image *const images[] = {&self->direct.decoded, &self->direct.result,
                                     &self->reference_decoded, &self->reference_result};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        buffer_vacate(&images[i]->pixels);
        image_release(images[i]);
    }
    page_release(&self->direct);
    executor_rest(self->host);
    executor_rest(self->reference);
    budget_give(self->setup->budget, self->held);
    self->held = 0;
}

void converter_free(Converter *converter)
{
    if (!converter)
        return;
    converter_rest(converter);
    executor_close(converter->host);
    executor_close(converter->reference);
    free(converter);
}

/* ---- Host memory ---- */

/* The same on every device, since the GPU may hand any page back. */
static uint64_t memory_need(const Setup *setup, const Page *page)
{
    const Options *options = setup->options;
    /* The encoded result may be as large as its pixels. */
    const uint64_t pixels = page_pixels_need(options, &page->header) +
                            (uint64_t)shape_size(page->output) * 2 + page->scratch;
    return page_bytes_need(&page->probe) + pixels * (options->verify ? 2 : 1);
}

static void reserve_memory(Converter *self, uint64_t need)
{
    if (budget_try_keep(self->setup->budget, &self->held, need))
        return;
    converter_rest(self);
    budget_take(self->setup->budget, need);
    self->held = need;
}

/* ---- On the CPU ---- */

static imgpipe_status compute(const Setup *setup, Executor *executor, imgpipe_image *decoded,
                              imgpipe_image *result)
{
    TRY(image_reset_as_result(result, setup->pipeline, decoded, NULL));
    const Run run = {setup->pipeline, &decoded->view, &result->view, .count = 1,
                     .fuse = setup->options->fuse};
    TRY(pipeline_run(executor, &run));
    if (decoded->pixels.size > HUGE_SIZE)
        image_release(decoded);
    return IMGPIPE_OK;
}

static imgpipe_status verify_bytes(const Converter *self, Page *page)
{
    const Buffer *actual = page_bytes(page);
    Buffer expected = {0};
    const char *encoder;
    imgpipe_status status = codec_encode(&self->setup->options->codec, &self->reference_result,
                                         page->item->output_type, &expected, &encoder);
    if (!status &&
        (expected.size != actual->size || memcmp(expected.data, actual->data, actual->size) != 0))
        status = fail(IMGPIPE_ERROR_MISMATCH, "%s wrote other bytes than %s",
                      page->item->outcome.encoder, encoder);
    buffer_free(&expected);
    return status;
}

/* Starts again from the bytes, so that nothing the chosen route did is taken on trust. */
static imgpipe_status verify(Converter *self, Page *page)
{
    Remarks unreported;
    TRY(codec_decode(&self->setup->options->codec, &page->probe, page->number, &page->header,
                     &self->reference_decoded, &unreported));
    TRY(compute(self->setup, self->reference, &self->reference_decoded, &self->reference_result));
    const imgpipe_view *expected = &self->reference_result.view, *actual = &page->result.view;
    if (compare_views(expected, actual)) {
        self->receiver.mismatch(self->receiver.user, page->item, expected, actual);
        return fail(IMGPIPE_ERROR_MISMATCH, "%s disagrees with the reference: %s",
                    page->item->outcome.device, imgpipe_error());
    }
    return page->is_encoded ? verify_bytes(self, page) : IMGPIPE_OK;
}

static imgpipe_status finish(Converter *self, Page *page)
{
    if (self->setup->options->verify)
        TRY(verify(self, page));
    return page_finish(page, self->setup->options);
}

static imgpipe_status convert_on_cpu(Converter *self, Page *page)
{
    const Options *options = self->setup->options;
    Item *item = page->item;
    TRY(page_decode(page, options));
    if (item->input.size > HUGE_SIZE && page->header.pages == 1 && !options->verify)
        buffer_free(&item->input);
    item->outcome.device = self->host->name;
    TRY(compute(self->setup, self->host, &page->decoded, &page->result));
    return finish(self, page);
}

/* ---- On the GPU ---- */

/* Each failure for want of memory lowers the lanes' limit, until a page has the GPU to itself. */
static imgpipe_status offload_patiently(const Setup *setup, Page *page)
{
    for (;;) {
        const size_t limit = setup->lanes->limit;
        const imgpipe_status status = offload(setup, page, 1);
        if (status != IMGPIPE_ERROR_MEMORY || setup->lanes->limit == limit)
            return status;
    }
}

static imgpipe_status finish_or_retry(Converter *self, Page *page, bool is_computed)
{
    const imgpipe_status status = is_computed ? IMGPIPE_OK : offload_patiently(self->setup, page);
    if (page->item->outcome.status)
        return IMGPIPE_OK; /* it has its own cause */
    if (!status)
        return finish(self, page);
    return self->host ? convert_on_cpu(self, page) : status;
}

static void flush(Converter *self)
{
    if (!self->queued)
        return;
    Page *end = self->queue + self->queued;
    uint64_t need = 0;
    for (const Page *page = self->queue; page < end; page++)
        need += memory_need(self->setup, page);
    converter_rest(self);
    reserve_memory(self, need);
    const bool is_computed = !offload(self->setup, self->queue, self->queued);
    for (Page *page = self->queue; page < end; page++) {
        page_settle(page, finish_or_retry(self, page, is_computed));
        page_release(page);
        if (page->header.pages == 1)
            self->receiver.receive(self->receiver.user, page->item);
    }
    converter_rest(self);
    self->queued = self->queued_size = 0;
}

static void enqueue(Converter *self, const Page *page)
{
    const size_t size = offload_size(self->setup, page);
    if (self->queued_size + size > lanes_share(self->setup->lanes))
        flush(self);
    self->queue[self->queued++] = (Page){page->item,
                                         page->probe,
                                         page->number,
                                         page->header,
                                         .output = page->output,
                                         .scratch = page->scratch};
    self->queued_size += size;
    if (page->header.pages > 1) /* an item's pages must be added to its output in order */
        flush(self);
}

static bool goes_to_gpu(const Converter *self, const Page *page)
{
    const Setup *setup = self->setup;
    if (!self->host)
        return true;
    const uint64_t gain = offload_gain(setup, page);
    lanes_weigh(setup->lanes, gain);
    return gain && lanes_are_ready(setup->lanes) &&
           offload_size(setup, page) <= setup->lanes->limit;
}

/* ---- Items ---- */

static imgpipe_status take_page(Converter *self, Item *item, const Probe *probe, int number)
{
    const Options *options = self->setup->options;
    Page *page = &self->direct;
    TRY(page_start(page, options, self->setup->pipeline, item, probe, number));
    item->pages = item->output_type == FILE_TIFF ? 1 : page->header.pages;
    if (options->dry_run)
        return IMGPIPE_OK;
    if (goes_to_gpu(self, page)) {
        enqueue(self, page);
        return IMGPIPE_OK;
    }
    reserve_memory(self, memory_need(self->setup, page));
    return convert_on_cpu(self, page);
}

static void take_item(Converter *self, Item *item)
{
    Probe probe;
    item->outcome = (Outcome){0};
    item->page_ends.size = 0;
    outcome_set(&item->outcome, probe_bytes(item->input.data, item->input.size, &probe));
    const Page *page = &self->direct;
    for (int number = 0; !item->outcome.status && (!number || number < page->header.pages);
         number++)
        page_settle(page, take_page(self, item, &probe, number));
    if (!self->queued || self->queue[self->queued - 1].item != item)
        self->receiver.receive(self->receiver.user, item);
}

void converter_run(Converter *converter, Item *const *items, size_t count, Receiver receiver)
{
    converter->receiver = receiver;
    for (size_t i = 0; i < count && !*converter->setup->interrupted; i++)
        take_item(converter, items[i]);
    flush(converter);
}

void outcome_set(Outcome *outcome, imgpipe_status status)
{
    outcome->status = status;
    (void)snprintf(outcome->error, sizeof(outcome->error), "%s", status ? imgpipe_error() : "");
}

Buffer item_page(const Item *item, int page)
{
    const size_t *ends = (const size_t *)item->page_ends.data;
    const size_t start = page ? ends[page - 1] : 0;
    const size_t end = page + 1 < item->pages ? ends[page] : item->output.size;
    return (Buffer){item->output.data + start, end - start, 0};
}

void item_free(Item *item)
{
    buffer_free(&item->input);
    buffer_free(&item->output);
    buffer_free(&item->page_ends);
}
