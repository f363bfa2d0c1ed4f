/* Moving runs of bytes at any address through aligned 16-byte loads and stores. */
#ifndef KERNELS_CUDA_VECTORS_CUH
#define KERNELS_CUDA_VECTORS_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.h"

/* Addresses are integers here, because a vector may begin before its image does. */
struct Extent {
    uintptr_t begin, end;
};

struct Source {
    Extent extent; /* what may be read */
    Texture texture;
};

/* The aligned vectors that hold 16 * N bytes, which begin `skew` bytes into the first. */
template <int N>
struct Run {
    uint32_t words[4 * N + 4];
    unsigned skew;
};

DEVICE bool covers(Extent extent, uintptr_t address, size_t size)
{
    return address >= extent.begin && address + size <= extent.end;
}

/* This and store_part are rare, so they stay loops: unrolled, they would cost registers. */
DEVICE uint4 load_part(uintptr_t address, Extent extent)
{
    uint4 v = make_uint4(0, 0, 0, 0);
#pragma unroll 1
    for (uintptr_t at = address; at < address + 16; at++) {
        const uint32_t byte = covers(extent, at, 1) ? __ldg((const uint8_t *)at) : 0;
        v = make_uint4(__funnelshift_r(v.x, v.y, 8), __funnelshift_r(v.y, v.z, 8),
                       __funnelshift_r(v.z, v.w, 8), __funnelshift_r(v.w, byte, 8));
    }
    return v;
}

/* Stores bytes `first` up to `end` of the vector. */
DEVICE void store_part(uintptr_t address, uint4 v, int first, int end)
{
#pragma unroll 1
    for (int i = imax(first, 0); i < imin(end, 16); i++)
        __stwb((uint8_t *)address + i,
               (uint8_t)__byte_perm(i < 8 ? v.x : v.z, i < 8 ? v.y : v.w, i % 8));
}

template <int N, typename Load>
DEVICE void fill_run(Run<N> &run, Load load)
{
#pragma unroll
    for (int i = 0; i <= N; i++) {
        const uint4 vector = i < N || run.skew ? load(i) : make_uint4(0, 0, 0, 0);
        run.words[4 * i] = vector.x;
        run.words[4 * i + 1] = vector.y;
        run.words[4 * i + 2] = vector.z;
        run.words[4 * i + 3] = vector.w;
    }
}

/* Starts the loads and uses none of them, so that several runs can be in flight. */
template <bool KNOWN_INSIDE, int N>
DEVICE void load_run(Run<N> &run, uintptr_t address, const Source &source)
{
    run.skew = address % 16;
    const uintptr_t start = address - run.skew;
    if (!KNOWN_INSIDE && !covers(source.extent, start, 16 * (N + 1))) {
        fill_run(run, [&](size_t i) { return load_part(start + 16 * i, source.extent); });
    } else if (source.texture.base) {
        const int texel = (int)((start - (uintptr_t)source.texture.base) / 16);
        fill_run(run, [&](int i) { return tex1Dfetch<uint4>(source.texture.object, texel + i); });
    } else {
        fill_run(run, [&](int i) { return __ldg((const uint4 *)start + i); });
    }
}

/* Moves the bytes to the front. Registers can't be indexed, so it goes by powers of two. */
template <int N>
DEVICE void align_run(Run<N> &run)
{
    if (!run.skew)
        return;
#pragma unroll
    for (int i = 0; i < 4 * N + 2; i++)
        run.words[i] = run.skew & 8 ? run.words[i + 2] : run.words[i];
#pragma unroll
    for (int i = 0; i < 4 * N + 1; i++)
        run.words[i] = run.skew & 4 ? run.words[i + 1] : run.words[i];
#pragma unroll
    for (int i = 0; i < 4 * N; i++)
        run.words[i] = __funnelshift_r(run.words[i], run.words[i + 1], run.skew % 4 * 8);
}

/* Stores bytes `first` up to `end` of the words. */
template <int N>
DEVICE void store_run(uintptr_t address, const uint32_t (&words)[4 * N], int first, int end)
{
    const bool whole = address % 16 == 0 && first == 0 && end == 16 * N;
#pragma unroll
    for (int i = 0; i < N; i++) {
        const uint4 vector =
            make_uint4(words[4 * i], words[4 * i + 1], words[4 * i + 2], words[4 * i + 3]);
        if (whole)
            __stwb((uint4 *)address + i, vector);
        else
            store_part(address + 16 * (size_t)i, vector, first - 16 * i, end - 16 * i);
    }
}

#endif
