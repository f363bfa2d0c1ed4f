/*
 * The vectors of the instruction set that is being built, and all that kernels may do with them.
 *
 * Arithmetic, logic, shifts and comparisons are C's operators on the types below. Whatever else
 * there is stands here, and each architecture defines it in a header of its own. portable.h does
 * so in plain C, so a kernel needs no #if.
 *
 * A lane is one element of a vector. A block is 16 bytes of it, and a vector is one or more blocks.
 * Shuffles, interleaves and packs treat each block alone, as that is what processors do quickly.
 */
#ifndef KERNELS_CPU_SIMD_H
#define KERNELS_CPU_SIMD_H

#include <string.h>

#include "kernels/cpu/isa.h"
#include "src/base/common.h"

#if defined(__AVX512VBMI__)
#define SIMD_HEADER "kernels/cpu/x86/avx512.h"
#define VECTOR_SIZE 64
#elif defined(__AVX2__)
#define SIMD_HEADER "kernels/cpu/x86/avx2.h"
#define VECTOR_SIZE 32
#else
#define SIMD_HEADER "kernels/cpu/portable.h"
#define VECTOR_SIZE 16
#endif

/*
 * That header also sets two constants:
 *   HAS_SIMD      False where the operations marked "slow" below are loops over lanes. A kernel
 *                 that leans on those then does better with its scalar code.
 *   SHUFFLE_SIZE  The most bytes that one instruction can choose from: a block or more.
 */
enum { BLOCK_SIZE = 16 };

/* A Vector is only bits. Casts between these types cost nothing. */
typedef long long Vector __attribute__((vector_size(VECTOR_SIZE), may_alias));
typedef uint8_t VecU8 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint16_t VecU16 __attribute__((vector_size(VECTOR_SIZE)));
typedef int16_t VecI16 __attribute__((vector_size(VECTOR_SIZE)));
typedef uint32_t VecU32 __attribute__((vector_size(VECTOR_SIZE)));
typedef int32_t VecI32 __attribute__((vector_size(VECTOR_SIZE)));
typedef float VecF32 __attribute__((vector_size(VECTOR_SIZE)));
typedef double VecF64 __attribute__((vector_size(VECTOR_SIZE)));

/* ---- Memory. No address need be aligned ---- */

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

/* Each block has its own place, `step` bytes after the last one's. */
HOST_DEVICE Vector load_blocks(const void *from, ptrdiff_t step);
HOST_DEVICE void store_blocks(void *to, ptrdiff_t step, Vector v);
/* Block i comes from starts[i] + offset. */
HOST_DEVICE Vector gather_blocks(const uint8_t *const *starts, ptrdiff_t offset);
/* Reads half a vector, and widens each number. */
HOST_DEVICE VecU16 load_u8_as_u16(const uint8_t *from);
HOST_DEVICE VecU32 load_u16_as_u32(const uint16_t *from);
/* Writes only `size` bytes, which are fewer than a vector's. */
HOST_DEVICE void store_partial(void *to, Vector v, size_t size);
/* Writes the first 12 bytes of each block, with no gaps. */
HOST_DEVICE void store_three_quarters(uint8_t *to, Vector v);

/* ---- Arithmetic ---- */

HOST_DEVICE Vector min_u8(Vector a, Vector b);
HOST_DEVICE Vector max_u8(Vector a, Vector b);
HOST_DEVICE Vector min_u16(Vector a, Vector b);
HOST_DEVICE Vector max_u16(Vector a, Vector b);
/* a - b, or 0 if b is greater. */
HOST_DEVICE VecU8 subtract_saturated_u8(VecU8 a, VecU8 b);
/* a * b >> 16. */
HOST_DEVICE VecU16 multiply_high_u16(VecU16 a, VecU16 b);
/* a * b >> 15, rounded half up. Slow. */
HOST_DEVICE Vector multiply_rounded_i16(Vector a, Vector b);
/* a[2i] * b[2i] + a[2i + 1] * b[2i + 1], in lanes of twice the size. */
HOST_DEVICE VecI32 dot_pairs_i16(Vector a, Vector b);
/* a[2i] + a[2i + 1], likewise. */
HOST_DEVICE VecU16 add_pairs_u8(Vector a);
/* a * b + c, which is rounded once if HAS_SIMD, and else twice. */
HOST_DEVICE VecF32 multiply_add_f32(VecF32 a, float b, VecF32 c);
HOST_DEVICE VecF64 multiply_add_f64(VecF64 a, double b, VecF64 c);
/* To the nearest, and ties to even. The result must fit. Slow. */
HOST_DEVICE VecI32 round_to_i32(VecF32 a);

