/* imgpipe_run: checks a caller's views, picks the executor, and hands them over. */
#include "src/ops/run.h"
#include "src/api/context.h"
#include "src/base/error.h"

static imgpipe_status check_pair(const Run *run, size_t index)
{
    const imgpipe_view *in = &run->inputs[index], *out = &run->outputs[index];
    TRY(view_check_given(in, "input", index));
    TRY(view_check_given(out, "output", index));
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

static imgpipe_status run_in(imgpipe_context *context, Run run)
{
    for (size_t i = 0; i < run.count; i++)
        TRY(check_pair(&run, i));
    Device device = context->options.device;
    TRY(device_for_views(&device, run.inputs, run.count));
    TRY(device_for_views(&device, run.outputs, run.count));
    TRY(context_use_device(context, device));
    run.fuse = context->options.fuse;
    return pipeline_run(context->executor, &run);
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
