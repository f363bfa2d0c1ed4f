/*
 * libjpeg's accurate integer DCT, both ways: Loeffler, Ligtenberg and Moschytz's factorisation,
 * with constants of 13 bits, and 2 extra bits kept between the two passes.
 */
#ifndef KERNELS_JPEG_DCT_H
#define KERNELS_JPEG_DCT_H

#include "kernels/jpeg/frame.h"

enum { DCT_CONSTANT_BITS = 13, DCT_EXTRA_BITS = 2 };

/* Unsigned, since a partial sum may wrap even where the result fits. */
typedef uint32_t Wrapping;

HOST_DEVICE int dct_round(Wrapping x, int bits)
{
    return (int)(x + (1U << (bits - 1))) >> bits;
}

/* The rotation that ties frequencies 2 and 6 to the even half. It is its own transpose. */
HOST_DEVICE void dct_rotate_even(Wrapping *a, Wrapping *b)
{
    const Wrapping shared = (*a + *b) * 4433;
    *a = shared + *a * 6270;
    *b = shared - *b * 15137;
}

/* The same for frequencies 1, 3, 5 and 7 and the odd half. */
HOST_DEVICE void dct_rotate_odd(Wrapping x[4])
{
    const Wrapping shared = (x[0] + x[1] + x[2] + x[3]) * 9633;
    const Wrapping outer = (x[0] + x[3]) * 7373, inner = (x[1] + x[2]) * 20995;
    const Wrapping evens = shared - (x[0] + x[2]) * 3196, odds = shared - (x[1] + x[3]) * 16069;
    x[0] = x[0] * 12299 - outer + evens;
    x[1] = x[1] * 25172 - inner + odds;
    x[2] = x[2] * 16819 - inner + evens;
    x[3] = x[3] * 2446 - outer + odds;
}

HOST_DEVICE void idct_line(int *x, ptrdiff_t step, int shift)
{
    Wrapping two = (Wrapping)x[2 * step], six = (Wrapping)x[6 * step], odd[4];
    UNROLL
    for (int i = 0; i < 4; i++)
        odd[i] = (Wrapping)x[(2 * i + 1) * step];
    dct_rotate_even(&two, &six);
    dct_rotate_odd(odd);
    const Wrapping sum = (Wrapping)(x[0] + x[4 * step]) << DCT_CONSTANT_BITS;
    const Wrapping difference = (Wrapping)(x[0] - x[4 * step]) << DCT_CONSTANT_BITS;
    const Wrapping even[4] = {sum + two, difference + six, difference - six, sum - two};
    UNROLL
    for (int i = 0; i < 4; i++) {
        x[i * step] = dct_round(even[i] + odd[i], shift);
        x[(7 - i) * step] = dct_round(even[i] - odd[i], shift);
    }
}

/* libjpeg's shorter transforms, which give each 2 or 4 samples' mean. */
HOST_DEVICE void idct_line_to_4(int *x, ptrdiff_t step, int shift)
{
    const Wrapping one = (Wrapping)x[step], three = (Wrapping)x[3 * step];
    const Wrapping five = (Wrapping)x[5 * step], seven = (Wrapping)x[7 * step];
    const Wrapping mean = (Wrapping)x[0] << (DCT_CONSTANT_BITS + 1);
    const Wrapping even = (Wrapping)x[2 * step] * 15137 - (Wrapping)x[6 * step] * 6270;
    const Wrapping outer = one * 20995 + three * 7373 - five * 4926 - seven * 4176;
    const Wrapping inner = one * 8697 - three * 17799 + five * 11893 - seven * 1730;
    x[0] = dct_round(mean + even + outer, shift + 1);
    x[step] = dct_round(mean - even + inner, shift + 1);
    x[2 * step] = dct_round(mean - even - inner, shift + 1);
    x[3 * step] = dct_round(mean + even - outer, shift + 1);
}

HOST_DEVICE void idct_line_to_2(int *x, ptrdiff_t step, int shift)
{
    const Wrapping mean = (Wrapping)x[0] << (DCT_CONSTANT_BITS + 2);
    const Wrapping odd = (Wrapping)x[step] * 29692 - (Wrapping)x[3 * step] * 10426 +
                         (Wrapping)x[5 * step] * 6967 - (Wrapping)x[7 * step] * 5906;
    x[0] = dct_round(mean + odd, shift + 2);
    x[step] = dct_round(mean - odd, shift + 2);
}

