/* A thread for each value. All of them queue up for the same few counters in global memory. */
#include <cuda_runtime.h>

#include "naive.h"

enum { THREADS = 256 };

static __global__ void count_values(const float *values, int count, unsigned *counts, int bins)
{
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) /* in float, a value just below a bin's edge could round up to it */
        atomicAdd(&counts[static_cast<int>(static_cast<double>(values[i]) * bins)], 1U);
}

cudaError_t naive_histogram(const float *values, int count, unsigned *counts, int bins)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = dim3((count + THREADS - 1) / THREADS);
    config.blockDim = dim3(THREADS);
    return cudaLaunchKernelEx(&config, count_values, values, count, counts, bins);
}
