/* How a baseline JPEG's blocks are laid out. docs/gpu-codec.md explains the terms. */
#ifndef KERNELS_JPEG_FRAME_H
#define KERNELS_JPEG_FRAME_H

#include "src/base/common.h"

enum { BLOCK_SIDE = 8, BLOCK_AREA = 64, MAX_PLANES = 3 };

/* A component: Y, Cb or Cr. */
typedef struct JpegPlane {
    uint32_t across, down; /* its blocks in an MCU */
    uint32_t first;        /* the place of the first of them there */
    /* For each coefficient in the stream's order, its quantiser above 8 bits for its place. */
    uint32_t steps[BLOCK_AREA];
} JpegPlane;

/* Which of the two DC and two AC tables each block of an MCU takes, a bit for each. */
typedef struct TableCycle {
    uint32_t dc, ac;
    uint32_t length; /* 1 if all take the same, since nothing in the stream then tells them apart */
} TableCycle;

typedef struct JpegFrame {
    int width, height, plane_count;
    uint32_t mcus_across, mcus_down, mcu_blocks;
    uint32_t intervals, interval_blocks; /* without restart markers, the scan is one interval */
    TableCycle cycle;
    JpegPlane planes[MAX_PLANES];
} JpegFrame;

HOST_DEVICE uint32_t frame_blocks(const JpegFrame *frame)
{
    return frame->mcus_across * frame->mcus_down * frame->mcu_blocks;
}

/* The index of the first block after an interval. The last interval may be short. */
HOST_DEVICE uint32_t frame_interval_end(const JpegFrame *frame, uint32_t interval)
{
    return interval + 1 < frame->intervals ? (interval + 1) * frame->interval_blocks
                                           : frame_blocks(frame);
}

/* A plane's samples are kept in whole MCUs. */
HOST_DEVICE uint32_t plane_blocks_across(const JpegFrame *frame, int plane)
{
    return frame->mcus_across * frame->planes[plane].across;
}

HOST_DEVICE uint32_t plane_blocks(const JpegFrame *frame, int plane)
{
    return plane_blocks_across(frame, plane) * frame->mcus_down * frame->planes[plane].down;
}

/* Where the plane's block (x, y) comes in the stream. */
HOST_DEVICE uint32_t plane_block_index(const JpegFrame *frame, int plane, uint32_t x, uint32_t y)
{
    const JpegPlane *own = &frame->planes[plane];
    const uint32_t mcu = y / own->down * frame->mcus_across + x / own->across;
    return mcu * frame->mcu_blocks + own->first + y % own->down * own->across + x % own->across;
}

/* The row and column, as 8 * row + column, of the stream's k-th coefficient. */
HOST_DEVICE int zigzag_place(int k)
{
    const uint8_t places[BLOCK_AREA] = {
        0,  1,  8,  16, 9,  2,  3,  10, 17, 24, 32, 25, 18, 11, 4,  5,  12, 19, 26, 33, 40, 48,
        41, 34, 27, 20, 13, 6,  7,  14, 21, 28, 35, 42, 49, 56, 57, 50, 43, 36, 29, 22, 15, 23,
        30, 37, 44, 51, 58, 59, 52, 45, 38, 31, 39, 46, 53, 60, 61, 54, 47, 55, 62, 63};
    return places[k];
}

#endif
