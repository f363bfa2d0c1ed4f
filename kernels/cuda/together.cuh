/* What the threads of a block do together. All of them must make the call. */
#ifndef KERNELS_CUDA_TOGETHER_CUH
#define KERNELS_CUDA_TOGETHER_CUH

#include "kernels/cuda/device.cuh"

/* Both ends must be aligned to 16 bytes. The copy is whole after the next barrier. */
template <typename T>
DEVICE void copy_together(T *to, const T *from, unsigned count = 1)
{
    static_assert(sizeof(T) % sizeof(uint4) == 0, "whole vectors");
    for (unsigned i = threadIdx.x; i < count * sizeof(T) / sizeof(uint4); i += blockDim.x)
        ((uint4 *)to)[i] = ((const uint4 *)from)[i];
}

template <typename T>
struct Sums {
    T before, total; /* of the values of the threads before this one, and of all */
};

template <typename T>
DEVICE Sums<T> sum_together(T value)
{
    __shared__ T warp_sums[WARP];
    const unsigned lane = threadIdx.x % WARP;
    T running = value;
    for (unsigned distance = 1; distance < WARP; distance *= 2) {
        const T earlier = __shfl_up_sync(~0U, running, distance);
        running += lane >= distance ? earlier : 0;
    }
    __syncthreads(); /* an earlier call may still be reading */
    if (lane == WARP - 1)
        warp_sums[threadIdx.x / WARP] = running;
    __syncthreads();
    Sums<T> sums = {running - value, 0};
    for (unsigned warp = 0; warp < blockDim.x / WARP; warp++) {
        sums.before += warp < threadIdx.x / WARP ? warp_sums[warp] : 0;
        sums.total += warp_sums[warp];
    }
    return sums;
}

/* Replaces each value with the sum of those before it. Returns the sum of all. */
template <typename T>
DEVICE T prefix_together(T *values, uint32_t count)
{
    const uint32_t share = (count + blockDim.x - 1) / blockDim.x;
    const uint32_t first = imin(threadIdx.x * share, count), end = imin(first + share, count);
    T own = 0;
    for (uint32_t i = first; i < end; i++)
        own += values[i];
    Sums<T> sums = sum_together(own);
    for (uint32_t i = first; i < end; i++) {
        const T value = values[i];
        values[i] = sums.before;
        sums.before += value;
    }
    return sums.total;
}

#endif
