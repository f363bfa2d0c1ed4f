/* The box around the pixels that stand out from an image's margins. */
#ifndef KERNELS_BOUNDS_H
#define KERNELS_BOUNDS_H

#include "kernels/map.h"
#include "kernels/pixel.h"

/* How far the box reaches from each edge towards the opposite one. All 0 if there is no box. */
typedef struct Bounds {
    int32_t from_left, from_top, from_right, from_bottom;
} Bounds;

/* A pixel as it shows: colour that alpha hides makes no difference. */
typedef struct Shade {
    int levels[4];
} Shade;

HOST_DEVICE Shade shade_at(const imgpipe_view *view, int x, int y, int channels, bool is_16bit)
{
    const uint8_t *row = (const uint8_t *)view->data + y * view->stride;
    Shade shade = {{0}};
    UNROLL
    for (int c = 0; c < channels; c++)
        shade.levels[c] = sample_get(row, (size_t)x * channels + c, is_16bit);
    UNROLL
    for (int c = 0; channels % 2 == 0 && c < channels - 1; c++)
        shade.levels[c] =
            pixel_premultiply(shade.levels[c], shade.levels[channels - 1], is_16bit ? 65535 : 255);
    return shade;
}

HOST_DEVICE bool shades_differ(Shade a, Shade b, int fuzz)
{
    int most = 0;
    UNROLL
    for (int c = 0; c < 4; c++)
        most = imax(most, imax(a.levels[c] - b.levels[c], b.levels[c] - a.levels[c]));
    return most > fuzz;
}

/* The corner that most corners are like, and of several the first in reading order. */
HOST_DEVICE Shade margin_shade(const imgpipe_view *view, int fuzz, int channels, bool is_16bit)
{
    Shade corners[4], best = {{0}};
    UNROLL
    for (int i = 0; i < 4; i++)
        corners[i] = shade_at(view, i % 2 * (view->shape.width - 1),
                              i / 2 * (view->shape.height - 1), channels, is_16bit);
    int most = 0;
    UNROLL
    for (int i = 0; i < 4; i++) {
        int alike = 0;
        UNROLL
        for (int j = 0; j < 4; j++)
            alike += !shades_differ(corners[i], corners[j], fuzz);
        if (alike > most)
            best = corners[i];
        most = imax(most, alike);
    }
    return best;
}

HOST_DEVICE void bounds_add(Bounds *bounds, imgpipe_shape shape, int x, int y)
{
    bounds->from_left = imax(bounds->from_left, x + 1);
    bounds->from_top = imax(bounds->from_top, y + 1);
    bounds->from_right = imax(bounds->from_right, shape.width - x);
    bounds->from_bottom = imax(bounds->from_bottom, shape.height - y);
}

#endif
