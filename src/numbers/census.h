/* The counting behind imgpipe_histogram. */
#ifndef NUMBERS_CENSUS_H
#define NUMBERS_CENSUS_H

#include "kernels/bins.h"
#include "src/base/view.h"
#include "src/cpu/team.h"
#include "src/plan/executor.h"

/* Checked views of one format, whose samples are to be added to `counts`. */
struct Census {
    const imgpipe_view *views;
    size_t count;
    Bins bins;
    uint64_t *counts; /* bins.count for each channel */
};

static inline imgpipe_format census_format(const Census *census)
{
    return census->views[0].shape.format;
}

/* The numbers in `counts`. */
static inline size_t census_slots(const Census *census)
{
    return (size_t)census->bins.count * (size_t)format_channels(census_format(census));
}

/* Pixels must have a bin for each level. On a GPU, that goes only for 8-bit pixels. */
imgpipe_status census_on_cpu(Team *team, const Census *census);

imgpipe_status histogram_check(const imgpipe_view *views, size_t count, float low, float high,
                               size_t bins);
imgpipe_status histogram_count(Executor *executor, DeviceKind kind, const Census *census,
                               void *stream);

#endif
