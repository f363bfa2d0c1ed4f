/* Counts on the CPU. Each thread takes an equal share of all the pixels, into its own histogram. */
#include "src/numbers/count.h"

#include <pthread.h>
#include <string.h>

#include "kernels/cpu/numbers.h"
#include "src/base/error.h"

/* A smaller share would not pay for waking a thread. */
enum { SHARE_PIXELS = 1 << 17 };

typedef struct Counting {
    const HistogramTask *task;
    const CpuThreads *threads;
    HistogramCopies layout;
    uint64_t share; /* in pixels */
    pthread_mutex_t lock;
} Counting;

static size_t histogram_size(HistogramCopies histogram)
{
    return histogram.copies * histogram.stride * sizeof(uint32_t);
}

static void merge_counts(Counting *counting, HistogramCopies histogram)
{
    const HistogramTask *task = counting->task;
    const size_t bins = (size_t)task->bins.count;
    pthread_mutex_lock(&counting->lock);
    for (size_t copy = 0; copy < histogram.copies; copy++) {
        uint64_t *counts = task->counts + copy * bins % histogram_slots(task);
        for (size_t i = 0; i < bins; i++)
            counts[i] += histogram.counters[copy * histogram.stride + i];
    }
    pthread_mutex_unlock(&counting->lock);
}

static void count_part(const Counting *counting, HistogramCopies histogram,
                       const imgpipe_view *view, size_t at, size_t end)
{
    static CountRow *const kernels[ISA_COUNT] = EACH_ISA(count_row);
    const size_t width =
        view_is_packed(view) ? shape_pixels(view->shape) : (size_t)view->shape.width;
    while (at < end) {
        const size_t x = at % width, count = size_min(width - x, end - at);
        kernels[counting->threads->isa](histogram, view_pixel(view, (int)x, (int)(at / width)),
                                        count, view->shape.format, &counting->task->bins);
        at += count;
    }
}

static void count_share(void *shared, size_t index, int worker)
{
    (void)worker;
    Counting *counting = shared;
    const HistogramTask *task = counting->task;
    HistogramCopies histogram = counting->layout;
    histogram.counters =
        memset(threads_scratch(counting->threads, index), 0, histogram_size(histogram));

    uint64_t skip = index * counting->share, left = counting->share, held = 0;
    for (size_t i = 0; i < task->count && left; i++) {
        const size_t pixels = shape_pixels(task->views[i].shape);
        if (skip >= pixels) {
            skip -= pixels;
            continue;
        }
        const size_t count = (size_t)(left < pixels - skip ? left : pixels - skip);
        if (held + count > UINT32_MAX) {
            merge_counts(counting, histogram);
            memset(histogram.counters, 0, histogram_size(histogram));
            held = 0;
        }
        count_part(counting, histogram, &task->views[i], (size_t)skip, (size_t)skip + count);
        held += count;
        left -= count;
        skip = 0;
    }
    merge_counts(counting, histogram);
}

imgpipe_status histogram_on_cpu(CpuThreads *threads, const HistogramTask *task)
{
    uint64_t pixels = 0;
    for (size_t i = 0; i < task->count; i++)
        pixels += shape_pixels(task->views[i].shape);
    /* A share must also be worth clearing a histogram and merging it. */
    const uint64_t worth = pixels / (SHARE_PIXELS + 4 * (uint64_t)task->bins.count) + 1;
    const size_t shares = worth < (uint64_t)threads->count ? (size_t)worth : (size_t)threads->count;

    const HistogramCopies layout =
        histogram_layout((size_t)task->bins.count, (size_t)format_channels(histogram_format(task)));
    Counting counting = {task, threads, layout, (pixels + shares - 1) / shares,
                         PTHREAD_MUTEX_INITIALIZER};
    TRY(threads_reserve_scratch(threads, shares, histogram_size(layout)));
    pool_for(threads->pool, shares, count_share, &counting);
    return IMGPIPE_OK;
}
