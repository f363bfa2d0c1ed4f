/*
 * The resampler's two passes. At 8 bits a group of rows is transposed, which makes the pass along
 * them a sum of whole vectors with one weight each, as the pass down is, for any channels and taps.
 */
#include "kernels/cpu/resize/resampler.h"
#include "kernels/cpu/samples.h"
#include "kernels/cpu/transpose.h"

/* Takes the source's columns from `left` up to `right`. Beyond an edge, the last one repeats. */
static void load_group(const Resampler *resampler, int left, int right, int top, int count)
{
    const imgpipe_view *from = &resampler->from;
    const size_t size = resampler->channels * VECTOR_SIZE;
    const int first = imax(left, 0), end = imin(right, from->shape.width);
    uint8_t *inside = resampler->source + (size_t)(first - left) * size;
    const Grid rows = {view_pixel(from, first, top), from->stride};
    const size_t samples = (size_t)(end - first) * resampler->channels;
    PER_ISA(transpose)((Grid){inside, VECTOR_SIZE}, rows, samples, (size_t)count, 1);
    for (int x = left; x < first; x++)
        memcpy(resampler->source + (size_t)(x - left) * size, inside, size);
    for (int x = end; x < right; x++)
        memcpy(inside + (size_t)(x - first) * size, inside + (size_t)(end - 1 - first) * size,
               size);
}

HOST_DEVICE void across_8(const Resampler *resampler, int top, int count, bool is_pillows)
{
    const Support *supports = resampler->columns.supports, last = supports[resampler->x.count - 1];
    load_group(resampler, supports->first, last.first + last.count, top, count);

    const size_t step = resampler->channels * VECTOR_SIZE, size = is_pillows ? 1 : sizeof(RowSum);
    const size_t pairs_step = pairs_per_result(&resampler->x);
    uint8_t *to = resampler->mixed;
    for (int x = 0; x < resampler->x.count; x++) {
        const int i = band_index(resampler, x), pair_count = (supports[i].count + 1) / 2;
        const WeightPair *pairs = resampler->column_pairs + i * pairs_step;
        const uint8_t *from = resampler->source + (supports[i].first - supports->first) * step;
        for (size_t at = 0; at < step; at += VECTOR_SIZE, to += size * VECTOR_SIZE) {
            if (is_pillows) {
                vector_store(to, mix_levels(from + at, step, pairs, pair_count));
                continue;
            }
            VecI32 sums[4];
            mix_sums(sums, from + at, step, pairs, pair_count, false);
#pragma GCC unroll 4
            for (size_t k = 0; k < 4; k++)
                store_blocks(to + k * BLOCK_SIZE, sizeof(RowSum) * BLOCK_SIZE, (Vector)sums[k]);
        }
    }
    const Grid lines = {line_at(resampler, top), (ptrdiff_t)resampler->line_size};
    const Grid mixed = {resampler->mixed, (ptrdiff_t)(size * VECTOR_SIZE)};
    PER_ISA(transpose)(lines, mixed, GROUP_LINES, round_up(resampler->samples, VECTOR_SIZE), size);
}

/* The order of these sums matters, so only a pixel's channels go side by side. */
HOST_DEVICE void across_16(const Resampler *resampler, int row, size_t channels, bool is_pillows)
{
    const uint16_t *from = (const uint16_t *)view_row(&resampler->from, row);
    void *line = line_at(resampler, row);
    const WeightTable table = resampler->columns;
    for (int x = 0; x < resampler->x.count; x++) {
        const int i = band_index(resampler, x);
        const Support support = table.supports[i];
        double reals[4] = {0};
        float singles[4] = {0};
        for (int k = 0; k < support.count; k++) {
            const Weight weight = table.weights[k * table.count + i];
            const uint16_t *pixel =
                from + iclamp(support.first + k, 0, resampler->x.from - 1) * channels;
            for (size_t c = 0; c < channels; c++) {
                if (is_pillows)
                    reals[c] += pixel[c] * weight.real;
                else
                    singles[c] += (float)pixel[c] * weight.single;
            }
        }
        for (size_t c = 0; c < channels; c++) {
            if (is_pillows)
                ((uint16_t *)line)[x * channels + c] = (uint16_t)real_level(reals[c]);
            else
                ((RowSum *)line)[x * channels + c].single = singles[c];
        }
    }
}

