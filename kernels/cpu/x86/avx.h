/* The operations of simd.h that AVX2 and AVX-512 share. AVX(name) is an intrinsic of either. */
#include <immintrin.h>

enum { HAS_SIMD = true };

HOST_DEVICE __m256i load_two_blocks(const uint8_t *from, ptrdiff_t step)
{
    return _mm256_loadu2_m128i((const __m128i *)(from + step), (const __m128i *)from);
}

HOST_DEVICE void store_two_blocks(uint8_t *to, ptrdiff_t step, __m256i v)
{
    _mm256_storeu2_m128i((__m128i *)(to + step), (__m128i *)to, v);
}

HOST_DEVICE Vector min_u8(Vector a, Vector b)
{
    return AVX(min_epu8)(a, b);
}

HOST_DEVICE Vector max_u8(Vector a, Vector b)
{
    return AVX(max_epu8)(a, b);
}

HOST_DEVICE Vector min_u16(Vector a, Vector b)
{
    return AVX(min_epu16)(a, b);
}

HOST_DEVICE Vector max_u16(Vector a, Vector b)
{
    return AVX(max_epu16)(a, b);
}

HOST_DEVICE VecU8 subtract_saturated_u8(VecU8 a, VecU8 b)
{
    return (VecU8)AVX(subs_epu8)((Vector)a, (Vector)b);
}

HOST_DEVICE VecU16 multiply_high_u16(VecU16 a, VecU16 b)
{
    return (VecU16)AVX(mulhi_epu16)((Vector)a, (Vector)b);
}

HOST_DEVICE Vector multiply_rounded_i16(Vector a, Vector b)
{
    return AVX(mulhrs_epi16)(a, b);
}

HOST_DEVICE VecI32 dot_pairs_i16(Vector a, Vector b)
{
    return (VecI32)AVX(madd_epi16)(a, b);
}

HOST_DEVICE VecU16 add_pairs_u8(Vector a)
{
    return (VecU16)AVX(maddubs_epi16)(a, AVX(set1_epi8)(1));
}

HOST_DEVICE VecF32 multiply_add_f32(VecF32 a, float b, VecF32 c)
{
    return AVX(fmadd_ps)(a, AVX(set1_ps)(b), c);
}

HOST_DEVICE VecF64 multiply_add_f64(VecF64 a, double b, VecF64 c)
{
    return AVX(fmadd_pd)(a, AVX(set1_pd)(b), c);
}

HOST_DEVICE VecI32 round_to_i32(VecF32 a)
{
    return (VecI32)AVX(cvtps_epi32)(a);
}

HOST_DEVICE Vector pack_i32_to_i16(VecI32 a, VecI32 b)
{
    return AVX(packs_epi32)((Vector)a, (Vector)b);
}

HOST_DEVICE Vector pack_i32_to_u16(VecI32 a, VecI32 b)
{
    return AVX(packus_epi32)((Vector)a, (Vector)b);
}

HOST_DEVICE Vector pack_i16_to_i8(Vector a, Vector b)
{
    return AVX(packs_epi16)(a, b);
}

HOST_DEVICE Vector pack_i16_to_u8(Vector a, Vector b)
{
    return AVX(packus_epi16)(a, b);
}

HOST_DEVICE Vector interleave_low(Vector a, Vector b, size_t lane_size)
{
    return lane_size == 1   ? AVX(unpacklo_epi8)(a, b)
           : lane_size == 2 ? AVX(unpacklo_epi16)(a, b)
           : lane_size == 4 ? AVX(unpacklo_epi32)(a, b)
                            : AVX(unpacklo_epi64)(a, b);
}

HOST_DEVICE Vector interleave_high(Vector a, Vector b, size_t lane_size)
{
    return lane_size == 1   ? AVX(unpackhi_epi8)(a, b)
           : lane_size == 2 ? AVX(unpackhi_epi16)(a, b)
           : lane_size == 4 ? AVX(unpackhi_epi32)(a, b)
                            : AVX(unpackhi_epi64)(a, b);
}

HOST_DEVICE Vector shuffle_blocks(Vector v, Vector order)
{
    return AVX(shuffle_epi8)(v, order);
}

HOST_DEVICE U8x16 shuffle_x16(U8x16 v, U8x16 order)
{
    return (U8x16)_mm_shuffle_epi8((__m128i)v, (__m128i)order);
}

/* The compiler would widen each half on its own. */
HOST_DEVICE void add_difference_x16(U16x16 *sums, U8x16 plus, U8x16 minus)
{
    *sums +=
        (U16x16)_mm256_cvtepu8_epi16((__m128i)plus) - (U16x16)_mm256_cvtepu8_epi16((__m128i)minus);
}

HOST_DEVICE int first_above_x16(const U16x16 *sorted, int limit)
{
    return __builtin_popcount(_mm256_movemask_epi8((__m256i)(*sorted <= (uint16_t)limit))) / 2;
}
