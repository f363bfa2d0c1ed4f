/* An item's way from the source to the sink: on the CPU at once, or on the GPU by the batch. */
#include "src/engine/worker.h"
#include "src/codec/settings.h"

#include "src/engine/coder.h"
#include "src/engine/deliver.h"
#include "src/engine/device.h"
#include "src/engine/offload.h"
#include "src/engine/verify.h"

/* A buffer above this size is freed as soon as it has served, and not kept for the next file. */
enum { HUGE_SIZE = 128 << 20 };

/* So many files, or bytes of them, keep the GPU busy and stay in the cache. */
enum { BATCH_COUNT = 64, BATCH_INPUT_SIZE = 3 << 20 };

/* A batch takes so many times the bytes of files that the GPU decodes serially. */
enum { SERIAL_SCALE = 8 };

/* ---- Before the pixels ---- */

static imgpipe_status read_item(const Engine *engine, Item *item)
{
    Source *source = item->parent ? item->parent->parts : engine->source;
    Sink *sink = engine->sink;
    if (!source->read)
        return IMGPIPE_OK;
    if (sink->is_current) {
        TRY(source->read(source, item, SIGNATURE_SIZE));
        if (item_is_pending(item) && sink->is_current(sink, item))
            item->verdict = VERDICT_UNCHANGED;
    }
    return item_is_pending(item) ? source->read(source, item, SIZE_MAX) : IMGPIPE_OK;
}

static imgpipe_status inspect(const Engine *engine, Item *item)
{
    if (!item->header.pages)
        TRY(item_inspect(item));
    return engine->pipeline ? compute_forecast(engine, item) : IMGPIPE_OK;
}

static bool has_more_pages(const Item *item)
{
    return item->header.pages > 1 && !item->parts && !item_is_page(item);
}

/* Leaves the item with parts, or ready to be decoded. */
static imgpipe_status prepare(const Engine *engine, Item *item)
{
    /* A file that fails for its first page's sake is to say so, as that page will. */
    const imgpipe_status status = item->parts ? IMGPIPE_OK : inspect(engine, item);
    if (status && !has_more_pages(item))
        return status;
    if (engine->sink->prepare)
        TRY(engine->sink->prepare(engine->sink, item));
    return has_more_pages(item) ? pages_open(item) : status;
}

/* The same on every device, since the GPU may hand any item back. */
static uint64_t memory_need(const Engine *engine, const Item *item)
{
    uint64_t need = item_decoding_need(item) + item->scratch;
    uint64_t encoder = 0;
    for (const Output *output = item->outputs; output < item->outputs + item->output_count;
         output++) {
        need += (uint64_t)shape_size(output->shape) * 2; /* a file may be as large as its pixels */
        encoder = size_max(encoder, encoding_scratch(output->options, output->type, output->shape));
    }
    need += encoder;
    return engine->pipeline && engine->options->verify ? 2 * need - item->bytes.size : need;
}

/* ---- On the CPU ---- */

/* With fewer items than jobs, the spare threads run within the images. */
static imgpipe_status open_cpu(Worker *self)
{
    Engine *engine = self->engine;
    const size_t total = engine->scheduler.total;
    const int jobs = engine->options->jobs, busy = (int)size_min(size_max(total, 1), (size_t)jobs);
    if (self->cpu && self->threads <= (int)ceil_div((size_t)jobs, (size_t)busy))
        return IMGPIPE_OK;
    executor_close(self->cpu);
    self->threads = jobs / busy + (engine->executors++ < jobs % busy);
    return executor_open(engine->options->device, self->threads, &self->cpu);
}

static imgpipe_status verify_and_encode(Worker *self, Item *item)
{
    if (self->engine->options->verify)
        TRY(verify(self, item));
    for (Output *output = item->outputs; output < item->outputs + item->output_count; output++)
        if (output->type) {
            codec_warn_of_losses(output->options, &output->image, output->type,
                                 &item->remarks.warnings);
            TRY(output_encode(output));
        }
    return IMGPIPE_OK;
}

static imgpipe_status run_on_cpu(Worker *self, Item *item)
{
    const Engine *engine = self->engine;
    worker_supply(self, 0, &item->decoded);
    TRY(item_decode(item));
    if (!engine->pipeline)
        return IMGPIPE_OK;
    if (item->bytes.size > HUGE_SIZE && !engine->options->verify)
        buffer_free(&item->bytes);
    for (int i = 0; i < item->output_count; i++)
        worker_supply(self, 1 + i, &item->outputs[i].image);
    TRY(open_cpu(self));
    TRY(compute(engine, self->cpu, &item, 1, NULL));
    if (item->decoded.pixels.size > HUGE_SIZE)
        image_release(&item->decoded);
    return verify_and_encode(self, item);
}

/* ---- On the GPU ---- */

static bool is_gpu_only(const Engine *engine)
{
    return engine->options->device.kind == DEVICE_CUDA;
}