HOST_DEVICE void across(const Resampler *resampler, int top, int count, bool is_pillows)
{
    if (!resampler->is_16bit)
        across_8(resampler, top, count, is_pillows);
    for (int row = top; resampler->is_16bit && row < top + count; row++) {
        if (resampler->channels == 1)
            across_16(resampler, row, 1, is_pillows);
        else if (resampler->channels == 3)
            across_16(resampler, row, 3, is_pillows);
        else
            across_16(resampler, row, resampler->channels == 2 ? 2 : 4, is_pillows);
    }
}

void PER_ISA(resample_across)(const Resampler *resampler, int top, int count)
{
    if (resampler->is_pillows)
        across(resampler, top, count, true);
    else
        across(resampler, top, count, false);
}

static void pillow_down_8(const Resampler *resampler, uint8_t *to, int i)
{
    const WeightPair *pairs = resampler->row_pairs;
    const int count = pair_weights(resampler->row_pairs, resampler->rows, i, true);
    const uint8_t *lines = line_at(resampler, resampler->rows.supports[i].first);
    const size_t samples = resampler->samples, step = resampler->line_size;
    for (size_t at = 0; at < samples; at += VECTOR_SIZE)
        store_within(to, at, samples, mix_levels(lines + at, step, pairs, count));
}

static void pillow_down_16(const Resampler *resampler, uint16_t *to, int i)
{
    enum { CHUNK = VECTOR_SIZE / sizeof(uint16_t) };
    const WeightTable table = resampler->rows;
    const Support support = table.supports[i];
    for (size_t at = 0; at < resampler->samples; at += CHUNK) {
        double sums[CHUNK] = {0};
        for (int k = 0; k < support.count; k++) {
            const uint16_t *line = (const uint16_t *)line_at(resampler, support.first + k) + at;
            for (size_t j = 0; j < CHUNK; j++)
                sums[j] += line[j] * table.weights[k * table.count + i].real;
        }
        for (size_t j = 0; j < size_min(CHUNK, resampler->samples - at); j++)
            to[at + j] = (uint16_t)real_level(sums[j]);
    }
}

HOST_DEVICE void opencv_samples(void *restrict to, const RowSum *const *lines,
                                const Weight *weights, size_t first, size_t end, int taps,
                                bool is_vector, bool is_16bit)
{
    for (size_t at = first; at < end; at++) {
        RowSum sums[LANCZOS4_TAPS];
#pragma GCC unroll 8
        for (int k = 0; k < taps; k++) {
            if (is_16bit)
                sums[k].single = lines[k][at].single;
            else
                sums[k].fixed = lines[k][at].fixed;
        }
        sample_set(to, at, is_16bit, opencv_level(sums, weights, taps, is_16bit, is_vector));
    }
}

HOST_DEVICE void opencv_down(const Resampler *resampler, uint8_t *to, int i, bool is_16bit)
{
    const Support support = resampler->rows.supports[i];
    const RowSum *lines[LANCZOS4_TAPS];
    Weight weights[LANCZOS4_TAPS];
    for (int k = 0; k < LANCZOS4_TAPS; k++) {
        const int tap = k % support.count;
        const int row = iclamp(support.first + tap, 0, resampler->from.shape.height - 1);
        lines[k] = (const RowSum *)line_at(resampler, row);
        weights[k] = resampler->rows.weights[tap * resampler->rows.count + i];
    }
    const Axis *axis = &resampler->x;
    if (axis->filter == FILTER_LANCZOS4) {
        opencv_samples(to, lines, weights, 0, resampler->samples, LANCZOS4_TAPS, false, is_16bit);
        return;
    }
    opencv_samples(to, lines, weights, 0, resampler->samples, CUBIC_TAPS, true, is_16bit);
    for (int x = imax(axis->to - CUBIC_LANES - axis->start, 0); x < axis->count; x++)
        for (size_t c = 0; c < resampler->channels; c++) {
            const size_t at = band_index(resampler, x) * resampler->channels + c;
            if (!cubic_is_vector(axis, resampler->from.shape.format, axis->start + x, (int)c))
                opencv_samples(to, lines, weights, at, at + 1, CUBIC_TAPS, false, is_16bit);
        }
}

void PER_ISA(resample_down)(const Resampler *resampler, uint8_t *to, int i)
{
    if (!resampler->is_pillows)
        FOR_SAMPLE_SIZE(resampler->from.shape.format, opencv_down, resampler, to, i);
    else if (resampler->is_16bit)
        pillow_down_16(resampler, (uint16_t *)to, i);
    else
        pillow_down_8(resampler, to, i);
}
