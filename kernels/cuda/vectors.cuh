/* Moving runs of bytes at any address through aligned 16-byte loads and stores. */
#ifndef KERNELS_CUDA_VECTORS_CUH
#define KERNELS_CUDA_VECTORS_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/cuda/launch.h"

/* NOLINTNEXTLINE(bugprone-macro-parentheses): p is a name to declare */
#define EACH_PIXEL(p) UNROLL for (int p = 0; p < GROUP_PIXELS; p++)

/* Addresses are integers here, because a vector may begin before its image does. */
struct Extent {
    uintptr_t begin, end;
};

struct VectorSource {
    Extent extent; /* what may be read */
    Texture texture;
};

/* The aligned vectors that hold 16 * N bytes, which begin `skew` bytes into the first. */
template <int N>
struct VectorRun {
    uint32_t words[4 * N + 4];
    unsigned skew;
};

/* One byte of a word, which is taken out only if it has to be. */
struct Byte {
    uint32_t word;
    int index;

    MEMBER Byte(uint32_t of, int at = 0) : word(of), index(at)
    {
    }

    MEMBER int value() const
    {
        return (int)__byte_perm(word, 0, 0x4440 + index);
    }
};

DEVICE Byte byte_of(const uint32_t *words, int i)
{
    return {words[i / 4], i % 4};
}

/* `top` gives the result's highest byte, at no cost. */
DEVICE int sample_of(const uint32_t *words, int i, bool is_16bit, uint32_t top = 0)
{
    return (int)(is_16bit ? __byte_perm(words[i / 2], top, i % 2 ? 0x7432 : 0x7410)
                          : __byte_perm(words[i / 4], top, 0x7440 + i % 4));
}

/* The sum, plus the two halves of a word times the low or the high two bytes of another. */
template <typename Half>
DEVICE uint32_t add_products(uint32_t sum, uint32_t halves, uint32_t bytes, bool high)
{
#if __CUDA_ARCH__ >= 610
    constexpr bool is_signed = (Half)-1 < 1;
    if (is_signed && high)
        asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
    else if (is_signed)
        asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(halves), "r"(bytes));
    else
        sum = high ? __dp2a_hi(halves, bytes, sum) : __dp2a_lo(halves, bytes, sum);
    return sum;
#else
    bytes >>= high ? 16 : 0;
    return sum + (Half)halves * (bytes & 255) + (Half)(halves >> 16) * (bytes >> 8 & 255);
#endif
}

/* Sets each byte to byte_at(i), a level or a Byte. That may read the word that it is for. */
template <int N, typename ByteAt>
DEVICE void fill_bytes(uint32_t (&words)[N], ByteAt byte_at)
{
    const auto two = [&](int i) {
        const Byte first = byte_at(i), second = byte_at(i + 1);
        return __byte_perm(first.word, second.word, first.index | (4 + second.index) << 4);
    };
    UNROLL
    for (int i = 0; i < N; i++)
        words[i] = __byte_perm(two(4 * i), two(4 * i + 2), 0x5410);
}

template <int N>
DEVICE void copy_words(uint32_t (&words)[N], const uint32_t *from)
{
    UNROLL
    for (int i = 0; i < N; i++)
        words[i] = from[i];
}

DEVICE uint4 vector_of(const uint32_t *words)
{
    return make_uint4(words[0], words[1], words[2], words[3]);
}

/* How many pixels before `address` one would begin at a multiple of 16. 3 * 11 is 1 modulo 16. */
DEVICE int pixels_to_alignment(uintptr_t address, int pixel_size)
{
    const unsigned units = (unsigned)address % 16 >> (__ffs(pixel_size) - 1);
    return (int)((pixel_size % 3 ? units : units * 11) % GROUP_PIXELS);
}

DEVICE Extent extent_of(const void *first_row, ptrdiff_t stride, size_t rows, size_t row_size)
{
    const uintptr_t top = (uintptr_t)first_row, bottom = top + (rows - 1) * stride;
    return {size_min(top, bottom), size_max(top, bottom) + row_size};
}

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
DEVICE void fill_run(VectorRun<N> &run, Load load)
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
DEVICE void load_run(VectorRun<N> &run, uintptr_t address, const VectorSource &source)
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
DEVICE void align_run(VectorRun<N> &run)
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

/*
 * Stores those of the words' bytes that are from `first` up to `end`. Several vectors must follow
 * each other at once: each fills only half of its sectors, and apart they are a third slower.
 */
template <int N>
DEVICE void store_run(uintptr_t address, const uint32_t *words, int first, int end)
{
    const auto is_whole = [&](int i) {
        return address % 16 == 0 && first <= 16 * i && end >= 16 * (i + 1);
    };
    UNROLL
    for (int i = 0; i < N; i++)
        if (is_whole(i))
            __stwb((uint4 *)address + i, vector_of(words + 4 * i));
    if (is_whole(0) && is_whole(N - 1))
        return;
    UNROLL
    for (int i = 0; i < N; i++)
        if (!is_whole(i))
            store_part(address + 16 * (size_t)i, vector_of(words + 4 * i), first - 16 * i,
                       end - 16 * i);
}

/*
 * Loads `size` bytes from any address, with junk after them. A word costs the cache no more than a
 * byte does, but takes `is_inner`: that there are three bytes to spare on either side.
 */
template <int N>
DEVICE void load_bytes(uint32_t (&words)[N], uintptr_t address, int size, bool is_inner)
{
    const int skew = (int)(address % 4);
    const uintptr_t start = address - skew;
    uint32_t aligned[N + 1] = {};
    if (is_inner) {
        UNROLL
        for (int i = 0; i <= N; i++)
            if (4 * i < skew + size)
                aligned[i] = __ldg((const uint32_t *)start + i);
    } else {
#pragma unroll 1
        for (int byte = skew + size - 1; byte >= 0; byte--) {
            UNROLL
            for (int i = N; i > 0; i--)
                aligned[i] = __funnelshift_r(aligned[i - 1], aligned[i], 24);
            aligned[0] = aligned[0] << 8 | (byte < skew ? 0 : __ldg((const uint8_t *)start + byte));
        }
    }
    UNROLL
    for (int i = 0; i < N; i++)
        words[i] = __funnelshift_r(aligned[i], aligned[i + 1], 8 * skew);
}

#endif