static bool goes_to_gpu(Engine *engine, Item *item)
{
    if (!engine->pipeline || engine->streams.state == GPU_UNWANTED)
        return false;
    if (!is_gpu_only(engine)) {
        const uint64_t gain = offload_gain(engine, item);
        streams_weigh(&engine->streams, gain);
        if (!gain || !streams_are_ready(&engine->streams))
            return false;
    }
    item->device_size = offload_size(engine, item);
    return is_gpu_only(engine) || item->device_size <= engine->streams.limit;
}

/* Each failure for want of memory lowers the streams' limit, until it has the GPU to itself. */
static imgpipe_status offload_alone(Engine *engine, Item *item)
{
    for (;;) {
        const size_t limit = engine->streams.limit;
        const imgpipe_status status = offload(engine, &item, 1);
        if (status != IMGPIPE_ERROR_MEMORY || engine->streams.limit == limit)
            return status;
    }
}

static imgpipe_status finish_or_retry(Worker *self, Item *item, bool is_computed)
{
    const imgpipe_status status = is_computed ? IMGPIPE_OK : offload_alone(self->engine, item);
    if (item->status)
        return IMGPIPE_OK; /* it has its own cause */
    if (!status)
        return verify_and_encode(self, item);
    return is_gpu_only(self->engine) ? status : run_on_cpu(self, item);
}

/* Each item is delivered as soon as it is done, so that a batch's files don't pile up. */
static void flush(Worker *self)
{
    self->taken = self->taken_size = 0;
    if (!self->count)
        return;
    uint64_t need = 0;
    for (size_t i = 0; i < self->count; i++)
        need += memory_need(self->engine, self->batch[i]);
    worker_rest(self);
    worker_reserve(self, need);
    const bool is_computed = !offload(self->engine, self->batch, self->count);
    for (size_t i = 0; i < self->count; i++) {
        item_settle(self->batch[i], finish_or_retry(self, self->batch[i], is_computed));
        deliver(self, self->batch[i], false);
    }
    worker_rest(self);
    self->count = self->device_size = 0;
}

static void add_to_batch(Worker *self, Item *item)
{
    Engine *engine = self->engine;
    if (self->device_size + item->device_size > streams_share(&engine->streams))
        flush(self);
    if (!self->count) {
        const size_t jobs = (size_t)engine->options->jobs;
        self->fair_share = (engine->scheduler.left + 1) / jobs + 1;
        engine->scheduler.window = jobs * 2 * MAX_BATCH;
    }
    self->batch[self->count++] = item;
    self->device_size += item->device_size;
}

/* It is larger if no files are to be written. Towards the end it shrinks, so that all get one. */
static bool batch_is_full(const Worker *self)
{
    if (!self->count)
        return true;
    const size_t scale = self->batch[0]->outputs->place.data ? MAX_BATCH / BATCH_COUNT : 1;
    return self->count == MAX_BATCH || self->taken_size >= scale * BATCH_INPUT_SIZE ||
           self->taken >= size_min(scale * BATCH_COUNT, self->fair_share);
}

/* One large file would leave most of the GPU idle, and the worker waiting for it. */
static size_t batch_load(const Item *item)
{
    enum { FEWEST_FILES = 4 };
    return item->bytes.size > HUGE_SIZE / FEWEST_FILES || !gpu_can_decode(item)
               ? item->bytes.size
               : size_min(item->bytes.size, BATCH_INPUT_SIZE / FEWEST_FILES) /
                     (item->header.is_serial ? SERIAL_SCALE : 1);
}

/* ---- Items ---- */

static void run_item(Worker *self, Item *item)
{
    Engine *engine = self->engine;
    if (item_is_pending(item))
        item_settle(item, read_item(engine, item));
    if (item_is_pending(item))
        item_settle(item, prepare(engine, item));
    self->taken++;
    self->taken_size += batch_load(item);

    if (!item_is_pending(item) || (engine->sink->is_dry && !item->parts)) {
        deliver(self, item, true);
    } else if (item->parts) {
        scheduler_split(&engine->scheduler, item);
    } else if (goes_to_gpu(engine, item)) {
        add_to_batch(self, item);
    } else {
        worker_reserve(self, memory_need(engine, item));
        item_settle(item, run_on_cpu(self, item));
        deliver(self, item, true);
    }
}

/* Before it waits, a worker gives up all that another could be waiting for. */
static Item *take(Worker *self, Item *blank)
{
    Scheduler *scheduler = &self->engine->scheduler;
    if (!blank)
        scheduler->is_stopped = true;
    Item *item = scheduler_take(scheduler, blank, false);
    if (item)
        return item;
    flush(self);
    worker_rest(self);
    return scheduler_take(scheduler, blank, true);
}

void worker_run(Engine *engine)
{
    Worker self = {.engine = engine};
    scheduler_join(&engine->scheduler);
    Item *blank;
    for (Item *item; (item = take(&self, blank = worker_new_item(&self)));) {
        if (item == blank) {
            run_item(&self, item);
        } else {
            worker_recycle(&self, blank);
            deliver(&self, item, false);
        }
        if (batch_is_full(&self))
            flush(&self);
    }
    item_free(blank);
    while (self.spare)
        item_free(worker_new_item(&self));
    executor_close(self.cpu);
    executor_close(self.reference);
}
