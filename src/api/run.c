/* imgpipe_run and imgpipe_run_batch: check a caller's views, borrow an executor, and run. */
#include "src/ops/run.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#include "src/api/batch.h"
#include "src/api/context.h"
#include "src/api/overlap.h"
#include "src/base/error.h"
#include "src/engine/device.h"

/* The last phase hands nothing on, so its carried memory is free to hold copies of the inputs. */
enum { COPIES_PHASE = PLAN_MAX_PHASES - 1 };

typedef struct RunCall {
    imgpipe_context *context;
    const imgpipe_batch *batch;
    Run run;
    Device device; /* as the option and the views so far have it */
    Loan *loan;
    imgpipe_view *allocated, *copies;
    Buffer copied; /* the pixels of the reference's copies */
    bool must_restart;
} RunCall;

static imgpipe_status check_apart(const RunCall *call, const imgpipe_view *outputs,
                                  bool *overwrites)
{
    Overlap overlap;
    TRY(overlap_find(call->run.inputs, outputs, call->run.count, &overlap));
    *overwrites = overlap == OVERLAP_INPUT;
    return overlap == OVERLAP_OUTPUTS ? fail(IMGPIPE_ERROR_ARGUMENT, "two outputs overlap")
                                      : IMGPIPE_OK;
}

static imgpipe_status copy_inputs(RunCall *call)
{
    Executor *executor = call->loan->executor;
    const imgpipe_view *inputs = call->run.inputs;
    size_t size = 0;
    for (size_t i = 0; i < call->run.count; i++)
        if (__builtin_add_overflow(size, shape_aligned_size(inputs[i].shape), &size))
            return fail_memory();
    uint8_t *memory = NULL;
    TRY(executor->carry ? executor->carry(executor, COPIES_PHASE, size, &memory)
                        : buffer_reset(&call->copied, size));
    memory = memory ? memory : call->copied.data;
    for (size_t i = 0; i < call->run.count; i++) {
        call->copies[i] = view_packed(memory, inputs[i].shape, executor->memory);
        TRY(executor_copy(executor, &call->copies[i], &inputs[i], call->run.stream));
        memory += shape_aligned_size(inputs[i].shape);
    }
    call->run.inputs = call->copies;
    return IMGPIPE_OK;
}

static imgpipe_status run_into(RunCall *call, const imgpipe_view *outputs)
{
    bool overwrites;
    TRY(check_apart(call, outputs, &overwrites));
    TRY(device_for_views(&call->device, outputs, call->run.count));
    TRY(context_borrow(call->context, call->device, &call->loan));
    if (overwrites)
        TRY(copy_inputs(call));
    call->run.outputs = outputs;
    return pipeline_run(call->loan->executor, &call->run);
}

/* Before any pixel is written, where the shape can be known. */
static imgpipe_status check_output(const Run *run, size_t index)
{
    TRY(view_check_given(&run->outputs[index], "output", index));
    const imgpipe_shape input = run->inputs[index].shape;
    if (pipeline_output_traits(run->pipeline, 0, input.format, false).varies_size)
        return IMGPIPE_OK;
    imgpipe_shape shape;
    TRY(pipeline_output_shape(run->pipeline, input, &shape));
    return run_output(run, index, 0, shape, &(imgpipe_view){0});
}

/*
 * A plan's outputs are all placed before any is written. So with the last it is not too late to
 * start again, if they lie on the inputs or on a GPU that the run did not expect.
 */
static imgpipe_status place(void *user, size_t image, int output, imgpipe_shape shape,
                            imgpipe_view *view)
{
    (void)output;
    RunCall *call = user;
    const Run *run = &call->run;
    *view = view_packed(NULL, shape, call->batch->inputs[image].memory);
    const imgpipe_status status = call->batch->allocate(view, image, call->batch->user);
    if (status)
        return fail(status, "%s for output %zu",
                    status == IMGPIPE_ERROR_MEMORY ? "out of memory" : "the allocator failed",
                    image);
    TRY(view_check_given(view, "output", image));
    if (!shape_equal(shape, view->shape))
        return fail(IMGPIPE_ERROR_ARGUMENT, "the allocator changed the shape of output %zu", image);
    TRY(device_for_views(&call->device, view, 1));
    call->allocated[image] = *view;
    call->must_restart |= view->data == run->inputs[image].data;
    if (image + 1 < run->count)
        return IMGPIPE_OK;

    bool overwrites;
    TRY(check_apart(call, call->allocated, &overwrites));
    const Executor *executor = call->loan->executor;
    call->must_restart |=
        overwrites || (call->device.kind == DEVICE_CUDA && call->device.index >= 0 &&
                       (executor->memory != IMGPIPE_CUDA || executor->gpu != call->device.index));
    if (!call->must_restart)
        return IMGPIPE_OK;
    call->run.outputs = call->allocated;
    return IMGPIPE_ERROR_INTERRUPTED;
}

