/* The operations of simd.h for AVX2, with FMA and BMI2. */
#define AVX(name) _mm256_##name
#include "kernels/cpu/x86/avx.h"

enum { SHUFFLE_SIZE = BLOCK_SIZE };

HOST_DEVICE Vector load_blocks(const void *from, ptrdiff_t step)
{
    return load_two_blocks(from, step);
}

HOST_DEVICE Vector gather_blocks(const uint8_t *const *starts, ptrdiff_t offset)
{
    return _mm256_loadu2_m128i((const void *)(starts[1] + offset),
                               (const void *)(starts[0] + offset));
}

HOST_DEVICE void store_blocks(void *to, ptrdiff_t step, Vector v)
{
    store_two_blocks(to, step, v);
}

HOST_DEVICE VecU16 load_u8_as_u16(const uint8_t *from)
{
    return (VecU16)_mm256_cvtepu8_epi16(_mm_loadu_si128((const void *)from));
}

HOST_DEVICE VecU32 load_u16_as_u32(const uint16_t *from)
{
    return (VecU32)_mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)from));
}

HOST_DEVICE void store_partial(void *to, Vector v, size_t size)
{
    memcpy(to, &v, size);
}

HOST_DEVICE void store_three_quarters(uint8_t *to, Vector v)
{
    const Vector close = (Vector)permute_u32((VecU32)v, (VecU32){0, 1, 2, 4, 5, 6});
    _mm_storeu_si128((__m128i *)to, _mm256_castsi256_si128(close));
    _mm_storeu_si64(to + 16, _mm256_extracti128_si256(close, 1));
}

HOST_DEVICE VecU32 permute_u32(VecU32 v, VecU32 order)
{
    return (VecU32)_mm256_permutevar8x32_epi32((Vector)v, (Vector)order);
}

HOST_DEVICE VecU8 shift_in_u8(VecU8 v, uint8_t first)
{
    const Vector before = _mm256_permute2x128_si256(_mm256_set1_epi8((char)first), (Vector)v, 32);
    return (VecU8)_mm256_alignr_epi8((Vector)v, before, 15);
}

HOST_DEVICE void shuffle_copy(uint8_t *to, const uint8_t *from, const uint8_t *order, size_t count)
{
    (void)count;
    _mm_storeu_si128((__m128i *)to, _mm_shuffle_epi8(_mm_loadu_si128((const __m128i *)from),
                                                     _mm_loadu_si128((const __m128i *)order)));
}

/*
 * A shuffle looks up 16 entries, and gives 0 for a negative index. So each half of the table is
 * held as the differences between its parts, which add up (by xor) until the index runs out.
 */
HOST_DEVICE void load_table(Vector parts[16], const uint8_t *table)
{
    for (size_t i = 0; i < 16; i++) {
        parts[i] = load_blocks(table + 16 * i, 0);
        if (i % 8)
            parts[i] ^= load_blocks(table + 16 * (i - 1), 0);
    }
}

HOST_DEVICE Vector look_up_u8(Vector v, const Vector parts[16])
{
    Vector index = v & _mm256_set1_epi8(0x7f), low = {0}, high = {0};
    for (int i = 0; i < 8; i++) {
        low ^= _mm256_shuffle_epi8(parts[i], index);
        high ^= _mm256_shuffle_epi8(parts[i + 8], index);
        index = _mm256_sub_epi8(index, _mm256_set1_epi8(16));
    }
    return _mm256_blendv_epi8(low, high, v);
}

HOST_DEVICE uint64_t high_bits_u8(Vector v)
{
    return (uint32_t)_mm256_movemask_epi8(v);
}

HOST_DEVICE uint64_t bits_above_i16(VecI16 v, int16_t limit)
{
    return _pext_u32((uint32_t)high_bits_u8((Vector)(v > limit)), 0x55555555);
}

HOST_DEVICE bool any_bit_set(Vector v)
{
    return !_mm256_testz_si256(v, v);
}

HOST_DEVICE Vector bits_to_u8(uint64_t bits)
{
    const Vector bytes =
        _mm256_setr_epi64x(0, 0x0101010101010101, 0x0202020202020202, 0x0303030303030303);
    const Vector own = _mm256_set1_epi64x((long long)0x8040201008040201);
    return _mm256_cmpeq_epi8(_mm256_shuffle_epi8(_mm256_set1_epi32((int)bits), bytes) & own, own);
}

HOST_DEVICE Vector count_below_u8(Vector counts, Vector a, Vector b)
{
    return _mm256_sub_epi8(counts, (Vector)((VecU8)a < (VecU8)b));
}

HOST_DEVICE Vector count_below_u16(Vector counts, Vector a, Vector b)
{
    return _mm256_sub_epi16(counts, (Vector)((VecU16)a < (VecU16)b));
}
