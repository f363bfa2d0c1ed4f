/* The lines of the PNGs that we write. One fixed filter does nearly as well as a search would. */
#ifndef KERNELS_PNG_FILTER_H
#define KERNELS_PNG_FILTER_H

#include "src/base/format.h"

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

HOST_DEVICE uint8_t byte_distance(uint8_t a, uint8_t b)
{
    return (uint8_t)((a > b ? a : b) - (a < b ? a : b));
}

/*
 * The neighbour nearest to left + above - corner. That is never the corner unless it lies between
 * the other two, which keeps every distance that matters within a byte, and vectors full.
 */
HOST_DEVICE uint8_t paeth_predict(uint8_t left, uint8_t above, uint8_t corner)
{
    const uint8_t to_left = byte_distance(above, corner), to_above = byte_distance(left, corner);
    const uint8_t aside = (left >= corner) == (above >= corner) ? 0xff : 0;
    const uint8_t to_corner = byte_distance(to_left, to_above) | aside;
    const uint8_t to_nearer = to_above < to_corner ? to_above : to_corner;
    const uint8_t nearer = to_above <= to_corner ? above : corner;
    return to_left <= to_nearer ? left : nearer;
}

#endif
