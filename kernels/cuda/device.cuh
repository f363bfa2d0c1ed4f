/* What all kernels share. */
#ifndef KERNELS_CUDA_DEVICE_CUH
#define KERNELS_CUDA_DEVICE_CUH

#include <cuda_runtime.h>

#include "src/base/format.h"

#define MEMBER __device__ __forceinline__
#define DEVICE static MEMBER

enum { WARP = 32, CACHE_LINE = 128 };

#ifdef __CUDACC__ /* the simulated GPU has its own */
extern __shared__ uint4 dynamic_shared[];
#endif

/* With a level in its low bits, this is 2^23 plus the level. A GPU has few units for conversions.
 */
enum { FLOAT_OF_LEVEL = 0x4b000000 };

DEVICE void prefetch(const void *address)
{
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#else
    __builtin_prefetch(address);
#endif
}

/* For a thread that polls memory. */
DEVICE void pause_briefly()
{
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
    __nanosleep(500);
#endif
}

/* A kernel template's instances, for kernel_for. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a template's name takes none */
#define FOR_EACH_FORMAT(kernel)                                                                    \
    {                                                                                              \
        {kernel<1, false>, kernel<2, false>, kernel<3, false>, kernel<4, false>},                  \
        {                                                                                          \
            kernel<1, true>, kernel<2, true>, kernel<3, true>, kernel<4, true>                     \
        }                                                                                          \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

template <typename Function>
static Function kernel_for(const Function (&kernels)[2][4], imgpipe_format format)
{
    return kernels[format_is_16bit(format)][format_channels(format) - 1];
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

#define TRY_CUDA(call)                                                                             \
    do {                                                                                           \
        const cudaError_t error_ = (call);                                                         \
        if (error_ != cudaSuccess)                                                                 \
            return error_;                                                                         \
    } while (0)

#define TRY_LAUNCH(...) TRY_CUDA(launch(__VA_ARGS__))

DEVICE void swap_if(bool condition, int &a, int &b)
{
    const int new_a = condition ? b : a;
    b = condition ? a : b;
    a = new_a;
}

#endif