static imgpipe_status run_allocating(RunCall *call)
{
    TRY(context_borrow(call->context, call->device, &call->loan));
    if (call->device.kind == DEVICE_REFERENCE) /* it writes each output before it places the next */
        TRY(copy_inputs(call));
    const imgpipe_status status = pipeline_run(call->loan->executor, &call->run);
    if (!call->run.outputs)
        return status;
    context_give_back(call->context, call->loan);
    call->loan = NULL;
    return run_into(call, call->allocated);
}

static imgpipe_status run_checked(RunCall *call)
{
    const Run *run = &call->run;
    for (size_t i = 0; i < run->count; i++) {
        TRY(view_check_given(&run->inputs[i], "input", i));
        if (run->outputs)
            TRY(check_output(run, i));
    }
    TRY(device_for_views(&call->device, run->inputs, run->count));
    return run->outputs ? run_into(call, run->outputs) : run_allocating(call);
}

/* Hands over all the traces, or none. */
static imgpipe_status give_traces(const RunCall *call, imgpipe_status status)
{
    Trace *traces = call->run.traces;
    for (size_t i = 0; i < call->run.count && !status; i++)
        status = buffer_printf(&traces[i].resolved, "%s", ""); /* the empty chain is a text too */
    for (size_t i = 0; i < call->run.count; i++) {
        imgpipe_trace *given = &call->batch->traces[i];
        memcpy(given->transform, traces[i].transform, sizeof(given->transform));
        if (status)
            buffer_free(&traces[i].resolved);
        given->resolved = (char *)traces[i].resolved.data;
    }
    return status;
}

imgpipe_status run_batch(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                         const imgpipe_batch *batch, const ProfileTables *profiles)
{
    if (batch && batch->struct_size != sizeof(*batch))
        return fail(IMGPIPE_ERROR_ARGUMENT, "the batch's struct_size is not sizeof(imgpipe_batch)");
    const size_t count = batch ? batch->count : 0;
    if (count && batch->traces)
        memset(batch->traces, 0, count * sizeof(*batch->traces));
    if (!pipeline || !batch || (count && (!batch->inputs || !(batch->outputs || batch->allocate))))
        return fail(IMGPIPE_ERROR_ARGUMENT, "imgpipe_run_batch: a required argument is NULL");

    imgpipe_view *views = calloc(count + 1, 2 * sizeof(*views));
    uint64_t *seeds = calloc(count + 1, sizeof(*seeds));
    Trace *traces = batch->traces ? calloc(count + 1, sizeof(*traces)) : NULL;
    RunCall call = {context, batch, .device = context_device(context)};
    call.run = (Run){pipeline,
                     batch->inputs,
                     batch->outputs,
                     count,
                     .fuse = !context || context->options.fuse,
                     .stream = batch->stream,
                     .seeds = seeds,
                     .profiles = profiles,
                     .traces = traces,
                     .place = place,
                     .user = &call};
    imgpipe_status status =
        views && seeds && (traces || !batch->traces) ? IMGPIPE_OK : fail_memory();
    if (!status) {
        call.allocated = views;
        call.copies = views + count;
        const uint64_t seed = batch->seed + (context ? context->options.seed : 0);
        for (size_t i = 0; i < count; i++) /* an array's place in the batch stands for a name */
            seeds[i] = draw_seed(seed, 0, (const char *)&(uint64_t){htole64(i)}, sizeof(uint64_t));
        status = run_checked(&call);
    }
    if (traces)
        status = give_traces(&call, status);
    context_give_back(context, call.loan);
    buffer_free(&call.copied);
    free(traces);
    free(seeds);
    free(views);
    return status;
}

imgpipe_status imgpipe_run_batch(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                                 const imgpipe_batch *batch)
{
    return run_batch(context, pipeline, batch, NULL);
}

imgpipe_status imgpipe_run(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                           const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
                           void *stream)
{
    const imgpipe_batch batch = {sizeof(batch), count, inputs, outputs, .stream = stream};
    return imgpipe_run_batch(context, pipeline, &batch);
}
