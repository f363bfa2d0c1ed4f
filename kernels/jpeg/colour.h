/* libjpeg's YCbCr, in 16-bit fixed point, and its ways between full and half-size chroma. */
#ifndef KERNELS_JPEG_COLOUR_H
#define KERNELS_JPEG_COLOUR_H

#include "kernels/jpeg/frame.h"

HOST_DEVICE void jpeg_to_rgb(int rgb[3], int y, int cb, int cr)
{
    const int base = (y << 16) + 32768;
    rgb[0] = iclamp((base + 91881 * (cr - 128)) >> 16, 0, 255);
    rgb[1] = iclamp((base - 22554 * (cb - 128) - 46802 * (cr - 128)) >> 16, 0, 255);
    rgb[2] = iclamp((base + 116130 * (cb - 128)) >> 16, 0, 255);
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

/* The size of a frame's chroma planes. */
typedef struct Chroma {
    int x_shift, y_shift; /* 1 where they have half as many samples */
    int width, height;
    uint32_t pitch;
} Chroma;

HOST_DEVICE Chroma frame_chroma(const JpegFrame *frame)
{
    const int x_shift = frame->planes[0].across > frame->planes[1].across;
    const int y_shift = frame->planes[0].down > frame->planes[1].down;
    const Chroma chroma = {x_shift, y_shift, (frame->width + x_shift) >> x_shift,
                           (frame->height + y_shift) >> y_shift,
                           plane_blocks_across(frame, 1) * BLOCK_SIDE};
    return chroma;
}

/*
 * The chroma of eight pixels from (x, y), x being a multiple of 8. "Fancy" upsampling weighs the
 * nearer sample 3 to 1 along each halved axis, with a rounding that alternates.
 */
HOST_DEVICE void chroma_grow(int out[BLOCK_SIDE], const uint8_t *plane, Chroma chroma, int x, int y)
{
    const bool repeats = chroma.x_shift && chroma.width <= 2; /* too narrow for libjpeg to blend */
    const int row = y >> chroma.y_shift;
    const int other_row = chroma.y_shift && !repeats ? row + y % 2 * 2 - 1 : row;
    const uint8_t *near = plane + (size_t)row * chroma.pitch;
    const uint8_t *far = plane + (size_t)iclamp(other_row, 0, chroma.height - 1) * chroma.pitch;
    if (!chroma.x_shift) {
        UNROLL
        for (int i = 0; i < BLOCK_SIDE; i++)
            out[i] = (3 * near[x + i] + far[x + i] + 1 + y % 2) >> 2;
        return;
    }
    int columns[BLOCK_SIDE / 2 + 2];
    UNROLL
    for (int i = 0; i < BLOCK_SIDE / 2 + 2; i++) {
        const int column = iclamp(x / 2 + i - 1, 0, chroma.width - 1);
        columns[i] = 3 * near[column] + far[column];
    }
    UNROLL
    for (int i = 0; i < BLOCK_SIDE; i++) {
        const int own = columns[i / 2 + 1], beside = repeats ? own : columns[i / 2 + i % 2 * 2];
        out[i] = (3 * own + beside + (chroma.y_shift ? 8 - i % 2 : 4 + i % 2 * 4)) >> 4;
    }
}

#endif
