/* One picture laid over another, both with straight alpha or none. */
#ifndef KERNELS_OVERLAY_H
#define KERNELS_OVERLAY_H

#include "kernels/map.h"
#include "kernels/pixel.h"

/* The upper picture has the lower one's colours and depth, and any size. */
typedef struct Overlay {
    int across, down; /* -1 at the left or the top, 0 in the middle, 1 at the far edge */
    int margin;
    int opacity; /* a level */
} Overlay;

/* Along one axis, the lower picture's pixels `first` up to `end` lie under those from `source`. */
typedef struct Covered {
    int first, end, source;
} Covered;

HOST_DEVICE Covered overlay_covers(int side, int margin, int lower, int upper)
{
    const int64_t spare = (int64_t)lower - upper;
    const int64_t start = side < 0 ? margin : side ? spare - margin : spare / 2;
    const int64_t first = start < 0 ? 0 : start, end = start < spare ? start + upper : lower;
    const Covered none = {0, 0, 0}, some = {(int)first, (int)end, (int)(first - start)};
    return first < end ? some : none;
}

/* Pillow's alpha_composite, which gives the upper colour a weight in units of 1 / (255 * 128). */
HOST_DEVICE int over_colour_8bit(int lower, int upper, uint32_t alpha, uint32_t cover)
{
    const uint32_t whole = 255 * 128, weight = alpha * 255 * whole / cover;
    const uint32_t sum = (uint32_t)upper * weight + (uint32_t)lower * (whole - weight) + 128 * 128;
    return (int)((sum + (sum >> 8)) >> 15);
}

HOST_DEVICE int over_colour_16bit(int lower, int upper, uint64_t alpha, uint64_t cover)
{
    const uint64_t weight = alpha * 65535;
    return (int)(((uint64_t)upper * weight + (uint64_t)lower * (cover - weight) + cover / 2) /
                 cover);
}

/* Lays the pixel at `upper` over the one in `levels`, which has `channels`. */
HOST_DEVICE void overlay_pixel(int *levels, const void *upper, bool upper_has_alpha, int opacity,
                               int channels, bool is_16bit)
{
    const int colours = channels < 3 ? 1 : 3, max = is_16bit ? 65535 : 255;
    const int alpha = upper_has_alpha
                          ? pixel_premultiply(sample_get(upper, colours, is_16bit), opacity, max)
                          : opacity;
    if (channels == colours) {
        UNROLL
        for (int c = 0; c < colours; c++)
            levels[c] = pixel_flatten(sample_get(upper, c, is_16bit), alpha, levels[c], max);
    } else if (alpha) {
        const uint32_t cover = (uint32_t)alpha * max + (uint32_t)levels[colours] * (max - alpha);
        UNROLL
        for (int c = 0; c < colours; c++)
            levels[c] =
                is_16bit ? over_colour_16bit(levels[c], sample_get(upper, c, true), alpha, cover)
                         : over_colour_8bit(levels[c], sample_get(upper, c, false), alpha, cover);
        levels[colours] = (int)((cover + max / 2) / max);
    }
}

#endif
