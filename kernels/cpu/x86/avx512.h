/* The operations of simd.h for AVX-512 F, BW, VL, DQ and VBMI. */
#define AVX(name) _mm512_##name
#include "kernels/cpu/x86/avx.h"

enum { SHUFFLE_SIZE = VECTOR_SIZE };

HOST_DEVICE Vector load_blocks(const void *from, ptrdiff_t step)
{
    const __m256i low = load_two_blocks(from, step);
    const __m256i high = load_two_blocks((const uint8_t *)from + 2 * step, step);
    return _mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1);
}

HOST_DEVICE Vector gather_blocks(const uint8_t *const *starts, ptrdiff_t offset)
{
    Vector v = _mm512_castsi128_si512(_mm_loadu_si128((const void *)(starts[0] + offset)));
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(starts[1] + offset)), 1);
    v = _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(starts[2] + offset)), 2);
    return _mm512_inserti32x4(v, _mm_loadu_si128((const void *)(starts[3] + offset)), 3);
}

HOST_DEVICE void store_blocks(void *to, ptrdiff_t step, Vector v)
{
    store_two_blocks(to, step, _mm512_castsi512_si256(v));
    store_two_blocks((uint8_t *)to + 2 * step, step, _mm512_extracti64x4_epi64(v, 1));
}

HOST_DEVICE VecU16 load_u8_as_u16(const uint8_t *from)
{
    return (VecU16)_mm512_cvtepu8_epi16(_mm256_loadu_si256((const void *)from));
}

HOST_DEVICE VecU32 load_u16_as_u32(const uint16_t *from)
{
    return (VecU32)_mm512_cvtepu16_epi32(_mm256_loadu_si256((const void *)from));
}

HOST_DEVICE void store_partial(void *to, Vector v, size_t size)
{
    _mm512_mask_storeu_epi8(to, _bzhi_u64(UINT64_MAX, (unsigned)size), v);
}

HOST_DEVICE void store_three_quarters(uint8_t *to, Vector v)
{
    const Vector close =
        (Vector)permute_u32((VecU32)v, (VecU32){0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14});
    _mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256(close));
    _mm_storeu_si128((__m128i *)(to + 32), _mm512_extracti32x4_epi32(close, 2));
}

HOST_DEVICE VecU32 permute_u32(VecU32 v, VecU32 order)
{
    return (VecU32)_mm512_permutexvar_epi32((Vector)order, (Vector)v);
}

HOST_DEVICE VecU8 shift_in_u8(VecU8 v, uint8_t first)
{
    const Vector before = _mm512_alignr_epi64((Vector)v, _mm512_set1_epi8((char)first), 6);
    return (VecU8)_mm512_alignr_epi8((Vector)v, before, 15);
}

HOST_DEVICE void shuffle_copy(uint8_t *to, const uint8_t *from, const uint8_t *order, size_t count)
{
    (void)count;
    vector_store(to, _mm512_permutexvar_epi8(vector_load(order), vector_load(from)));
}

HOST_DEVICE void load_table(Vector parts[16], const uint8_t *table)
{
    memcpy(parts, table, 256);
}

HOST_DEVICE Vector look_up_u8(Vector v, const Vector parts[16])
{
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(v),
                                  _mm512_permutex2var_epi8(parts[0], v, parts[1]),
                                  _mm512_permutex2var_epi8(parts[2], v, parts[3]));
}

HOST_DEVICE uint64_t high_bits_u8(Vector v)
{
    return _mm512_movepi8_mask(v);
}

HOST_DEVICE uint64_t bits_above_i16(VecI16 v, int16_t limit)
{
    return _mm512_cmpgt_epi16_mask((Vector)v, _mm512_set1_epi16(limit));
}

HOST_DEVICE bool any_bit_set(Vector v)
{
    return _mm512_test_epi64_mask(v, v);
}

HOST_DEVICE Vector bits_to_u8(uint64_t bits)
{
    return _mm512_movm_epi8(bits);
}

/* With C's operators, the compiler would make a vector of the mask first. */
HOST_DEVICE Vector count_below_u8(Vector counts, Vector a, Vector b)
{
    return _mm512_mask_sub_epi8(counts, _mm512_cmpgt_epu8_mask(b, a), counts, ~(Vector){0});
}

HOST_DEVICE Vector count_below_u16(Vector counts, Vector a, Vector b)
{
    return _mm512_mask_sub_epi16(counts, _mm512_cmpgt_epu16_mask(b, a), counts, ~(Vector){0});
}
