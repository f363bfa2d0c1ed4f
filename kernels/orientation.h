/* Exif's eight orientations, as where each stored pixel goes in the upright image. */
#ifndef KERNELS_ORIENTATION_H
#define KERNELS_ORIENTATION_H

#include "src/base/format.h"

/* The stored pixel (x, y) belongs at origin + x * x_step + y * y_step. */
typedef struct Placing {
    uint8_t *origin;
    ptrdiff_t x_step, y_step;
} Placing;

HOST_DEVICE bool orientation_swaps_axes(int orientation)
{
    return orientation > 4;
}

HOST_DEVICE bool orientation_goes_left(int orientation)
{
    return orientation % 4 >= 2;
}

HOST_DEVICE bool orientation_goes_up(int orientation)
{
    return (orientation - 1) % 4 >= 2;
}

HOST_DEVICE imgpipe_shape shape_upright(imgpipe_shape stored, int orientation)
{
    const imgpipe_shape swapped = {stored.height, stored.width, stored.format};
    return orientation_swaps_axes(orientation) ? swapped : stored;
}

HOST_DEVICE Placing orientation_placing(int orientation, const imgpipe_view *upright)
{
    const bool leftwards = orientation_goes_left(orientation),
               upwards = orientation_goes_up(orientation);
    const ptrdiff_t pixel = format_pixel_size(upright->shape.format);
    const ptrdiff_t across = leftwards ? -pixel : pixel;
    const ptrdiff_t down = upwards ? -upright->stride : upright->stride;
    const bool swapped = orientation_swaps_axes(orientation);
    const Placing placing = {(uint8_t *)upright->data +
                                 (leftwards ? upright->shape.width - 1 : 0) * pixel +
                                 (upwards ? upright->shape.height - 1 : 0) * upright->stride,
                             swapped ? down : across, swapped ? across : down};
    return placing;
}

#endif
