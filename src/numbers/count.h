/* The counting behind imgpipe_histogram. */
#ifndef NUMBERS_COUNT_H
#define NUMBERS_COUNT_H

#include "kernels/bins.h"
#include "src/base/view.h"
#include "src/cpu/threads.h"
#include "src/plan/executor.h"

/* Checked views of one format, whose samples are to be added to `counts`. */
struct HistogramTask {
    const imgpipe_view *views;
    size_t count;
    Bins bins;
    uint64_t *counts; /* bins.count for each channel */
};

static inline imgpipe_format histogram_format(const HistogramTask *task)
{
    return task->views[0].shape.format;
}

/* The numbers in `counts`. */
static inline size_t histogram_slots(const HistogramTask *task)
{
    return (size_t)task->bins.count * (size_t)format_channels(histogram_format(task));
}

/* Pixels must have a bin for each level. On a GPU, that goes only for 8-bit pixels. */
imgpipe_status histogram_on_cpu(CpuThreads *threads, const HistogramTask *task);

imgpipe_status histogram_check(const imgpipe_view *views, size_t count, float low, float high,
                               size_t bins);
imgpipe_status histogram_count(Executor *executor, DeviceKind kind, const HistogramTask *task,
                               void *stream);

#endif
