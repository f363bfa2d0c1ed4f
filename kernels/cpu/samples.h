/* Vectors of samples at either depth. `is_16bit` is a constant wherever these are inlined. */
#ifndef KERNELS_CPU_SAMPLES_H
#define KERNELS_CPU_SAMPLES_H

#include "kernels/cpu/simd.h"
#include "src/base/format.h"

/* Calls kernel(arguments, is_16bit) with a constant. */
#define FOR_SAMPLE_SIZE(format, kernel, ...)                                                       \
    (format_is_16bit(format) ? kernel(__VA_ARGS__, true) : kernel(__VA_ARGS__, false))

HOST_DEVICE Vector samples_repeat(int level, bool is_16bit)
{
    return (Vector)((VecU16){0} + (uint16_t)(is_16bit ? level : level * 0x101));
}

/* All ones where a < b. */
HOST_DEVICE Vector samples_below(Vector a, Vector b, bool is_16bit)
{
    return is_16bit ? (Vector)((VecU16)a < (VecU16)b) : (Vector)((VecU8)a < (VecU8)b);
}

HOST_DEVICE Vector samples_subtract(Vector a, Vector b, bool is_16bit)
{
    return is_16bit ? (Vector)((VecU16)a - (VecU16)b) : (Vector)((VecU8)a - (VecU8)b);
}

HOST_DEVICE Vector samples_min(Vector a, Vector b, bool is_16bit)
{
    return is_16bit ? min_u16(a, b) : min_u8(a, b);
}

HOST_DEVICE Vector samples_max(Vector a, Vector b, bool is_16bit)
{
    return is_16bit ? max_u16(a, b) : max_u8(a, b);
}

HOST_DEVICE Vector samples_extreme(Vector a, Vector b, bool is_max, bool is_16bit)
{
    return is_max ? samples_max(a, b, is_16bit) : samples_min(a, b, is_16bit);
}

/* Stores at `at` in a row of `size` bytes, as much as fits. */
HOST_DEVICE void store_within(uint8_t *row, size_t at, size_t size, Vector vector)
{
    if (__builtin_expect(at + VECTOR_SIZE <= size, true))
        vector_store(row + at, vector);
    else if (at < size)
        store_partial(row + at, vector, size - at);
}

/* Items of 3 and 6 bytes are spread to slots of 4 and 8 while they are in a vector. */
HOST_DEVICE size_t slot_size(size_t size)
{
    return size % 3 ? size : size / 3 * 4;
}

HOST_DEVICE void store_slots(uint8_t *to, Vector slots, size_t size)
{
    static const int8_t orders[2][BLOCK_SIZE] = {{0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14},
                                                 {0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13}};
    if (size % 3)
        vector_store(to, slots);
    else
        store_three_quarters(to, shuffle_blocks(slots, repeat_block(orders[size / 6])));
}

/* Set in the bytes of alpha. A pixel with alpha has 2, 4 or 8 bytes, so the pattern repeats. */
HOST_DEVICE Vector alpha_mask(imgpipe_format format)
{
    const uint8_t size = (uint8_t)format_pixel_size(format);
    const uint8_t last = size - 1, first = size - format_sample_size(format);
    VecU8 places;
    for (int i = 0; i < VECTOR_SIZE; i++)
        places[i] = (uint8_t)i;
    return (Vector)((places & last) >= first);
}

#endif
