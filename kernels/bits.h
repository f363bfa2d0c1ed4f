/* Bit tricks, by each device's own instruction where it has one. */
#ifndef KERNELS_BITS_H
#define KERNELS_BITS_H

#include "src/base/common.h"

/* The bits up to the highest 1. x must not be 0. */
HOST_DEVICE int bit_length(uint32_t x)
{
#ifdef __CUDA_ARCH__
    return 32 - __clz(x);
#else
    return 32 - __builtin_clz(x);
#endif
}

HOST_DEVICE uint32_t count_ones(uint32_t x)
{
#ifdef __CUDA_ARCH__
    return __popc(x);
#else
    return (uint32_t)__builtin_popcount(x);
#endif
}

HOST_DEVICE int bit_length_64(uint64_t x)
{
#ifdef __CUDA_ARCH__
    return 64 - __clzll((long long)x);
#else
    return 64 - __builtin_clzll(x);
#endif
}

/* x must not be 0. */
HOST_DEVICE int lowest_bit_64(uint64_t x)
{
#ifdef __CUDA_ARCH__
    return __ffsll((long long)x) - 1;
#else
    return __builtin_ctzll(x);
#endif
}

HOST_DEVICE uint32_t count_ones_64(uint64_t x)
{
#ifdef __CUDA_ARCH__
    return __popcll(x);
#else
    return (uint32_t)__builtin_popcountll(x);
#endif
}

/* Each of the lowest four bits as a byte of 0 or 1. */
HOST_DEVICE uint32_t spread_four_bits(uint32_t x)
{
    return (x & 15) * 0x00204081 & 0x01010101;
}

HOST_DEVICE uint32_t swap_bytes(uint32_t x)
{
#ifdef __CUDA_ARCH__
    return __byte_perm(x, 0, 0x0123);
#else
    return __builtin_bswap32(x);
#endif
}

HOST_DEVICE uint32_t reverse_bits(uint32_t x)
{
#ifdef __CUDA_ARCH__
    return __brev(x);
#else
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return swap_bytes((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
#endif
}

#endif
