/* From quantised coefficients to samples, at full size or reduced. */
#ifndef KERNELS_CPU_JPEG_IDCT_H
#define KERNELS_CPU_JPEG_IDCT_H

#include "kernels/cpu/jpeg/blocks.h"

/* Frequencies are kept as 0 2 1 3 4 6 5 7: in pairs of one parity, and the low ones together. */
HOST_DEVICE int idct_order(int frequency)
{
    return (frequency & 4) | (frequency & 1) << 1 | (frequency >> 1 & 1);
}

/* Where a block keeps the coefficient 8 * row + column: each pair of rows is interleaved. */
HOST_DEVICE int idct_place(int natural)
{
    const int row = idct_order(natural / BLOCK_SIDE), column = idct_order(natural % BLOCK_SIDE);
    return row / 2 * 2 * BLOCK_SIDE + column * 2 + row % 2;
}

/* For one plane. */
typedef struct Idct {
    Vector steps[BLOCK_SIDE];
    /* What each pair of frequencies gives each of the first four samples: all lanes to the same
     * sample for going down, and each lane to its own for going across. */
    Vector down[4][4], across[4];
    Vector order; /* of two rows of samples, once they are packed */
    int side;
} Idct;

/* Blocks become `side` samples a side. Returns false for a step that is too large. */
bool PER_ISA(idct_start)(Idct *idct, const JpegPlane *plane, int side);

/* Blocks in a row, with a gap between each and the next. */
typedef struct BlockRun {
    const int16_t *from;
    uint8_t *to;
    ptrdiff_t from_step, to_step, pitch; /* in bytes */
    size_t count;                        /* which is rounded up to BLOCKS_AT_ONCE */
} BlockRun;

/* Returns false for numbers so large that libjpeg's C and SIMD code would disagree. */
bool PER_ISA(idct_run)(const Idct *idct, const BlockRun *run);

#endif
