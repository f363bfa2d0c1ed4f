#include "src/engine/compute.h"

#include <string.h>

#include "src/engine/coder.h"
#include "src/engine/colour.h"
#include "src/engine/device.h"
#include "src/engine/result.h"
#include "src/ops/draft.h"
#include "src/ops/run.h"

typedef struct Placement {
    const imgpipe_pipeline *pipeline;
    Item *const *items;
    DeviceMemory *memory;
} Placement;

uint8_t *device_memory_take(DeviceMemory *memory, imgpipe_shape shape)
{
    const size_t size = shape_aligned_size(shape);
    if (size > memory->left)
        return NULL;
    memory->left -= size;
    memory->next += size;
    return memory->next - size;
}

/* Twice the size that is needed leaves the chain's filter something to do. */
static void choose_reduction(const Engine *engine, Item *item)
{
    const imgpipe_shape full = header_full_shape(&item->header);
    const imgpipe_shape need = pipeline_need(engine->pipeline, full, item->seed);
    for (item->hints.reduction = MAX_REDUCTION; item->hints.reduction; item->hints.reduction--) {
        const imgpipe_shape reduced = shape_reduced(full, item->hints.reduction);
        if (reduced.width / 2 >= need.width && reduced.height / 2 >= need.height)
            break;
    }
    codec_reduce(&item->hints, &item->probe, &item->header);
}

imgpipe_status compute_forecast(const Engine *engine, Item *item)
{
    if (item->hints.draft && !item->hints.labels && !item->is_decoded)
        choose_reduction(engine, item);
    Forecast forecast;
    TRY(pipeline_forecast(engine->pipeline, header_full_shape(&item->header),
                          item->hints.max_pixels, plan_style(engine->options->fuse, IMGPIPE_HOST),
                          &forecast));
    item->scratch = forecast.scratch;
    item->cost = forecast.cost;
    for (int i = 0; i < item->output_count; i++)
        item->outputs[i].shape = forecast.outputs[i];
    return IMGPIPE_OK;
}

static imgpipe_status place(void *user, size_t image, int index, imgpipe_shape shape,
                            imgpipe_view *view)
{
    const Placement *placement = user;
    const Item *item = placement->items[image];
    Output *output = &item->outputs[index];
    output->shape = shape;
    output->is_encoded = false;
    if (output->place.data) {
        const imgpipe_shape placed = output->place.shape;
        *view = output->image.view = output->place;
        return shape_equal(shape, placed)
                   ? IMGPIPE_OK
                   : fail(IMGPIPE_ERROR_CHAIN, "the chain makes %dx%d %s of it, not %dx%d %s",
                          shape.width, shape.height, format_name(shape.format), placed.width,
                          placed.height, format_name(placed.format));
    }
    uint8_t *on_device = placement->memory && gpu_can_encode(output)
                             ? device_memory_take(placement->memory, shape)
                             : NULL;
    TRY(image_reset_at(&output->image, shape, on_device));
    *view = output->image.view;
    return image_inherit(&output->image, placement->pipeline, index, &item->decoded);
}

/* A tensor's element as an image of plain bytes. */
static imgpipe_shape element_bytes(const Tensor *tensor, imgpipe_shape shape)
{
    return (imgpipe_shape){shape.width * (int)tensor_number_size(tensor), shape.height,
                           IMGPIPE_RGB8};
}

size_t compute_device_size(const Engine *engine, const Output *output, imgpipe_shape shape)
{
    const Tensor *tensor = engine->sink->tensor;
    return !tensor                                ? shape_size(shape)
           : output->place.memory == IMGPIPE_HOST ? shape_size(element_bytes(tensor, shape))
                                                  : 0;
}

/* The GPU makes elements for the host in its own memory first. */
static imgpipe_status run_into_elements(Executor *executor, Run run, const Placement *placement)
{
    imgpipe_view elements[MAX_BATCH];
    for (size_t i = 0; i < run.count; i++) {
        elements[i] = placement->items[i]->outputs->place;
        if (elements[i].memory == executor->memory)
            continue;
        elements[i].memory = executor->memory;
        elements[i].data =
            device_memory_take(placement->memory, element_bytes(run.tensor, elements[i].shape));
        if (!elements[i].data)
            return fail_memory();
    }
    run.outputs = elements;
    TRY(pipeline_run(executor, &run));
    for (size_t i = 0; i < run.count; i++) {
        const imgpipe_view *place = &placement->items[i]->outputs->place;
        const imgpipe_shape bytes = element_bytes(run.tensor, place->shape);
        const imgpipe_view to = view_packed(place->data, bytes, place->memory),
                           from = view_packed(elements[i].data, bytes, elements[i].memory);
        if (to.memory != from.memory)
            TRY(executor_copy(executor, &to, &from, NULL));
    }
    return IMGPIPE_OK;
}

static imgpipe_status run_items(const Engine *engine, Executor *executor, Item *const *items,
                                size_t count, DeviceMemory *memory, const ProfileTables *profiles)
{
    imgpipe_view inputs[MAX_BATCH];
    imgpipe_shape full_shapes[MAX_BATCH];
    uint64_t seeds[MAX_BATCH];
    Trace traces[MAX_BATCH];
    for (size_t i = 0; i < count; i++) {
        memcpy(items[i]->device, executor->name, sizeof(items[i]->device));
        items[i]->trace.resolved.size = 0;
        inputs[i] = items[i]->decoded.view;
        full_shapes[i] = items[i]->header.reduction ? items[i]->header.full : inputs[i].shape;
        seeds[i] = items[i]->seed;
        traces[i] = items[i]->trace;
    }
    Placement placement = {engine->pipeline, items, memory};
    const Run run = {engine->pipeline,     inputs,
                     .count = count,       .fuse = engine->options->fuse,
                     .seeds = seeds,       .max_pixels = engine->options->codec.max_pixels,
                     .traces = traces,     .place = place,
                     .user = &placement,   .full_shapes = full_shapes,
                     .profiles = profiles, .tensor = engine->sink->tensor};
    const imgpipe_status status =
        run.tensor ? run_into_elements(executor, run, &placement) : pipeline_run(executor, &run);
    for (size_t i = 0; i < count; i++) {
        items[i]->trace = traces[i];
        for (int k = 0; k < items[i]->output_count && !status; k++)
            image_note_zoom(&items[i]->outputs[k].image, traces[i].scales[k][0],
                            traces[i].scales[k][1]);
    }
    return status;
}

imgpipe_status compute(const Engine *engine, Executor *executor, Item *const *items, size_t count,
                       DeviceMemory *memory)
{
    ProfileLoan loans[MAX_BATCH];
    ProfileTables profiles[MAX_BATCH];
    memset(loans, 0, count * sizeof(*loans));
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; i < count && !status; i++)
        status = profile_borrow(&loans[i], engine->pipeline, &items[i]->decoded, &profiles[i],
                                &items[i]->remarks.warnings);
    if (!status)
        status = run_items(engine, executor, items, count, memory, profiles);
    for (size_t i = 0; i < count; i++)
        profile_return(&loans[i]);
    return status;
}
