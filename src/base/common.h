/* What code shared by the CPU and the GPU needs: it compiles as C11 and as CUDA C++. */
#ifndef BASE_COMMON_H
#define BASE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __CUDACC__
#define HOST_DEVICE static __host__ __device__ __forceinline__
#else
#define HOST_DEVICE static inline __attribute__((always_inline))
#endif

/* A GPU keeps an array in registers only if every index is a constant. */
#ifdef __CUDA_ARCH__
#define UNROLL _Pragma("unroll")
#else
#define UNROLL
#endif

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

HOST_DEVICE int imin(int a, int b)
{
    return a < b ? a : b;
}

HOST_DEVICE int imax(int a, int b)
{
    return a > b ? a : b;
}

HOST_DEVICE int iclamp(int x, int lo, int hi)
{
    return imin(imax(x, lo), hi);
}

HOST_DEVICE size_t size_min(size_t a, size_t b)
{
    return a < b ? a : b;
}

HOST_DEVICE size_t size_max(size_t a, size_t b)
{
    return a > b ? a : b;
}

HOST_DEVICE size_t ceil_div(size_t n, size_t divisor)
{
    return (n + divisor - 1) / divisor;
}

HOST_DEVICE size_t round_up(size_t n, size_t multiple)
{
    return ceil_div(n, multiple) * multiple;
}

#endif
