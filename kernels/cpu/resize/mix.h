/* Weighted sums of rows of 8-bit levels, with weights in fixed point, exactly. */
#ifndef KERNELS_CPU_RESIZE_MIX_H
#define KERNELS_CPU_RESIZE_MIX_H

#include "kernels/cpu/simd.h"
#include "kernels/resample.h"

/* Vectors multiply 16 bits at a time, so Pillow's weights are cut in two. OpenCV's are all `low`.
 */
enum { LOW_BITS = 11 };

/* The weights of two neighbouring taps. */
typedef struct WeightPair {
    int16_t high[2], low[2];
} WeightPair;

/* Returns the pairs made for a table's result `i`. An odd tap's partner weighs nothing. */
HOST_DEVICE int pair_weights(WeightPair *pairs, WeightTable table, int i, bool is_cut)
{
    const int taps = table.supports[i].count;
    pairs[(taps - 1) / 2] = (WeightPair){0};
    for (int k = 0; k < taps; k++) {
        const int32_t weight = table.weights[k * table.count + i].fixed;
        pairs[k / 2].high[k % 2] = (int16_t)(weight >> LOW_BITS);
        pairs[k / 2].low[k % 2] = (int16_t)(is_cut ? weight & ((1 << LOW_BITS) - 1) : weight);
    }
    return (taps + 1) / 2;
}

HOST_DEVICE Vector repeat_weights(const int16_t pair[2])
{
    int32_t both;
    memcpy(&both, pair, sizeof(both));
    return (Vector)((VecI32){0} + both);
}

/* Of vectors that lie `step` bytes apart. Each of `sums` is for a quarter of every block. */
HOST_DEVICE void mix_sums(VecI32 sums[4], const uint8_t *from, size_t step, const WeightPair *pairs,
                          int count, bool is_cut)
{
    VecI32 highs[4] = {0}, lows[4] = {0};
    for (const WeightPair *pair = pairs; pair < pairs + count; pair++, from += 2 * step) {
        const Vector a = vector_load(from), b = vector_load(from + step), zero = {0};
        const Vector halves[] = {interleave_low(a, b, 1), interleave_high(a, b, 1)};
        const Vector high = repeat_weights(pair->high), low = repeat_weights(pair->low);
#pragma GCC unroll 4
        for (int i = 0; i < 4; i++) {
            const Vector levels = i % 2 ? interleave_high(halves[i / 2], zero, 1)
                                        : interleave_low(halves[i / 2], zero, 1);
            lows[i] += dot_pairs_i16(levels, low);
            if (is_cut)
                highs[i] += dot_pairs_i16(levels, high);
        }
    }
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        sums[i] = (VecI32)(((VecU32)highs[i] << LOW_BITS) + (VecU32)lows[i]);
}

/* The fixed_level of each sum. */
HOST_DEVICE Vector mix_levels(const uint8_t *from, size_t step, const WeightPair *pairs, int count)
{
    VecI32 sums[4];
    mix_sums(sums, from, step, pairs, count, true);
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        sums[i] = (sums[i] + (1 << (PILLOW_BITS - 1))) >> PILLOW_BITS;
    return pack_i16_to_u8(pack_i32_to_i16(sums[0], sums[1]), pack_i32_to_i16(sums[2], sums[3]));
}

#endif
