/* libjpeg's YCbCr, in 16-bit fixed point, and its ways between full and half-size chroma. */
#ifndef KERNELS_JPEG_COLOUR_H
#define KERNELS_JPEG_COLOUR_H

#include "kernels/jpeg/frame.h"

/* The levels are yet to be clamped. */
HOST_DEVICE void jpeg_to_rgb(int rgb[3], int y, int cb, int cr)
{
    const int base = (y << 16) + 32768;
    rgb[0] = (base + 91881 * (cr - 128)) >> 16;
    rgb[1] = (base - 22554 * (cb - 128) - 46802 * (cr - 128)) >> 16;
    rgb[2] = (base + 116130 * (cb - 128)) >> 16;
}

HOST_DEVICE void jpeg_from_rgb(int ycc[3], int r, int g, int b)
{
    const int centre = (128 << 16) + 32767;
    ycc[0] = (19595 * r + 38470 * g + 7471 * b + 32768) >> 16;
    ycc[1] = (32768 * b - 11059 * r - 21709 * g + centre) >> 16;
    ycc[2] = (32768 * r - 27439 * g - 5329 * b + centre) >> 16;
}

/* The mean of four samples. The rounding alternates along the row. */
HOST_DEVICE int chroma_shrink(int sum, int column)
{
    return (sum + 1 + column % 2) >> 2;
}

/* The samples along a block's side. libjpeg reduces chroma less if that spares all upsampling. */
HOST_DEVICE int plane_block_side(const JpegFrame *frame, int plane, int reduction)
{
    const int is_halved = plane_x_shift(frame, plane) && plane_y_shift(frame, plane);
    return BLOCK_SIDE >> iclamp(reduction - is_halved, 0, 3);
}

/* The size of a frame's chroma planes. */
typedef struct Chroma {
    int x_shift, y_shift; /* 1 where they have half as many samples */
    int width, height;
    bool repeats; /* they are too small for libjpeg to blend their samples */
} Chroma;

HOST_DEVICE Chroma frame_chroma(const JpegFrame *frame, int reduction)
{
    const int side = plane_block_side(frame, 0, reduction);
    const bool grows = plane_block_side(frame, 1, reduction) == side;
    const int x_shift = grows && plane_x_shift(frame, 1),
              y_shift = grows && plane_y_shift(frame, 1);
    const int width = length_halved(frame->width, reduction + x_shift);
    const Chroma chroma = {x_shift, y_shift, width,
                           length_halved(frame->height, reduction + y_shift),
                           side == 1 || (x_shift && width <= 2)};
    return chroma;
}

/*
 * "Fancy" upsampling weighs the nearer sample 3 to 1 along each halved axis. This is added to the
 * sum of pixel (x, y), which is then divided by 4 for each such axis.
 */
HOST_DEVICE int chroma_rounding(int x_shift, int y_shift, int x, int y)
{
    return x_shift && y_shift ? 8 - x % 2 : x_shift ? 1 + x % 2 : y_shift ? 1 + y % 2 : 0;
}

#endif
