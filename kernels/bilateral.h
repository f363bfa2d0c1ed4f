/*
 * The bilateral filter: a mean over a disc, weighted by nearness in place and in colour. Weights
 * are computed, as that is quicker than looking them up, and serves 16 bits too.
 */
#ifndef KERNELS_BILATERAL_H
#define KERNELS_BILATERAL_H

#include <string.h>

#include "kernels/pixel.h"

enum { BILATERAL_MAX_RADIUS = 15 };

typedef struct Bilateral {
    int radius;
    float by_colour, by_space; /* a weight's binary logarithm, for each square of a distance */
} Bilateral;

/* A float that is this much above a logarithm has, in its mantissa, the exponent of the power. */
#define BILATERAL_BIAS (256.0F + 127)
/* What bilateral_weight gives for a logarithm of 0. */
#define BILATERAL_OWN_WEIGHT 3.0F

HOST_DEVICE int32_t bits_of_float(float x)
{
    int32_t bits;
    memcpy(&bits, &x, sizeof(bits));
    return bits;
}

HOST_DEVICE float float_of_bits(uint32_t bits)
{
    float x;
    memcpy(&x, &bits, sizeof(x));
    return x;
}

/*
 * 3 * 2^(biased - BILATERAL_BIAS), with m * m + 2 for 3 * 2^(m - 1) from 1 to 2. That errs by -0.2%
 * to 0.35%, which moves a mean by at most 0.35 of 255 levels. The floor keeps clear of denormals.
 */
HOST_DEVICE float bilateral_weight(float biased)
{
    const uint32_t bits = (uint32_t)imax(bits_of_float(biased), bits_of_float(BILATERAL_BIAS - 64))
                          << 8;
    const float m = float_of_bits((bits & 0x007fffff) | 0x3f800000);
    return float_of_bits(bits & 0x7f800000) * fmaf(m, m, 2);
}

/* Of the weights, and of each colour's weighted differences from the centre. */
typedef struct BilateralSums {
    float weight, of[3];
} BilateralSums;

/*
 * Goes through a quarter of the disc. Sums round, so the order is part of the formula: each (dx,
 * dy) stands for itself and then its three quarter turns.
 */
/* NOLINTBEGIN(bugprone-macro-parentheses): these are names to declare */
#define EACH_IN_QUARTER(dx, dy, radius)                                                            \
    for (int dy = 0; dy < (radius); dy++)                                                          \
        for (int dx = 1; dx * dx + dy * dy <= (radius) * (radius); dx++)
/* NOLINTEND(bugprone-macro-parentheses) */

HOST_DEVICE float bilateral_nearness(Bilateral filter, int dx, int dy)
{
    return fmaf((float)(dx * dx + dy * dy), filter.by_space, BILATERAL_BIAS);
}

/* Levels lie in planes, `plane` floats apart. */
HOST_DEVICE void bilateral_add(BilateralSums *sums, Bilateral filter, float nearness,
                               const float *own, const float *other, int plane, int colours)
{
    float differences[3];
    for (int c = 0, at = 0; c < colours; c++, at += plane)
        differences[c] = other[at] - own[at];
    const float distance =
        colours == 1 ? differences[0]
                     : fabsf(differences[0]) + fabsf(differences[1]) + fabsf(differences[2]);
    const float weight = bilateral_weight(fmaf(distance * distance, filter.by_colour, nearness));
    sums->weight += weight;
    for (int c = 0; c < colours; c++)
        sums->of[c] = fmaf(weight, differences[c], sums->of[c]);
}

/* Adds (dx, dy) and its turns, where rows are `pitch` floats apart. */
HOST_DEVICE void bilateral_add_four(BilateralSums *sums, Bilateral filter, const float *own, int dx,
                                    int dy, int pitch, int plane, int colours)
{
    const float nearness = bilateral_nearness(filter, dx, dy);
    const int first = dy * pitch + dx, second = dx * pitch - dy;
    bilateral_add(sums, filter, nearness, own, own + first, plane, colours);
    bilateral_add(sums, filter, nearness, own, own + second, plane, colours);
    bilateral_add(sums, filter, nearness, own, own - first, plane, colours);
    bilateral_add(sums, filter, nearness, own, own - second, plane, colours);
}

HOST_DEVICE int bilateral_level(float own, float sum, float weight, int max)
{
    return pixel_round(fmaf(sum, 1 / weight, own), max);
}

#endif
