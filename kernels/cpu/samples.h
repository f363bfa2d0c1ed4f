/* Vectors of samples at either depth. `is_16bit` is a constant wherever these are inlined. */
#ifndef KERNELS_CPU_SAMPLES_H
#define KERNELS_CPU_SAMPLES_H

#include "kernels/cpu/simd.h"
#include "src/base/format.h"

#ifdef __SSE2__ /* which even the portable build has on x86-64 */
#include <emmintrin.h>
#endif

typedef uint32_t Longs __attribute__((vector_size(VECTOR_SIZE)));

/* Calls kernel(arguments, is_16bit) with a constant. */
#define FOR_SAMPLE_SIZE(format, kernel, ...)                                                       \
    (format_is_16bit(format) ? kernel(__VA_ARGS__, true) : kernel(__VA_ARGS__, false))

HOST_DEVICE Vector samples_repeat(int level, bool is_16bit)
{
    return (Vector)((Words){0} + (uint16_t)(is_16bit ? level : level * 0x101));
}

/* All ones where a < b. */
HOST_DEVICE Vector samples_below(Vector a, Vector b, bool is_16bit)
{
    return is_16bit ? (Vector)((Words)a < (Words)b) : (Vector)((Bytes)a < (Bytes)b);
}

HOST_DEVICE Vector samples_subtract(Vector a, Vector b, bool is_16bit)
{
    return is_16bit ? (Vector)((Words)a - (Words)b) : (Vector)((Bytes)a - (Bytes)b);
}

HOST_DEVICE Vector samples_extreme(Vector a, Vector b, bool is_max, bool is_16bit)
{
#ifdef SIMD
    if (is_16bit)
        return is_max ? SIMD(max_epu16)(a, b) : SIMD(min_epu16)(a, b);
    return is_max ? SIMD(max_epu8)(a, b) : SIMD(min_epu8)(a, b);
#else
#ifdef __SSE2__
    if (!is_16bit)
        return is_max ? _mm_max_epu8(a, b) : _mm_min_epu8(a, b);
#endif
    const Vector below = samples_below(a, b, is_16bit);
    return is_max ? vector_select(below, b, a) : vector_select(below, a, b);
#endif
}

HOST_DEVICE Vector samples_min(Vector a, Vector b, bool is_16bit)
{
    return samples_extreme(a, b, false, is_16bit);
}

HOST_DEVICE Vector samples_max(Vector a, Vector b, bool is_16bit)
{
    return samples_extreme(a, b, true, is_16bit);
}

/* Stores at `at` in a row of `size` bytes, as much as fits. */
HOST_DEVICE void vector_store_within(uint8_t *row, size_t at, size_t size, Vector vector)
{
    if (__builtin_expect(at + VECTOR_SIZE <= size, true)) {
        vector_store(row + at, vector);
        return;
    }
    if (at >= size)
        return;
#if VECTOR_SIZE == 64
    _mm512_mask_storeu_epi8(row + at, _bzhi_u64(UINT64_MAX, (unsigned)(size - at)), vector);
#else
    const Vector copy = vector; /* or else the vector would live in memory on both paths */
    memcpy(row + at, &copy, size - at);
#endif
}

/* Set in the bytes of alpha. A pixel with alpha has 2, 4 or 8 bytes, so the pattern repeats. */
HOST_DEVICE Vector alpha_mask(imgpipe_format format)
{
    const uint8_t size = (uint8_t)format_pixel_size(format);
    const uint8_t last = size - 1, first = size - format_sample_size(format);
    Bytes places;
    for (int i = 0; i < VECTOR_SIZE; i++)
        places[i] = (uint8_t)i;
    return (Vector)((places & last) >= first);
}

#endif
