/* imgpipe_run: checks a caller's views, picks the executor, and hands them over. */
#include "src/core/context.h"
#include "src/core/error.h"
#include "src/core/view.h"
#include "src/cuda/cuda.h"

static imgpipe_status check_view(const imgpipe_view *view, const char *role, size_t index)
{
    const imgpipe_status status =
        view->struct_size == sizeof(*view)
            ? view_check(view)
            : fail(IMGPIPE_ERROR_ARGUMENT, "its struct_size is not sizeof(imgpipe_view)");
    return status ? fail(status, "%s %zu: %s", role, index, imgpipe_error()) : IMGPIPE_OK;
}

static imgpipe_status check_pair(const Run *run, size_t index)
{
    const imgpipe_view *in = &run->inputs[index], *out = &run->outputs[index];
    TRY(check_view(in, "input", index));
    TRY(check_view(out, "output", index));
    imgpipe_shape shape;
    TRY(imgpipe_output_shape(run->pipeline, in->shape, &shape));
    if (!shape_equal(shape, out->shape))
        return fail(IMGPIPE_ERROR_ARGUMENT, "output %zu is %dx%d %s, but the chain makes %dx%d %s",
                    index, out->shape.width, out->shape.height, format_name(out->shape.format),
                    shape.width, shape.height, format_name(shape.format));
    if (in->data == out->data && (!shape_equal(in->shape, shape) || in->stride != out->stride))
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "output %zu overlaps its input, but has another shape or stride", index);
    return IMGPIPE_OK;
}

/* A kernel that is given a wrong pointer would take the caller's whole CUDA context down. */
static imgpipe_status choose_device(const Run *run, Device *device)
{
    for (size_t i = 0; i < 2 * run->count; i++) {
        const imgpipe_view *view = i % 2 ? &run->outputs[i / 2] : &run->inputs[i / 2];
        if (view->memory == IMGPIPE_CUDA) {
            TRY(device_for_memory(device, IMGPIPE_CUDA));
            TRY(cuda_find_owner(view->data, &device->index));
        }
    }
    return device_for_memory(device, IMGPIPE_HOST);
}

static imgpipe_status choose_executor(imgpipe_context *context, const Run *run)
{
    Device device = context->options.device;
    TRY(choose_device(run, &device));
    const Device held = context->executor_device;
    if (context->executor && held.kind == device.kind && held.index == device.index &&
        context->executor_jobs == context->options.jobs)
        return IMGPIPE_OK;
    executor_close(context->executor);
    context->executor_device = device;
    context->executor_jobs = context->options.jobs;
    return executor_open(device, context->options.jobs, &context->executor);
}

static imgpipe_status run_in(imgpipe_context *context, Run run)
{
    for (size_t i = 0; i < run.count; i++)
        TRY(check_pair(&run, i));
    TRY(choose_executor(context, &run));
    run.fuse = context->options.fuse;
    return executor_run(context->executor, &run);
}

imgpipe_status imgpipe_run(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                           const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
                           void *stream)
{
    if (!pipeline || (count && (!inputs || !outputs)))
        return fail_null();
    const Run run = {pipeline, inputs, outputs, count, .stream = stream};
    if (context)
        return run_in(context, run);
    TRY(imgpipe_context_new(&context));
    const imgpipe_status status = run_in(context, run);
    imgpipe_context_free(context);
    return status;
}
