/* What all kernels share. */
#ifndef KERNELS_CUDA_DEVICE_CUH
#define KERNELS_CUDA_DEVICE_CUH

#include <cuda_runtime.h>

#include "kernels/common.h"

#define DEVICE static __device__ __forceinline__

enum { WARP = 32, CACHE_LINE = 128 };

#ifdef __CUDACC__ /* the simulated GPU has its own */
extern __shared__ uint4 dynamic_shared[];
#endif

DEVICE void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
    __builtin_prefetch(address);
#endif
}

template <typename... Parameters, typename... Arguments>
static cudaError_t launch(void (*kernel)(Parameters...), dim3 grid, unsigned threads,
                          size_t shared_size, cudaStream_t stream, Arguments... arguments)
{
    cudaLaunchConfig_t config = {};
    config.gridDim = grid;
    config.blockDim = dim3(threads);
    config.dynamicSmemBytes = shared_size;
    config.stream = stream;
    return cudaLaunchKernelEx(&config, kernel, arguments...);
}

#define TRY_LAUNCH(...)                                                                            \
    do {                                                                                           \
        const cudaError_t launched_ = launch(__VA_ARGS__);                                         \
        if (launched_ != cudaSuccess)                                                              \
            return launched_;                                                                      \
    } while (0)

#endif
