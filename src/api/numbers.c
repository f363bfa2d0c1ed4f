/* imgpipe_histogram and imgpipe_matmul. */
#include "src/api/context.h"
#include "src/base/error.h"
#include "src/numbers/count.h"
#include "src/numbers/matmul.h"

static imgpipe_status count_in(imgpipe_context *context, const HistogramTask *task, void *stream)
{
    Device device = context->options.device;
    TRY(device_for_views(&device, task->views, task->count));
    TRY(context_use_device(context, device));
    return histogram_count(context->executor, device.kind, task, stream);
}

imgpipe_status imgpipe_histogram(imgpipe_context *context, const imgpipe_view *views, size_t count,
                                 float low, float high, size_t bins, uint64_t *counts, void *stream)
{
    if (!count)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a histogram needs at least one view");
    if (!views || !counts)
        return fail_null();
    TRY(histogram_check(views, count, low, high, bins));
    HistogramTask task = {views, count, .bins = bins_over(low, high, (int)bins)};
    task.counts = counts;
    if (context)
        return count_in(context, &task, stream);
    TRY(imgpipe_context_new(&context));
    const imgpipe_status status = count_in(context, &task, stream);
    imgpipe_context_free(context);
    return status;
}

static imgpipe_status multiply_in(imgpipe_context *context, const Matmul *matmul, void *stream)
{
    Device device = context->options.device;
    TRY(device_for_views(&device, (imgpipe_view[]){matmul->a, matmul->b, matmul->product}, 3));
    TRY(context_use_device(context, device));
    return matmul_run(context->executor, device.kind, matmul, stream);
}

imgpipe_status imgpipe_matmul(imgpipe_context *context, const imgpipe_view *a,
                              const imgpipe_view *b, const imgpipe_view *product, void *stream)
{
    if (!a || !b || !product)
        return fail_null();
    TRY(matmul_check(a, b, product));
    const Matmul matmul = {*a, *b, *product};
    if (context)
        return multiply_in(context, &matmul, stream);
    TRY(imgpipe_context_new(&context));
    const imgpipe_status status = multiply_in(context, &matmul, stream);
    imgpipe_context_free(context);
    return status;
}
