/* One vector type and its operations, as wide as the instruction set that is being built. */
#ifndef KERNELS_CPU_SIMD_H
#define KERNELS_CPU_SIMD_H

#include <string.h>

#include "kernels/cpu/isa.h"
#include "src/base/common.h"

#define ISA_PASTE(name, isa) name##_##isa
#define ISA_EXPAND(name, isa) ISA_PASTE(name, isa)

/* Gives a symbol the instruction set's suffix. */
#define PER_ISA(name) ISA_EXPAND(name, ISA)

#if defined(__AVX512VBMI__)
#include <immintrin.h>
#define VECTOR_SIZE 64
#define SIMD(name) _mm512_##name
typedef __m512i Vector;
#elif defined(__AVX2__)
#include <immintrin.h>
#define VECTOR_SIZE 32
#define SIMD(name) _mm256_##name
typedef __m256i Vector;
#else
#define VECTOR_SIZE 16
typedef long long Vector __attribute__((vector_size(VECTOR_SIZE)));
#endif

enum { LANE_SIZE = 16 };

typedef uint8_t Bytes __attribute__((vector_size(VECTOR_SIZE)));
typedef uint16_t Words __attribute__((vector_size(VECTOR_SIZE)));
typedef float Floats __attribute__((vector_size(VECTOR_SIZE)));

HOST_DEVICE Vector vector_load(const void *from)
{
    Vector vector;
    memcpy(&vector, from, sizeof(vector));
    return vector;
}

HOST_DEVICE void vector_store(void *to, Vector vector)
{
    memcpy(to, &vector, sizeof(vector));
}

/* For a walk along a row. Images outgrow the near caches, and processors look too little ahead. */
HOST_DEVICE void prefetch(const void *place)
{
    enum { AHEAD = 4096 };
    __builtin_prefetch((const uint8_t *)place + AHEAD);
}

/* The bits of `a` where the mask is set, and of `b` elsewhere. */
HOST_DEVICE Vector vector_select(Vector mask, Vector a, Vector b)
{
    return b ^ ((a ^ b) & mask);
}

/* Items of 3 and 6 bytes are spread to 4 and 8 while they are in a vector. */
HOST_DEVICE size_t slot_size(size_t size)
{
    return size % 3 ? size : size / 3 * 4;
}

#ifdef SIMD
/* Fills each 16-byte lane from its own place, `step` bytes after the last. */
HOST_DEVICE Vector vector_load_lanes(const uint8_t *from, ptrdiff_t step)
{
    const __m256i low = _mm256_loadu2_m128i((const __m128i *)(from + step), (const __m128i *)from);
#if VECTOR_SIZE == 64
    const __m256i high =
        _mm256_loadu2_m128i((const __m128i *)(from + 3 * step), (const __m128i *)(from + 2 * step));
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
#else
    return low;
#endif
}

HOST_DEVICE Vector vector_repeat_lane(const void *lane)
{
    return vector_load_lanes(lane, 0);
}

/* Two numbers of 16 bits, in turn. */
HOST_DEVICE Vector vector_of_pairs(int first, int second)
{
    return SIMD(unpacklo_epi16)(SIMD(set1_epi16)((int16_t)first),
                                SIMD(set1_epi16)((int16_t)second));
}

/* Stores the first 12 bytes of each lane, with no gaps. */
HOST_DEVICE void vector_store_three_quarters(uint8_t *to, Vector lanes)
{
    static const int32_t order[16] = {0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14};
#if VECTOR_SIZE == 64
    const Vector close = _mm512_permutexvar_epi32(vector_load(order), lanes);
    _mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256(close));
    _mm_storeu_si128((__m128i *)(to + 32), _mm512_extracti32x4_epi32(close, 2));
#else
    const Vector close = _mm256_permutevar8x32_epi32(lanes, vector_load(order));
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(close));
    _mm_storeu_si64(to + 16, _mm256_extracti128_si256(close, 1));
#endif
}

HOST_DEVICE void vector_store_slots(uint8_t *to, Vector slots, size_t size)
{
    static const int8_t orders[2][LANE_SIZE] = {{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
                                                {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13}};
    if (size % 3)
        vector_store(to, slots);
    else
        vector_store_three_quarters(
            to, SIMD(shuffle_epi8)(slots, vector_repeat_lane(orders[size / 6])));
}
#endif

#endif
