/* CUDA's language and device functions in plain C++, for the simulated GPU. */
#ifndef CUDASIM_RUNTIME_H
#define CUDASIM_RUNTIME_H

#include "tests/cudasim/fibers.h"

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static /* one block runs at a time */

struct alignas(8) uint2 {
    unsigned x, y;
};

inline uint2 make_uint2(unsigned x, unsigned y)
{
    return {x, y};
}

struct alignas(16) uint4 {
    unsigned x, y, z, w;
};

extern "C" uint4 dynamic_shared[SIM_SHARED_SIZE / sizeof(uint4)];

inline uint4 make_uint4(unsigned x, unsigned y, unsigned z, unsigned w)
{
    return {x, y, z, w};
}

struct dim3 : SimIndex {
    dim3(unsigned width = 1, unsigned height = 1) : SimIndex{width, height}
    {
    }
};

struct cudaLaunchConfig_t {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    cudaStream_t stream;
};

template <typename Kernel, typename... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t *config, Kernel kernel,
                               Arguments... arguments)
{
    auto call = [&] { kernel(arguments...); };
    return sim_launch(
        config->gridDim, config->blockDim.x, config->dynamicSmemBytes,
        [](void *closure) { (*static_cast<decltype(call) *>(closure))(); }, &call);
}

inline void __syncthreads()
{
    sim_sync_block(0);
}

/* Blocks run one at a time here, so one that had to wait for another would do so for ever. */
inline void __nanosleep(unsigned /* nanoseconds */)
{
    __builtin_trap();
}

template <typename T>
T __shfl_sync(unsigned /* lanes */, T value, unsigned lane)
{
    return static_cast<T>(sim_sync_warp(value)[lane]);
}

inline int __syncthreads_or(int vote)
{
    return sim_sync_block(vote);
}

template <typename T>
T __shfl_up_sync(unsigned /* lanes */, T value, unsigned distance)
{
    const unsigned lane = threadIdx.x % SIM_WARP;
    return static_cast<T>(sim_sync_warp(value)[lane >= distance ? lane - distance : lane]);
}

inline void __threadfence()
{
}

template <typename T, typename Value>
void atomicOr(T *address, Value bits)
{
    *address |= bits;
}

template <typename T, typename Value>
T atomicAdd(T *address, Value value)
{
    const T old = *address;
    *address += value;
    return old;
}

inline int atomicMax(int *address, int value)
{
    const int old = *address;
    *address = old > value ? old : value;
    return old;
}

inline unsigned atomicCAS(unsigned *address, unsigned expected, unsigned value)
{
    const unsigned old = *address;
    *address = old == expected ? value : old;
    return old;
}

inline void atomicXor(unsigned *address, unsigned bits)
{
    *address ^= bits;
}

inline void atomicMin(unsigned *address, unsigned value)
{
    *address = *address < value ? *address : value;
}

template <typename T>
T __ldg(const T *address)
{
    return *address;
}

template <typename T>
void __stwb(T *address, T value)
{
    *address = value;
}

/* A real texture gives zeros outside its range, but no kernel here means to ask for them. */
template <typename T>
T tex1Dfetch(cudaTextureObject_t texture, int texel)
{
    const auto &linear = reinterpret_cast<const cudaResourceDesc *>(texture)->res.linear;
    if (static_cast<size_t>(texel) >= linear.sizeInBytes / sizeof(T))
        __builtin_trap();
    return static_cast<const T *>(linear.devPtr)[texel];
}

inline int __ffs(int x)
{
    return __builtin_ffs(x);
}

inline unsigned __brev(unsigned x)
{
    x = (x & 0x55555555) << 1 | (x >> 1 & 0x55555555);
    x = (x & 0x33333333) << 2 | (x >> 2 & 0x33333333);
    return __builtin_bswap32((x & 0x0f0f0f0f) << 4 | (x >> 4 & 0x0f0f0f0f));
}

inline unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift)
{
    return static_cast<unsigned>((uint64_t{high} << 32 | low) >> shift % 32);
}

inline unsigned __byte_perm(unsigned low, unsigned high, unsigned selector)
{
    unsigned result = 0;
    for (int i = 0; i < 4; i++)
        result |= ((uint64_t{high} << 32 | low) >> (selector >> 4 * i & 7) * 8 & 0xff) << 8 * i;
    return result;
}

inline int __float_as_int(float value)
{
    return __builtin_bit_cast(int, value);
}

inline float __int_as_float(int bits)
{
    return __builtin_bit_cast(float, bits);
}

/* The functions that treat a word as several unsigned numbers. */
template <int BITS, typename Function>
unsigned sim_each_part(unsigned a, unsigned b, Function function)
{
    const unsigned mask = (1U << BITS) - 1;
    unsigned result = 0;
    for (int shift = 0; shift < 32; shift += BITS)
        result |= function(a >> shift & mask, b >> shift & mask) << shift;
    return result;
}

inline unsigned __vminu2(unsigned a, unsigned b)
{
    return sim_each_part<16>(a, b, [](unsigned x, unsigned y) { return x < y ? x : y; });
}

inline unsigned __vmaxu2(unsigned a, unsigned b)
{
    return a ^ b ^ __vminu2(a, b);
}

inline unsigned __vsubus2(unsigned a, unsigned b)
{
    return a - __vminu2(a, b);
}

inline unsigned __vsubus4(unsigned a, unsigned b)
{
    return sim_each_part<8>(a, b, [](unsigned x, unsigned y) { return x > y ? x - y : 0; });
}

inline unsigned __vabsdiffu4(unsigned a, unsigned b)
{
    return __vsubus4(a, b) | __vsubus4(b, a);
}

inline unsigned __vadd4(unsigned a, unsigned b)
{
    return sim_each_part<8>(a, b, [](unsigned x, unsigned y) { return (x + y) & 0xff; });
}

inline unsigned __vhaddu4(unsigned a, unsigned b)
{
    return sim_each_part<8>(a, b, [](unsigned x, unsigned y) { return (x + y) / 2; });
}

inline unsigned __vcmpeq4(unsigned a, unsigned b)
{
    return sim_each_part<8>(a, b, [](unsigned x, unsigned y) { return x == y ? 0xffU : 0; });
}

inline unsigned __vcmpleu4(unsigned a, unsigned b)
{
    return sim_each_part<8>(a, b, [](unsigned x, unsigned y) { return x <= y ? 0xffU : 0; });
}

#endif