HOST_DEVICE void idct_line_to(int side, int *x, ptrdiff_t step, int shift)
{
    if (side == BLOCK_SIDE)
        idct_line(x, step, shift);
    else if (side == 4)
        idct_line_to_4(x, step, shift);
    else if (side == 2)
        idct_line_to_2(x, step, shift);
    else
        x[0] = dct_round((Wrapping)x[0] << DCT_CONSTANT_BITS, shift);
}

/*
 * Turns dequantised coefficients into `side` by `side` samples at the block's top left, which are
 * yet to be clamped. Returns false if a number lies so far out of range that libjpeg's C wraps
 * around where its SIMD code saturates.
 */
HOST_DEVICE bool idct_block(int block[BLOCK_AREA], int side)
{
    uint32_t halfway = 0, reach = 0;
    block[0] += 128 * BLOCK_SIDE;
    UNROLL
    for (int column = 0; column < BLOCK_SIDE; column++)
        idct_line_to(side, block + column, BLOCK_SIDE, DCT_CONSTANT_BITS - DCT_EXTRA_BITS);
    UNROLL
    for (int row = 0; row < side * BLOCK_SIDE; row += BLOCK_SIDE) {
        UNROLL /* only the full transform's samples bound these */
            for (int i = row; i < row + BLOCK_SIDE && side < BLOCK_SIDE; i++) halfway |=
            (uint32_t)(block[i] + (1 << 14));
        idct_line_to(side, block + row, 1, DCT_CONSTANT_BITS + DCT_EXTRA_BITS + 3);
        UNROLL
        for (int i = row; i < row + side; i++)
            reach |= (uint32_t)(block[i] + 512 - 128);
    }
    return halfway < 1 << 15 && reach < 1024;
}

HOST_DEVICE void fdct_line(int *x, ptrdiff_t step, int shift)
{
    Wrapping even[4], odd[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        even[i] = (Wrapping)(x[i * step] + x[(7 - i) * step]);
        odd[i] = (Wrapping)(x[i * step] - x[(7 - i) * step]);
    }
    const Wrapping outer = even[0] + even[3], inner = even[1] + even[2];
    Wrapping two = even[0] - even[3], six = even[1] - even[2];
    dct_rotate_even(&two, &six);
    dct_rotate_odd(odd);
    x[0] = dct_round((outer + inner) << DCT_CONSTANT_BITS, shift);
    x[2 * step] = dct_round(two, shift);
    x[4 * step] = dct_round((outer - inner) << DCT_CONSTANT_BITS, shift);
    x[6 * step] = dct_round(six, shift);
    UNROLL
    for (int i = 0; i < 4; i++)
        x[(2 * i + 1) * step] = dct_round(odd[i], shift);
}

/* Turns samples less 128 into eight times their coefficients. */
HOST_DEVICE void fdct_block(int block[BLOCK_AREA])
{
    UNROLL
    for (int row = 0; row < BLOCK_AREA; row += BLOCK_SIDE)
        fdct_line(block + row, 1, DCT_CONSTANT_BITS - DCT_EXTRA_BITS);
    UNROLL
    for (int column = 0; column < BLOCK_SIDE; column++)
        fdct_line(block + column, BLOCK_SIDE, DCT_CONSTANT_BITS + DCT_EXTRA_BITS);
}

/* Divides by eight times a step, rounding halves away from 0. Exact for 16-bit dividends. */
typedef struct Quantiser {
    uint32_t half, reciprocal;
} Quantiser;

HOST_DEVICE Quantiser quantiser_make(uint32_t step)
{
    const Quantiser quantiser = {4 * step, UINT32_MAX / (8 * step) + 1};
    return quantiser;
}

HOST_DEVICE int quantise(int x, Quantiser by)
{
    const uint32_t dividend = (uint32_t)(x < 0 ? -x : x) + by.half;
    const int quotient = (int)((uint64_t)dividend * by.reciprocal >> 32);
    return x < 0 ? -quotient : quotient;
}

#endif
