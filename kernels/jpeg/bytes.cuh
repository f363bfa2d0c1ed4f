/* Samples on their way to memory. */
#ifndef KERNELS_JPEG_BYTES_CUH
#define KERNELS_JPEG_BYTES_CUH

#include "kernels/cuda/device.cuh"

/* Four levels, each clamped to a byte, with the first lowest. */
DEVICE uint32_t pack_clamped(const int *levels)
{
    uint32_t word = 0;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 750
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, 0;" : "=r"(word) : "r"(levels[3]), "r"(levels[2]));
    asm("cvt.pack.sat.u8.s32.b32 %0, %1, %2, %0;" : "+r"(word) : "r"(levels[1]), "r"(levels[0]));
#else
#pragma unroll
    for (int i = 0; i < 4; i++)
        word |= (uint32_t)iclamp(levels[i], 0, 255) << 8 * i;
#endif
    return word;
}

#endif
