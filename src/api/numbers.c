/* imgpipe_histogram, imgpipe_components and imgpipe_matmul. */
#include "src/api/context.h"
#include "src/base/error.h"
#include "src/engine/device.h"
#include "src/numbers/components.h"
#include "src/numbers/count.h"
#include "src/numbers/matmul.h"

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
    Device device = context_device(context);
    TRY(device_for_views(&device, views, count));
    Loan *loan;
    TRY(context_borrow(context, device, &loan));
    const imgpipe_status status = histogram_count(loan->executor, device.kind, &task, stream);
    context_give_back(context, loan);
    return status;
}

imgpipe_status imgpipe_components(imgpipe_context *context, const imgpipe_view *mask,
                                  int connectivity, const imgpipe_view *labels,
                                  imgpipe_component **components, size_t *count, void *stream)
{
    if (components)
        *components = NULL;
    if (!mask || !components || !count)
        return fail_null();
    *count = 0;
    TRY(components_check(mask, connectivity, labels));
    Device device = context_device(context);
    TRY(device_for_views(&device, (imgpipe_view[]){*mask, labels ? *labels : *mask}, 2));
    Loan *loan;
    TRY(context_borrow(context, device, &loan));
    const imgpipe_status status =
        components_find(loan->executor, mask, connectivity, labels, components, count, stream);
    context_give_back(context, loan);
    return status;
}

imgpipe_status imgpipe_matmul(imgpipe_context *context, const imgpipe_view *a,
                              const imgpipe_view *b, const imgpipe_view *product, void *stream)
{
    if (!a || !b || !product)
        return fail_null();
    TRY(matmul_check(a, b, product));
    const Matmul matmul = {*a, *b, *product};
    Device device = context_device(context);
    TRY(device_for_views(&device, (imgpipe_view[]){*a, *b, *product}, 3));
    Loan *loan;
    TRY(context_borrow(context, device, &loan));
    const imgpipe_status status = matmul_run(loan->executor, device.kind, &matmul, stream);
    context_give_back(context, loan);
    return status;
}
