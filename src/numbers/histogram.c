/* Histograms: checks the call, has a device count, and folds levels into bins. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/numbers/count.h"

enum { MAX_BINS = 1 << 30 };

static imgpipe_status check_views(const imgpipe_view *views, size_t count)
{
    const imgpipe_format format = views[0].shape.format;
    for (size_t i = 0; i < count; i++) {
        const imgpipe_status status = view_check_any(&views[i]);
        if (status)
            return fail(status, "view %zu: %s", i, imgpipe_error());
        if (views[i].shape.format != format)
            return fail(IMGPIPE_ERROR_ARGUMENT, "view %zu is %s, but view 0 is %s", i,
                        format_name(views[i].shape.format), format_name(format));
    }
    if (format_is_number(format) && format != IMGPIPE_FLOAT)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a histogram takes pixels or FLOAT, not %s",
                    format_name(format));
    return IMGPIPE_OK;
}

imgpipe_status histogram_check(const imgpipe_view *views, size_t count, float low, float high,
                               size_t bins)
{
    TRY(check_views(views, count));
    if (!isfinite(low) || !isfinite(high) || low >= high)
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "a histogram needs a finite range with low below high, not %g to %g", low,
                    high);
    if (!bins)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a histogram needs at least one bin");
    if (bins > MAX_BINS)
        return fail(IMGPIPE_ERROR_LIMIT, "%zu bins are too many: a histogram has at most 2^30",
                    bins);
    return IMGPIPE_OK;
}

static void add(const HistogramTask *task, int channel, float sample, uint64_t times)
{
    const int bin = bin_of(task->bins, sample);
    if (bin < task->bins.count)
        task->counts[(size_t)channel * task->bins.count + bin] += times;
}

static void count_plainly(const HistogramTask *task, const imgpipe_view *view)
{
    for (int y = 0; y < view->shape.height; y++)
        for (int x = 0; x < view->shape.width; x++)
            for (int c = 0; c < format_channels(view->shape.format); c++)
                add(task, c,
                    view->shape.format == IMGPIPE_FLOAT ? *(const float *)view_pixel(view, x, y)
                                                        : (float)view_get(view, x, y, c),
                    1);
}

static imgpipe_status count_fast(Executor *executor, const HistogramTask *task, void *stream)
{
    if (executor->histogram)
        return executor->histogram(executor, task, stream);
    return histogram_on_cpu(cpu_threads(executor), task);
}

static imgpipe_status count_by_level(Executor *executor, const HistogramTask *task, void *stream)
{
    const int levels = format_max(histogram_format(task)) + 1;
    HistogramTask fine = {task->views, task->count, .bins = bins_over(0, (float)levels, levels)};
    fine.counts = calloc(histogram_slots(&fine), sizeof(uint64_t));
    if (!fine.counts)
        return fail_memory();
    const imgpipe_status status = count_fast(executor, &fine, stream);
    for (int i = 0; i < (int)histogram_slots(&fine); i++)
        if (fine.counts[i])
            add(task, i / levels, (float)(i % levels), fine.counts[i]);
    free(fine.counts);
    return status;
}

imgpipe_status histogram_count(Executor *executor, DeviceKind kind, const HistogramTask *task,
                               void *stream)
{
    memset(task->counts, 0, histogram_slots(task) * sizeof(uint64_t));
    if (kind == DEVICE_REFERENCE) {
        for (size_t i = 0; i < task->count; i++)
            count_plainly(task, &task->views[i]);
        return IMGPIPE_OK;
    }
    /* A few bins fit in a GPU's shared memory, and 65536 levels don't. */
    const imgpipe_format format = histogram_format(task);
    const bool by_bin =
        format == IMGPIPE_FLOAT ||
        (kind == DEVICE_CUDA && format_is_16bit(format) && task->bins.count <= 65536);
    return by_bin ? count_fast(executor, task, stream) : count_by_level(executor, task, stream);
}
