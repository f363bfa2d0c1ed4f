/* From samples to quantised coefficients in the stream's order. */
#ifndef KERNELS_CPU_JPEG_FDCT_H
#define KERNELS_CPU_JPEG_FDCT_H

#include "kernels/cpu/jpeg/blocks.h"

/* Two 8x8 blocks side by side in each 16 bytes. */
typedef struct BlockPairs {
    Vector rows[BLOCK_SIDE];
} BlockPairs;

/* Eight coefficients of one 8x8 block in each 16 bytes. */
typedef struct Zigzags {
    Vector eights[BLOCK_SIDE];
} Zigzags;

/* A Quantiser in 16 bits, where dividing takes two multiplications. */
typedef struct RowQuantiser {
    VecU16 half, reciprocal, scale;
} RowQuantiser;

typedef struct Fdct {
    RowQuantiser quantisers[2][BLOCK_SIDE]; /* for Y, and for Cb and Cr */
    /* What each pair of folded samples gives each frequency: all lanes to the same frequency for
     * going down; and for going across, the lanes to the even frequencies, and to the odd. */
    Vector down[BLOCK_SIDE][2], across[2][2];
    Vector zigzag[BLOCK_SIDE][BLOCK_SIDE]; /* what each eight takes from each row */
} Fdct;

void PER_ISA(fdct_start)(Fdct *fdct, const JpegCoding *coding);

/* Gives the left blocks, and then the right. */
void PER_ISA(fdct_pairs)(const Fdct *fdct, Zigzags to[2], const BlockPairs *from, bool is_chroma);

#endif
