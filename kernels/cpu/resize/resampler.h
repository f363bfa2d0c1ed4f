/* The CPU's resampler takes the result in upright bands, each through a line buffer. */
#ifndef KERNELS_CPU_RESIZE_RESAMPLER_H
#define KERNELS_CPU_RESIZE_RESAMPLER_H

#include "kernels/cpu/pick.h"
#include "kernels/cpu/resize/mix.h"

/* Source rows become lines in groups, with a lane for each. */
enum { GROUP_LINES = VECTOR_SIZE };

typedef struct Resampler {
    const Pass *pass;
    imgpipe_view from;
    bool is_pillows, is_16bit;
    size_t channels;

    Axis x; /* of the band */
    WeightTable columns, rows;
    size_t samples; /* in a row of the band */

    /* A line is a source row at the band's width, as it is stored: levels, or OpenCV's RowSums. */
    uint8_t *lines;
    size_t line_size;
    int top, bottom; /* the rows whose lines are there */

    WeightPair *column_pairs, *row_pairs;
    uint8_t *source, *mixed; /* a group, transposed, before and after the pass along its rows */
    uint8_t *pixels;         /* a row on its way into a tensor */
    Picker *picker;
    TensorTable *numbers;
} Resampler;

static inline size_t line_sample_size(const Resampler *resampler)
{
    return resampler->is_pillows ? (size_t)1 << resampler->is_16bit : sizeof(RowSum);
}

static inline size_t pairs_per_result(const Axis *axis)
{
    return ceil_div((size_t)axis_taps(axis), 2);
}

/* Which of the band's results its pixel `i` is, and the other way round. */
static inline int band_index(const Resampler *resampler, int i)
{
    return resampler->pass->resampling.x.is_mirrored ? resampler->x.count - 1 - i : i;
}

static inline uint8_t *line_at(const Resampler *resampler, int row)
{
    return resampler->lines + (ptrdiff_t)(row - resampler->top) * (ptrdiff_t)resampler->line_size;
}

/* Makes the lines of `count` source rows, up to GROUP_LINES. It may write all of that many. */
void PER_ISA(resample_across)(const Resampler *resampler, int top, int count);

/* Makes the band's pixels for result `i` of the table of rows, whose lines must be there. */
void PER_ISA(resample_down)(const Resampler *resampler, uint8_t *to, int i);

#endif
