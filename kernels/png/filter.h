/* The lines of the PNGs that we write. One fixed filter does nearly as well as a search would. */
#ifndef KERNELS_PNG_FILTER_H
#define KERNELS_PNG_FILTER_H

#include "kernels/format.h"

enum { ADLER_MODULUS = 65521 };

/* Up for masks, and Paeth for all else. */
HOST_DEVICE uint8_t png_filter_for(bool bilevel)
{
    return bilevel ? 2 : 4;
}

/* With the byte that names the filter. */
HOST_DEVICE size_t png_line_size(imgpipe_shape shape, bool bilevel)
{
    const size_t width = (size_t)shape.width;
    return 1 + (bilevel ? ceil_div(width, 8) : width * (size_t)format_pixel_size(shape.format));
}

HOST_DEVICE int16_t paeth_distance(int16_t x)
{
    return (int16_t)(x < 0 ? -x : x);
}

/* In 16 bits, so that a compiler makes vectors of those. */
HOST_DEVICE uint8_t paeth_predict(uint8_t left, uint8_t above, uint8_t corner)
{
    const int16_t down = (int16_t)(left - corner), across = (int16_t)(above - corner);
    const int16_t to_left = paeth_distance(across), to_above = paeth_distance(down);
    const int16_t to_corner = paeth_distance((int16_t)(down + across));
    const int16_t to_nearer = (int16_t)(to_above < to_corner ? to_above : to_corner);
    const uint8_t nearer = to_above <= to_corner ? above : corner;
    return to_left <= to_nearer ? left : nearer;
}

#endif
