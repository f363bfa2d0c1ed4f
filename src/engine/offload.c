#include "src/engine/offload.h"

#include "src/codec/gpu.h"
#include "src/engine/device.h"
#include "src/engine/result.h"
#include "src/ops/pipeline.h"
#include "src/ops/run.h"

enum { PICTURE_ALIGNMENT = 256 };

/* What the codecs need for even the smallest page. */
enum { PAGE_OVERHEAD = 64 << 10 };

typedef struct Trip {
    const Setup *setup;
    Executor *executor;
    uint8_t *pictures; /* the lane's memory that is not yet given to a page */
    Page *pages[MAX_BATCH];
    size_t count;
} Trip;

static bool gpu_decodes(const Setup *setup, const Page *page)
{
    return !page->is_decoded && gpu_suits_decoding(&setup->options->codec, &page->header);
}

static bool gpu_encodes(const Setup *setup, const Page *page)
{
    return gpu_suits_encoding(&setup->options->codec, page->output, page->item->output_type);
}

uint64_t offload_gain(const Setup *setup, const Page *page)
{
    if (!pipeline_stays_on_gpu(setup->pipeline))
        return 0;
    /* The CPU packs a mask faster than it could send the picture. */
    const bool is_mask =
        pipeline_output_traits(setup->pipeline, 0, page->header.shape.format, false).is_mask;
    return (gpu_decodes(setup, page) ? shape_pixels(page->header.shape) : 0) +
           (gpu_encodes(setup, page) && !is_mask ? shape_pixels(page->output) : 0);
}

size_t offload_size(const Setup *setup, const Page *page)
{
    const imgpipe_shape input = page->is_decoded ? page->decoded.view.shape : page->header.shape;
    Forecast forecast = {0}; /* the run itself will tell of a failure */
    (void)pipeline_forecast(setup->pipeline, input, 0,
                            plan_style(setup->options->fuse, IMGPIPE_CUDA), &forecast);
    const size_t coded = gpu_decodes(setup, page) ? page->probe.size : 0;
    return PAGE_OVERHEAD + coded + shape_size(input) + shape_size(page->output) +
           forecast.scratch / SCRATCH_PER_PICTURE;
}

static uint8_t *place(Trip *trip, imgpipe_shape shape)
{
    uint8_t *pixels = trip->pictures;
    trip->pictures += round_up(shape_size(shape), PICTURE_ALIGNMENT);
    return pixels;
}

/* OpenCV's layout may not be the one that the header foretold. */
static imgpipe_status decode_on_cpu(const Setup *setup, Page *page)
{
    TRY(page_decode(page, setup->options));
    return imgpipe_output_shape(setup->pipeline, page->decoded.view.shape, &page->output);
}

static imgpipe_status decode(Trip *trip)
{
    Decode files[MAX_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < trip->count; i++) {
        Page *page = trip->pages[i];
        if (page->is_decoded)
            continue;
        TRY(image_reset_at(&page->decoded, page->header.shape, place(trip, page->header.shape)));
        files[count++] =
            (Decode){&page->probe, page->decoded.view, .metadata = &page->decoded.metadata};
    }
    TRY(trip->executor->decode(trip->executor, files, count, NULL));

    const Decode *file = files;
    size_t good = 0;
    for (size_t i = 0; i < trip->count; i++) {
        Page *page = trip->pages[i];
        const Decode *own = page->is_decoded ? NULL : file++;
        if (own && own->is_done) {
            page->item->outcome.decoder = gpu_codec_name(FILE_JPEG);
            warnings_merge(&page->item->outcome.warnings, &own->warnings);
        } else if (!page_settle(page, decode_on_cpu(trip->setup, page))) {
            continue;
        }
        trip->pages[good++] = page;
    }
    trip->count = good;
    return IMGPIPE_OK;
}

static imgpipe_status compute(Trip *trip)
{
    const Setup *setup = trip->setup;
    imgpipe_view inputs[MAX_BATCH], outputs[MAX_BATCH];
    for (size_t i = 0; i < trip->count; i++) {
        Page *page = trip->pages[i];
        TRY(image_reset_as_result(&page->result, setup->pipeline, &page->decoded,
                                  gpu_encodes(setup, page) ? place(trip, page->output) : NULL));
        page->item->outcome.device = trip->executor->name;
        inputs[i] = page->decoded.view;
        outputs[i] = page->result.view;
    }
    const Run run = {setup->pipeline, inputs, outputs, trip->count, .fuse = setup->options->fuse};
    return pipeline_run(trip->executor, &run);
}

static imgpipe_status bring_home(Executor *executor, imgpipe_image *image)
{
    const imgpipe_view away = image->view;
    TRY(buffer_reset(&image->pixels, shape_size(away.shape)));
    image->view = view_packed(image->pixels.data, away.shape, IMGPIPE_HOST);
    return executor_copy(executor, &image->view, &away, NULL);
}

static imgpipe_status encode(const Trip *trip)
{
    const Options *options = trip->setup->options;
    Encode files[MAX_BATCH];
    Page *pages[MAX_BATCH];
    size_t count = 0;
    for (size_t i = 0; i < trip->count; i++) {
        Page *page = pages[count] = trip->pages[i];
        if (page->result.view.memory == IMGPIPE_CUDA)
            files[count++] = (Encode){&page->result, &options->codec, page->item->output_type,
                                      .bytes = page_bytes(page)};
    }
    TRY(trip->executor->encode(trip->executor, files, count, NULL));
    for (size_t i = 0; i < count; i++)
        if (!files[i].is_done || options->verify)
            TRY(bring_home(trip->executor, &pages[i]->result));
    for (size_t i = 0; i < count; i++) {
        pages[i]->is_encoded = files[i].is_done;
        pages[i]->item->outcome.encoder = gpu_codec_name(files[i].type);
    }
    return IMGPIPE_OK;
}

static imgpipe_status travel(Trip *trip)
{
    TRY(decode(trip));
    TRY(compute(trip));
    return encode(trip);
}

imgpipe_status offload(const Setup *setup, Page *pages, size_t count)
{
    Trip trip = {.setup = setup};
    size_t size = 0;
    for (Page *page = pages; page < pages + count; page++) {
        if (page->item->outcome.status ||
            (!gpu_decodes(setup, page) && !page_settle(page, decode_on_cpu(setup, page))))
            continue;
        trip.pages[trip.count++] = page;
        size += offload_size(setup, page);
    }
    if (!trip.count)
        return IMGPIPE_OK;
    Lane *lane;
    TRY(lanes_take(setup->lanes, size, &lane));
    trip.executor = lane->executor;
    trip.pictures = lane->pictures;
    const imgpipe_status status = travel(&trip);
    lanes_give(setup->lanes, lane, status);
    return status;
}
