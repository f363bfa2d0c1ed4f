/* The counting behind imgpipe_histogram. */
#ifndef NUMBERS_COUNT_H
#define NUMBERS_COUNT_H

#include "src/cpu/threads.h"
#include "src/plan/executor.h"

/* Pixels must have a bin for each level. On a GPU, that goes only for 8-bit pixels. */
imgpipe_status histogram_on_cpu(CpuThreads *threads, const HistogramTask *task);

imgpipe_status histogram_check(const imgpipe_view *views, size_t count, float low, float high,
                               size_t bins);
imgpipe_status histogram_count(Executor *executor, DeviceKind kind, const HistogramTask *task,
                               void *stream);

#endif
