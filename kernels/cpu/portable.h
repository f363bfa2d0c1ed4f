/* The operations of simd.h in plain C, for any processor. */
#include <endian.h>
#include <math.h>

enum { HAS_SIMD = false, SHUFFLE_SIZE = BLOCK_SIZE };

/* A vector whose lane i is `value`. */
#define EACH_LANE(Type, value)                                                                     \
    __extension__({                                                                                \
        Type lanes = {0};                                                                          \
        for (size_t i = 0; i < sizeof(lanes) / sizeof(lanes[0]); i++)                              \
            lanes[i] = (value);                                                                    \
        lanes;                                                                                     \
    })

/* Byte i is byte INDEX(i, ...) of a and then b. The compiler finds the instructions for it. */
#define EIGHT(INDEX, i, ...)                                                                       \
    INDEX((i), __VA_ARGS__), INDEX((i) + 1, __VA_ARGS__), INDEX((i) + 2, __VA_ARGS__),             \
        INDEX((i) + 3, __VA_ARGS__), INDEX((i) + 4, __VA_ARGS__), INDEX((i) + 5, __VA_ARGS__),     \
        INDEX((i) + 6, __VA_ARGS__), INDEX((i) + 7, __VA_ARGS__)
#define INDICES(INDEX, ...) EIGHT(INDEX, 0, __VA_ARGS__), EIGHT(INDEX, 8, __VA_ARGS__)
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector((VecU8)(a), (VecU8)(b), INDICES(__VA_ARGS__))
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle((VecU8)(a), (VecU8)(b), (VecU8){INDICES(__VA_ARGS__)})
#endif
#define FROM(i, start) ((start) + (i))
#define ZIPPED(i, start, size)                                                                     \
    ((start) + (i) / (size) / 2 * (size) + (i) % (size) + (i) / (size) % 2 * 16)
#define INTERLEAVE(a, b, start, size)                                                              \
    (Vector)((size) == 1   ? SHUFFLE(a, b, ZIPPED, start, 1)                                       \
             : (size) == 2 ? SHUFFLE(a, b, ZIPPED, start, 2)                                       \
             : (size) == 4 ? SHUFFLE(a, b, ZIPPED, start, 4)                                       \
                           : SHUFFLE(a, b, ZIPPED, start, 8))

#ifdef __SSE2__
#include "kernels/cpu/x86/sse2.h"
#else
HOST_DEVICE Vector min_u8(Vector a, Vector b)
{
    return b ^ ((a ^ b) & (Vector)((VecU8)a < (VecU8)b));
}

HOST_DEVICE Vector max_u8(Vector a, Vector b)
{
    return a ^ b ^ min_u8(a, b);
}

HOST_DEVICE VecI32 dot_pairs_i16(Vector a, Vector b)
{
    const VecI32 a_low = (VecI32)((VecU32)a << 16) >> 16, b_low = (VecI32)((VecU32)b << 16) >> 16;
    return (VecI32)((VecU32)(a_low * b_low) + (VecU32)(((VecI32)a >> 16) * ((VecI32)b >> 16)));
}
#endif

HOST_DEVICE Vector load_blocks(const void *from, ptrdiff_t step)
{
    (void)step;
    return vector_load(from);
}

HOST_DEVICE Vector gather_blocks(const uint8_t *const *starts, ptrdiff_t offset)
{
    return vector_load(*starts + offset);
}

HOST_DEVICE void store_blocks(void *to, ptrdiff_t step, Vector v)
{
    (void)step;
    vector_store(to, v);
}

HOST_DEVICE VecU16 load_u8_as_u16(const uint8_t *from)
{
    return EACH_LANE(VecU16, from[i]);
}

HOST_DEVICE VecU32 load_u16_as_u32(const uint16_t *from)
{
    return (VecU32){from[0], from[1], from[2], from[3]};
}

HOST_DEVICE void store_partial(void *to, Vector v, size_t size)
{
    memcpy(to, &v, size);
}

HOST_DEVICE void store_three_quarters(uint8_t *to, Vector v)
{
    memcpy(to, &v, 12);
}

HOST_DEVICE Vector min_u16(Vector a, Vector b)
{
    return b ^ ((a ^ b) & (Vector)((VecU16)a < (VecU16)b));
}

HOST_DEVICE Vector max_u16(Vector a, Vector b)
{
    return a ^ ((a ^ b) & (Vector)((VecU16)a < (VecU16)b));
}

HOST_DEVICE VecU8 subtract_saturated_u8(VecU8 a, VecU8 b)
{
    return a - (VecU8)min_u8((Vector)a, (Vector)b);
}

HOST_DEVICE VecU16 multiply_high_u16(VecU16 a, VecU16 b)
{
    return EACH_LANE(VecU16, (uint32_t)a[i] * b[i] >> 16);
}

HOST_DEVICE Vector multiply_rounded_i16(Vector a, Vector b)
{
    return (Vector)EACH_LANE(VecI16, (((VecI16)a)[i] * ((VecI16)b)[i] + (1 << 14)) >> 15);
}

HOST_DEVICE VecU16 add_pairs_u8(Vector a)
{
    return ((VecU16)a & UINT8_MAX) + ((VecU16)a >> 8);
}

