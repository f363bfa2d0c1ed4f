#include "src/batch/convert.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/codec/codec.h"
#include "src/compare/compare.h"
#include "src/core/executor.h"

/* A buffer above this size is freed as soon as it has served, and not kept for the next file. */
enum { HUGE_SIZE = 128 << 20 };

/* A way from bytes to a result. Its images are kept from file to file, to spare page faults. */
typedef struct Route {
    Executor *executor;
    imgpipe_image decoded, result;
} Route;

struct Converter {
    const Options *options;
    const imgpipe_pipeline *pipeline;
    Route chosen, reference;
    Budget *budget;
    uint64_t held; /* of the budget, for the routes' images */
};

imgpipe_status converter_new(const Options *options, const imgpipe_pipeline *pipeline,
                             Budget *budget, int threads, Converter **converter)
{
    Converter *self = *converter = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    *self = (Converter){.options = options, .pipeline = pipeline, .budget = budget};
    imgpipe_status status = executor_open(options->device, threads, &self->chosen.executor);
    if (!status && options->verify)
        status = executor_open((Device){DEVICE_REFERENCE, -1}, 1, &self->reference.executor);
    if (status) {
        converter_free(self);
        *converter = NULL;
    }
    return status;
}

void converter_rest(Converter *self)
{
    Route *routes[] = {&self->chosen, &self->reference};
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        image_release(&routes[i]->decoded);
        image_release(&routes[i]->result);
    }
    budget_give(self->budget, self->held);
    self->held = 0;
}

void converter_free(Converter *converter)
{
    if (!converter)
        return;
    converter_rest(converter);
    executor_close(converter->chosen.executor);
    executor_close(converter->reference.executor);
    free(converter);
}

/* Keeps the last image's memory for the next, unless that needs more or another thread waits. */
static imgpipe_status reserve_memory(Converter *self, const Header *header, size_t file_size)
{
    imgpipe_shape output;
    TRY(imgpipe_output_shape(self->pipeline, header->shape, &output));
    /* Turning and OpenCV take a second copy for a moment, and so may the encoded result. */
    const uint64_t pixels = (uint64_t)shape_size(header->shape) *
                                (header->orientation > 1 || self->options->only_opencv ? 2 : 1) +
                            (uint64_t)shape_size(output) * 2;
    const uint64_t need = file_size + pixels * (self->options->verify ? 2 : 1);
    if (need <= self->held && !budget_is_wanted(self->budget))
        return IMGPIPE_OK;
    if (need <= self->held || !budget_try_take(self->budget, need - self->held)) {
        converter_rest(self);
        budget_take(self->budget, need);
    }
    self->held = need;
    return IMGPIPE_OK;
}

typedef struct Page {
    Probe probe;
    int number;
    Header header;
} Page;

static imgpipe_status decode(const Converter *self, Route *route, const Page *page,
                             Outcome *outcome)
{
    Remarks remarks;
    const imgpipe_status status = codec_decode(self->options, &page->probe, page->number,
                                               &page->header, &route->decoded, &remarks);
    outcome->decoder = remarks.decoder;
    outcome->warning = remarks.warning ? remarks.warning : outcome->warning;
    return status;
}

static imgpipe_status compute(const Converter *self, Route *route, Outcome *outcome)
{
    TRY(image_reset_as_result(&route->result, self->pipeline, &route->decoded));
    outcome->device = route->executor->name;
    const Run run = {self->pipeline, &route->decoded.view, &route->result.view, .count = 1,
                     .fuse = self->options->fuse};
    TRY(executor_run(route->executor, &run));
    if (route->decoded.pixels.size > HUGE_SIZE)
        image_release(&route->decoded);
    return IMGPIPE_OK;
}

/* Starts again from the bytes, so that nothing the chosen route did is taken on trust. */
static imgpipe_status verify(Converter *self, const Page *page)
{
    Outcome unreported = {0};
    TRY(decode(self, &self->reference, page, &unreported));
    TRY(compute(self, &self->reference, &unreported));
    if (compare_views(&self->reference.result.view, &self->chosen.result.view))
        return fail(IMGPIPE_ERROR_MISMATCH, "%s disagrees with the reference: %s",
                    self->chosen.executor->name, imgpipe_error());
    return IMGPIPE_OK;
}

static imgpipe_status encode_page(Converter *self, Item *item)
{
    const bool own_file = item->pages && item->output_type != FILE_TIFF;
    Buffer file = {0};
    imgpipe_status status = codec_encode(self->options, &self->chosen.result, item->output_type,
                                         own_file ? &file : &item->output, &item->outcome.encoder);
    if (!status && own_file)
        status = buffer_append(&item->page_ends, &item->output.size, sizeof(size_t));
    if (!status)
        status = buffer_append(&item->output, file.data, file.size);
    buffer_free(&file);
    item->pages = own_file ? item->pages + 1 : 1;
    return status;
}

static imgpipe_status convert_page(Converter *self, Item *item, Page *page)
{
    TRY(codec_inspect(self->options, &page->probe, page->number, &page->header));
    if (self->options->dry_run) {
        item->pages = item->output_type == FILE_TIFF ? 1 : page->header.pages;
        return IMGPIPE_OK;
    }
    TRY(reserve_memory(self, &page->header, item->input.size));

    TRY(decode(self, &self->chosen, page, &item->outcome));
    if (item->input.size > HUGE_SIZE && page->header.pages == 1 && !self->options->verify)
        buffer_free(&item->input);
    TRY(compute(self, &self->chosen, &item->outcome));
    if (self->options->verify)
        TRY(verify(self, page));
    return encode_page(self, item);
}

static imgpipe_status convert(Converter *self, Item *item)
{
    Page page = {0};
    item->pages = 0;
    item->output.size = item->page_ends.size = 0;
    TRY(probe_bytes(item->input.data, item->input.size, &page.probe));
    do {
        const imgpipe_status status = convert_page(self, item, &page);
        if (status && (page.number || page.header.pages > 1))
            error_set("page %d: %s", page.number + 1, imgpipe_error());
        TRY(status);
    } while (++page.number < page.header.pages);
    return IMGPIPE_OK;
}

void converter_run(Converter *converter, Item *items, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        items[i].outcome = (Outcome){0};
        outcome_set(&items[i].outcome, convert(converter, &items[i]));
    }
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
