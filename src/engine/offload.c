#include "src/engine/offload.h"

#include "src/engine/coder.h"
#include "src/engine/compute.h"

/* What the codecs need for even the smallest picture. */
enum { PICTURE_OVERHEAD = 64 << 10 };

/* Nanoseconds of a core for a byte of pixels. Those that cross the bus need fresh pages too. */
#define JPEG_ENCODING_COST 0.6
#define PNG_ENCODING_COST 1.5
#define UPLOAD_COST 0.7
#define DOWNLOAD_COST 0.5

static double output_gain(const Output *output, bool is_mask)
{
    const double size = (double)shape_size(output->shape);
    if (!gpu_can_encode(output))
        return -DOWNLOAD_COST * size;
    if (output->type == FILE_JPEG)
        return JPEG_ENCODING_COST * size;
    return PNG_ENCODING_COST * (is_mask ? size / 8 : size);
}

uint64_t offload_gain(const Engine *engine, const Item *item)
{
    if (!pipeline_stays_on_gpu(engine->pipeline))
        return 0;
    const imgpipe_shape input = header_full_shape(&item->header);
    double gain = (double)item->cost;
    gain += gpu_can_decode(item) ? item->header.decode_cost * (double)shape_pixels(input)
                                 : -UPLOAD_COST * (double)shape_size(item->header.shape);
    for (int i = 0; i < item->output_count; i++)
        gain +=
            output_gain(&item->outputs[i],
                        pipeline_output_traits(engine->pipeline, i, input.format, false).is_mask);
    return gain > 0 ? (uint64_t)gain : 0;
}

size_t offload_size(const Engine *engine, const Item *item)
{
    /* OpenCV's layout may not be the one that the header foretold. */
    const imgpipe_shape input = item->is_decoded ? item->decoded.view.shape : item->header.shape;
    Forecast forecast;
    if (pipeline_forecast(engine->pipeline,
                          item->header.reduction ? header_full_shape(&item->header) : input, 0,
                          plan_style(engine->options->fuse, IMGPIPE_CUDA), &forecast))
        return PICTURE_OVERHEAD + shape_size(input); /* the run itself will tell of it */
    const size_t coded = gpu_can_decode(item) ? item_coded_size(item) : 0;
    size_t size = coded + shape_size(input) + forecast.scratch / SCRATCH_PER_PICTURE;
    for (int i = 0; i < item->output_count; i++)
        size +=
            PICTURE_OVERHEAD + compute_device_size(engine, &item->outputs[i], forecast.outputs[i]);
    return size_max(size, coded ? item->header.gpu_scratch / SCRATCH_PER_PICTURE : 0);
}

/* Drops the items that prove to be at fault. */
static imgpipe_status decode(Executor *executor, Item **items, size_t *count, DeviceMemory *memory)
{
    for (size_t i = 0; i < *count; i++) {
        const imgpipe_shape shape = items[i]->header.shape;
        if (!items[i]->is_decoded)
            TRY(image_reset_at(&items[i]->decoded, shape, device_memory_take(memory, shape)));
    }
    TRY(offer_decoding(executor, items, *count, NULL));
    size_t good = 0;
    for (size_t i = 0; i < *count; i++)
        if (item_settle(items[i], item_decode(items[i])))
            items[good++] = items[i];
    *count = good;
    return IMGPIPE_OK;
}

static imgpipe_status encode(const Engine *engine, Executor *executor, Item *const *items,
                             size_t count, int index)
{
    Output *outputs[MAX_BATCH];
    size_t on_device = 0;
    for (size_t i = 0; i < count; i++)
        if (items[i]->outputs[index].image.view.memory == IMGPIPE_CUDA)
            outputs[on_device++] = &items[i]->outputs[index];
    TRY(offer_encoding(executor, outputs, on_device, NULL));
    for (size_t i = 0; i < on_device; i++)
        if (engine->options->verify || (outputs[i]->type && !outputs[i]->is_encoded))
            TRY(image_fetch(&outputs[i]->image, executor, NULL));
    return IMGPIPE_OK;
}

static imgpipe_status run_on_stream(const Engine *engine, const GpuStream *stream, Item **items,
                                    size_t *count)
{
    DeviceMemory memory = {stream->pictures, stream->size};
    TRY(decode(stream->executor, items, count, &memory));
    TRY(compute(engine, stream->executor, items, *count, &memory));
    for (int i = 0; i < engine->pipeline->output_count; i++)
        TRY(encode(engine, stream->executor, items, *count, i));
    return IMGPIPE_OK;
}

imgpipe_status offload(Engine *engine, Item *const *items, size_t count)
{
    /* What only the CPU decodes is decoded first, so that it keeps no stream waiting. */
    Item *good[MAX_BATCH];
    size_t good_count = 0, size = 0;
    for (size_t i = 0; i < count; i++) {
        Item *item = items[i];
        if (item->status || (!gpu_can_decode(item) && !item_settle(item, item_decode(item))))
            continue;
        good[good_count++] = item;
        size += item->is_decoded ? offload_size(engine, item) : item->device_size;
    }
    if (!good_count)
        return IMGPIPE_OK;
    GpuStream *stream;
    TRY(streams_take(&engine->streams, size, &stream));
    const imgpipe_status status = run_on_stream(engine, stream, good, &good_count);
    streams_give(&engine->streams, stream, status);
    for (size_t i = 0; i < good_count; i++) /* those pixels went with the stream */
        good[i]->is_decoded &= good[i]->decoded.view.memory == IMGPIPE_HOST;
    return status;
}