/* ---- Moving lanes ---- */

/* Each block is that of `a` and then that of `b`, clamped to lanes of half the size. Slow. */
HOST_DEVICE Vector pack_i32_to_i16(VecI32 a, VecI32 b);
HOST_DEVICE Vector pack_i32_to_u16(VecI32 a, VecI32 b);
HOST_DEVICE Vector pack_i16_to_i8(Vector a, Vector b);
HOST_DEVICE Vector pack_i16_to_u8(Vector a, Vector b);
/* a, b, a, b... from the low or the high half of each block. Lanes have 1, 2, 4 or 8 bytes. */
HOST_DEVICE Vector interleave_low(Vector a, Vector b, size_t lane_size);
HOST_DEVICE Vector interleave_high(Vector a, Vector b, size_t lane_size);
/* v[order[i]] within each block. From 128 on an index gives 0, and from 16 to 127 any byte. Slow.
 */
HOST_DEVICE Vector shuffle_blocks(Vector v, Vector order);
/* v[order[i]] across the whole vector. An index that is too large gives any lane. Slow. */
HOST_DEVICE VecU32 permute_u32(VecU32 v, VecU32 order);
/* Moves each byte of the whole vector to the next lane, and puts `first` in the first. */
HOST_DEVICE VecU8 shift_in_u8(VecU8 v, uint8_t first);
/* to[i] = from[order[i]] for i < count. It may touch SHUFFLE_SIZE bytes of all three. */
HOST_DEVICE void shuffle_copy(uint8_t *to, const uint8_t *from, const uint8_t *order, size_t count);
/* table[v[i]], for a table of 256 bytes that load_table has put into `parts`. Slow. */
HOST_DEVICE void load_table(Vector parts[16], const uint8_t *table);
HOST_DEVICE Vector look_up_u8(Vector v, const Vector parts[16]);

/* ---- Comparisons. Bit i stands for lane i ---- */

HOST_DEVICE bool any_bit_set(Vector v);
/* The top bit of each byte. */
HOST_DEVICE uint64_t high_bits_u8(Vector v);
/* Set where v > limit. */
HOST_DEVICE uint64_t bits_above_i16(VecI16 v, int16_t limit);
/* 255 where a bit is set, and 0 elsewhere. */
HOST_DEVICE Vector bits_to_u8(uint64_t bits);
/* Adds 1 to `counts` where a < b. */
HOST_DEVICE Vector count_below_u8(Vector counts, Vector a, Vector b);
HOST_DEVICE Vector count_below_u16(Vector counts, Vector a, Vector b);

/* ---- Sixteen lanes, whatever the size of a vector ---- */

typedef uint8_t U8x16 __attribute__((vector_size(16)));
typedef uint16_t U16x16 __attribute__((vector_size(32)));

/* As shuffle_blocks. Slow. */
HOST_DEVICE U8x16 shuffle_x16(U8x16 v, U8x16 order);
/* *sums += plus - minus, in 16 bits. */
HOST_DEVICE void add_difference_x16(U16x16 *sums, U8x16 plus, U8x16 minus);
/* The first lane that is above `limit`. The lanes must ascend, and the last must be above it. */
HOST_DEVICE int first_above_x16(const U16x16 *sorted, int limit);

#include SIMD_HEADER

/* ---- Made of the above, and so the same everywhere ---- */

HOST_DEVICE Vector repeat_block(const void *block)
{
    return load_blocks(block, 0);
}

/* first, second, first, second... */
HOST_DEVICE Vector repeat_pair_i16(int first, int second)
{
    return interleave_low((Vector)((VecI16){0} + (int16_t)first),
                          (Vector)((VecI16){0} + (int16_t)second), sizeof(int16_t));
}

/* The bits of `a` where the mask is set, and of `b` elsewhere. */
HOST_DEVICE Vector vector_select(Vector mask, Vector a, Vector b)
{
    return b ^ ((a ^ b) & mask);
}

/* For a walk along a row. Images outgrow the near caches, and processors look too little ahead. */
HOST_DEVICE void prefetch(const void *place)
{
    enum { AHEAD = 4096 };
    __builtin_prefetch((const uint8_t *)place + AHEAD);
}

#endif
