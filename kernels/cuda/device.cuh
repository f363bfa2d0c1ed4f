/* What all kernels share. */
#ifndef KERNELS_CUDA_DEVICE_CUH
#define KERNELS_CUDA_DEVICE_CUH

#include <cuda_runtime.h>

#include "kernels/common.h"

#define DEVICE static __device__ __forceinline__

enum { WARP = 32 };

#ifdef __CUDACC__ /* the simulated GPU has its own */
extern __shared__ uint4 dynamic_shared[];
#endif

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

#endif
