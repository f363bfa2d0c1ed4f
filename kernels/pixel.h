/* The arithmetic of one pixel, on every device. Where OpenCV has the op, it is OpenCV's. */
#ifndef KERNELS_PIXEL_H
#define KERNELS_PIXEL_H

#include <math.h>
#include <string.h>

#include "src/base/common.h"

enum { GRAY_SHIFT = 15, GRAY_R = 9798, GRAY_G = 19235, GRAY_B = 3735 };

/* The Y of YCrCb has coarser weights than gray has, so the two can differ by one. */
enum { LUMA_R = 2 * 4899, LUMA_G = 2 * 9617, LUMA_B = 2 * 1868 };

/* x / 2^bits, rounded half up. */
HOST_DEVICE int rounded_shift(int x, int bits)
{
    return (x + (1 << (bits - 1))) >> bits;
}

/* rintf for |x| < 2^22, without a conversion, for which a GPU has few units. */
HOST_DEVICE int nearest_int(float x)
{
    const float shifted = x + 0x1.8p23F;
    int32_t bits;
    memcpy(&bits, &shifted, sizeof(bits));
    return bits - 0x4b400000;
}

/* Rounds to the nearest level, ties to even. */
HOST_DEVICE int pixel_round(float x, int max)
{
#if defined(ISA) && defined(__SSE2__) && !defined(__SSE4_1__)
    /* rintf would not vectorise. This agrees with it up to 2^22, far beyond any level. */
    return iclamp((int)(x + 0x1.8p23F - 0x1.8p23F), 0, max);
#else
    return iclamp((int)rintf(x), 0, max);
#endif
}

/* cv::Mat::convertTo, which rounds the product and the sum only once. */
HOST_DEVICE int pixel_affine(int x, float gain, float offset, int max)
{
    return pixel_round(fmaf((float)x, gain, offset), max);
}

/* round(x / 257) */
HOST_DEVICE int pixel_narrow(int x)
{
    return (x * 255 + 32895) >> 16;
}

HOST_DEVICE int pixel_flatten(int colour, int alpha, int background, int max)
{
    const uint32_t sum = (uint32_t)colour * (uint32_t)alpha +
                         (uint32_t)background * (uint32_t)(max - alpha) + (uint32_t)max / 2;
    return (int)(sum / (uint32_t)max);
}

/* These two are Pillow's. */
HOST_DEVICE int pixel_premultiply(int colour, int alpha, int max)
{
    return pixel_flatten(colour, alpha, 0, max);
}

HOST_DEVICE int pixel_unpremultiply(int colour, int alpha, int max)
{
    if (!alpha || alpha == max)
        return colour;
    return colour >= alpha ? max : (int)((uint32_t)colour * (uint32_t)max / (uint32_t)alpha);
}

/* Weights are in units of 2^-15, and within +-8. */
HOST_DEVICE int pixel_gray(int c0, int c1, int c2, const int32_t weights[3], int max)
{
    const int half = 1 << (GRAY_SHIFT - 1);
    if (max == 255) /* 32 bits are enough, and twice as many fit in a vector */
        return iclamp((c0 * weights[0] + c1 * weights[1] + c2 * weights[2] + half) >> GRAY_SHIFT, 0,
                      max);
    const int64_t sum =
        (int64_t)c0 * weights[0] + (int64_t)c1 * weights[1] + (int64_t)c2 * weights[2] + half;
    return iclamp((int)(sum >> GRAY_SHIFT), 0, max);
}

/* bounds[0..2] are the lowest levels and bounds[3..5] the highest. */
HOST_DEVICE int pixel_in_range(int c0, int c1, int c2, const int32_t bounds[6])
{
    const bool inside = (c0 >= bounds[0]) & (c0 <= bounds[3]) & (c1 >= bounds[1]) &
                        (c1 <= bounds[4]) & (c2 >= bounds[2]) & (c2 <= bounds[5]);
    return inside ? 255 : 0;
}

enum { MIX_SHIFT = 10 };

/* One row of cv::transform. The first form has units of 2^-MIX_SHIFT, and weights of 16 bits. */
HOST_DEVICE int pixel_mix_fixed(int r, int g, int b, const int32_t row[4])
{
    const int half = 1 << (MIX_SHIFT - 1);
    return iclamp((r * row[0] + g * row[1] + b * row[2] + row[3] + half) >> MIX_SHIFT, 0, 255);
}

HOST_DEVICE int pixel_mix_float(int r, int g, int b, const float row[4], int max)
{
    return pixel_round(
        fmaf((float)r, row[0], fmaf((float)g, row[1], fmaf((float)b, row[2], row[3]))), max);
}

HOST_DEVICE int pixel_luma(int r, int g, int b)
{
    return (r * LUMA_R + g * LUMA_G + b * LUMA_B + (1 << (GRAY_SHIFT - 1))) >> GRAY_SHIFT;
}

enum { CHROMA_SHIFT = 14, CR_OF_RED = 11682, CB_OF_BLUE = 9241 };
enum { RED_OF_CR = 22987, GREEN_OF_CR = -11698, GREEN_OF_CB = -5636, BLUE_OF_CB = 29049 };

/* Cr or Cb, with 0 for gray, from how far red or blue lies above the luma. */
HOST_DEVICE int pixel_chroma(int above, int weight, int max)
{
    return iclamp(rounded_shift(above * weight, CHROMA_SHIFT), -(max + 1) / 2, max / 2);
}

HOST_DEVICE void pixel_of_chroma(int *r, int *g, int *b, int luma, int cr, int cb, int max)
{
    *r = iclamp(luma + rounded_shift(cr * RED_OF_CR, CHROMA_SHIFT), 0, max);
    *g = iclamp(luma + rounded_shift(cr * GREEN_OF_CR + cb * GREEN_OF_CB, CHROMA_SHIFT), 0, max);
    *b = iclamp(luma + rounded_shift(cb * BLUE_OF_CB, CHROMA_SHIFT), 0, max);
}

/* Takes a pixel to YCrCb and back, with `new_luma` in place of its own. */
HOST_DEVICE void pixel_set_luma(int *r, int *g, int *b, int luma, int new_luma, int max)
{
    pixel_of_chroma(r, g, b, new_luma, pixel_chroma(*r - luma, CR_OF_RED, max),
                    pixel_chroma(*b - luma, CB_OF_BLUE, max), max);
}

#endif