HOST_DEVICE VecF32 multiply_add_f32(VecF32 a, float b, VecF32 c)
{
    return a * b + c;
}

HOST_DEVICE VecF64 multiply_add_f64(VecF64 a, double b, VecF64 c)
{
    return a * b + c;
}

HOST_DEVICE VecI32 round_to_i32(VecF32 a)
{
    return EACH_LANE(VecI32, lrintf(a[i]));
}

HOST_DEVICE Vector pack_i32_to_i16(VecI32 a, VecI32 b)
{
    return (Vector)EACH_LANE(VecI16, iclamp((i < 4 ? a : b)[i % 4], INT16_MIN, INT16_MAX));
}

HOST_DEVICE Vector pack_i32_to_u16(VecI32 a, VecI32 b)
{
    return (Vector)EACH_LANE(VecU16, iclamp((i < 4 ? a : b)[i % 4], 0, UINT16_MAX));
}

HOST_DEVICE Vector pack_i16_to_i8(Vector a, Vector b)
{
    return (Vector)EACH_LANE(VecU8, iclamp(((VecI16)(i < 8 ? a : b))[i % 8], INT8_MIN, INT8_MAX));
}

HOST_DEVICE Vector pack_i16_to_u8(Vector a, Vector b)
{
    return (Vector)EACH_LANE(VecU8, iclamp(((VecI16)(i < 8 ? a : b))[i % 8], 0, UINT8_MAX));
}

HOST_DEVICE Vector interleave_low(Vector a, Vector b, size_t lane_size)
{
    return INTERLEAVE(a, b, 0, lane_size);
}

HOST_DEVICE Vector interleave_high(Vector a, Vector b, size_t lane_size)
{
    return INTERLEAVE(a, b, 8, lane_size);
}

HOST_DEVICE Vector shuffle_blocks(Vector v, Vector order)
{
    const VecU8 places = (VecU8)order;
    return (Vector)EACH_LANE(VecU8, places[i] < BLOCK_SIZE ? ((VecU8)v)[places[i]] : 0);
}

HOST_DEVICE VecU32 permute_u32(VecU32 v, VecU32 order)
{
    return EACH_LANE(VecU32, v[order[i] % 4]);
}

HOST_DEVICE VecU8 shift_in_u8(VecU8 v, uint8_t first)
{
    return SHUFFLE((VecU8){0}, v, FROM, 15) | (VecU8){first};
}

HOST_DEVICE void shuffle_copy(uint8_t *to, const uint8_t *from, const uint8_t *order, size_t count)
{
    for (size_t i = 0; i < count; i++)
        to[i] = from[order[i]];
}

HOST_DEVICE void load_table(Vector parts[16], const uint8_t *table)
{
    memcpy(parts, table, 256);
}

HOST_DEVICE Vector look_up_u8(Vector v, const Vector parts[16])
{
    return (Vector)EACH_LANE(VecU8, ((const uint8_t *)parts)[((VecU8)v)[i]]);
}

/* A product gathers the bits of each half in its top byte. */
HOST_DEVICE uint64_t high_bits_u8(Vector v)
{
    uint64_t bits = 0;
    for (int i = 0; i < 2; i++)
        bits |= (le64toh((uint64_t)v[i]) & 0x8080808080808080) * 0x0002040810204081 >> 56 << 8 * i;
    return bits;
}

HOST_DEVICE uint64_t bits_above_i16(VecI16 v, int16_t limit)
{
    const Vector bits = (Vector)((v > limit) & (VecI16){1, 2, 4, 8, 16, 32, 64, 128});
    return (uint64_t)(bits[0] | bits[1]) * 0x0001000100010001 >> 48;
}

HOST_DEVICE bool any_bit_set(Vector v)
{
    return v[0] | v[1];
}

HOST_DEVICE Vector bits_to_u8(uint64_t bits)
{
    const VecU8 own = {1, 2, 4, 8, 16, 32, 64, 128, 1, 2, 4, 8, 16, 32, 64, 128};
    const Vector repeated = {(long long)((bits & 0xff) * 0x0101010101010101),
                             (long long)((bits >> 8 & 0xff) * 0x0101010101010101)};
    return (Vector)(((VecU8)repeated & own) == own);
}

HOST_DEVICE Vector count_below_u8(Vector counts, Vector a, Vector b)
{
    return (Vector)((VecU8)counts - (VecU8)((VecU8)a < (VecU8)b));
}

HOST_DEVICE Vector count_below_u16(Vector counts, Vector a, Vector b)
{
    return (Vector)((VecU16)counts - (VecU16)((VecU16)a < (VecU16)b));
}

HOST_DEVICE U8x16 shuffle_x16(U8x16 v, U8x16 order)
{
    return (U8x16)shuffle_blocks((Vector)v, (Vector)order);
}

HOST_DEVICE void add_difference_x16(U16x16 *sums, U8x16 plus, U8x16 minus)
{
    *sums += __builtin_convertvector(plus, U16x16) - __builtin_convertvector(minus, U16x16);
}

HOST_DEVICE int first_above_x16(const U16x16 *sorted, int limit)
{
    int lane = 0;
    for (int step = 8; step; step /= 2)
        lane += (*sorted)[lane + step - 1] <= limit ? step : 0;
    return lane;
}
