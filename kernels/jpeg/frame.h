/* How a JPEG's blocks are laid out. docs/codecs.md explains the terms. */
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

typedef struct JpegFrame {
    int width, height, plane_count;
    uint32_t mcus_across, mcus_down, mcu_blocks;
    JpegPlane planes[MAX_PLANES];
} JpegFrame;

HOST_DEVICE uint32_t frame_blocks(const JpegFrame *frame)
{
    return frame->mcus_across * frame->mcus_down * frame->mcu_blocks;
}

/* 1 where a plane has half as many samples as Y. */
HOST_DEVICE int plane_x_shift(const JpegFrame *frame, int plane)
{
    return frame->planes[0].across > frame->planes[plane].across;
}

HOST_DEVICE int plane_y_shift(const JpegFrame *frame, int plane)
{
    return frame->planes[0].down > frame->planes[plane].down;
}

/* A length that is halved `shift` times. */
HOST_DEVICE int length_halved(int length, int shift)
{
    return ((length - 1) >> shift) + 1;
}

/* The blocks that hold pixels. The last MCUs may have more. */
HOST_DEVICE uint32_t plane_blocks_across(const JpegFrame *frame, int plane)
{
    return (uint32_t)length_halved(frame->width, 3 + plane_x_shift(frame, plane));
}

HOST_DEVICE uint32_t plane_blocks_down(const JpegFrame *frame, int plane)
{
    return (uint32_t)length_halved(frame->height, 3 + plane_y_shift(frame, plane));
}

/* Which of the two DC and two AC tables each block of an MCU takes, a bit for each. */
typedef struct TableCycle {
    uint32_t dc, ac;
    uint32_t length; /* 1 if all take the same, since nothing in the stream then tells them apart */
} TableCycle;

/* A progressive file first gives the high bits of a band, and then refines it a bit at a time. */
typedef enum ScanKind {
    SCAN_BASELINE,
    SCAN_DC,
    SCAN_AC,
    SCAN_DC_REFINEMENT,
    SCAN_AC_REFINEMENT
} ScanKind;

typedef struct ScanLayout {
    ScanKind kind;
    uint32_t first_k, end_k, low_bit; /* its band, and the lowest bit that it gives of that */
    /* The place of each plane's first block in an MCU, and last the count. A plane may have none.
     */
    uint32_t slots[MAX_PLANES + 1];
    uint32_t mcus_across, blocks;
    uint32_t intervals, interval_blocks; /* without restart markers, the scan is one interval */
    TableCycle cycle;
} ScanLayout;

HOST_DEVICE bool scan_has_plane(const ScanLayout *scan, int plane)
{
    return scan->slots[plane + 1] > scan->slots[plane];
}

HOST_DEVICE bool scan_has_dc_symbols(const ScanLayout *scan)
{
    return scan->kind == SCAN_BASELINE || scan->kind == SCAN_DC;
}

/* Whether a reader that starts in the wrong place can fall into step. */
HOST_DEVICE bool scan_synchronises(const ScanLayout *scan)
{
    return scan_has_dc_symbols(scan) || scan->kind == SCAN_AC;
}

/* For a scan of AC coefficients, which has only one. */
HOST_DEVICE int scan_plane(const ScanLayout *scan)
{
    return !scan->slots[1] + !scan->slots[2];
}

/* The index of the first block after an interval. The last interval may be short. */
HOST_DEVICE uint32_t scan_interval_end(const ScanLayout *scan, uint32_t interval)
{
    return interval + 1 < scan->intervals ? (interval + 1) * scan->interval_blocks : scan->blocks;
}

/* Where the plane's block (x, y) comes in the scan. A lone plane's MCU is one block. */
HOST_DEVICE uint32_t scan_block_index(const ScanLayout *scan, const JpegFrame *frame, int plane,
                                      uint32_t x, uint32_t y)
{
    const uint32_t across = frame->planes[plane].across, down = frame->planes[plane].down;
    const uint32_t mcu_blocks = scan->slots[MAX_PLANES], first = scan->slots[plane];
    if (scan->slots[plane + 1] == first + 1)
        return (y * scan->mcus_across + x) * mcu_blocks + first;
    const uint32_t mcu = y / down * scan->mcus_across + x / across;
    return mcu * mcu_blocks + first + y % down * across + x % across;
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
