/* Each 16 bytes of a vector belong to another 8x8 block, so nothing ever crosses between them. */
#ifndef KERNELS_CPU_JPEG_BLOCKS_H
#define KERNELS_CPU_JPEG_BLOCKS_H

#include "kernels/cpu/jpeg/jpeg.h"
#include "kernels/cpu/simd.h"

enum { BLOCKS_AT_ONCE = VECTOR_SIZE / BLOCK_SIZE };

/* Arrays of vectors stay in registers only if their loops are gone. */
#define UNROLLED _Pragma("GCC unroll 8")

/* The pair of 16-bit lanes `pair`, all over its block. */
HOST_DEVICE Vector spread_pair(Vector v, int pair)
{
    return shuffle_blocks(v, (Vector)((VecU32){0} + (0x03020100U + 0x04040404U * (unsigned)pair)));
}

#endif
