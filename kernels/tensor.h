/* An 8-bit result as one element of a training batch: three channels of normalised numbers. */
#ifndef KERNELS_TENSOR_H
#define KERNELS_TENSOR_H

#include <string.h>

#include "src/base/format.h"

typedef enum TensorType {
    TENSOR_FLOAT32,
    TENSOR_FLOAT16,
    TENSOR_BFLOAT16,
    TENSOR_UINT8
} TensorType;

/* An element is packed, and is red, green and blue. TENSOR_UINT8 holds the levels themselves. */
typedef struct Tensor {
    TensorType type;
    bool is_planar; /* NCHW, and else NHWC */
    float mean[3], std[3];
} Tensor;

/* The bits of the number for each channel and level. */
typedef uint32_t TensorTable[3][256];

HOST_DEVICE size_t tensor_number_size(const Tensor *tensor)
{
    return tensor->type == TENSOR_FLOAT32 ? 4 : tensor->type == TENSOR_UINT8 ? 1 : 2;
}

/* To the nearest, and ties to even. */
HOST_DEVICE uint32_t shift_rounded(uint32_t bits, int shift)
{
    return (bits + (1U << (shift - 1)) - 1 + (bits >> shift & 1)) >> shift;
}

/* From the bits of a float that is not NaN. */
HOST_DEVICE uint32_t float16_bits(uint32_t bits)
{
    enum { FRACTION = 23, DROPPED = FRACTION - 10, REBIAS = 127 - 15, INFINITE = 0x7c00 };
    const uint32_t sign = bits >> 16 & 0x8000, size = bits & INT32_MAX, one = 1U << FRACTION;
    const int exponent = (int)(size >> FRACTION) - REBIAS;
    if (exponent < 1)
        return sign | shift_rounded(size % one + one, imin(DROPPED + 1 - exponent, 31));
    return sign | (uint32_t)imin((int)shift_rounded(size - REBIAS * one, DROPPED), INFINITE);
}

HOST_DEVICE uint32_t tensor_bits(const Tensor *tensor, int rgb, int level)
{
    const float number = ((float)level / 255 - tensor->mean[rgb]) / tensor->std[rgb];
    uint32_t bits;
    memcpy(&bits, &number, sizeof(bits));
    return tensor->type == TENSOR_FLOAT32    ? bits
           : tensor->type == TENSOR_FLOAT16  ? float16_bits(bits)
           : tensor->type == TENSOR_BFLOAT16 ? shift_rounded(bits, 16)
                                             : (uint32_t)level;
}

/* Counts numbers from the element's first. */
HOST_DEVICE size_t tensor_index(const Tensor *tensor, imgpipe_shape shape, int x, int y, int rgb)
{
    const size_t pixel = (size_t)y * shape.width + x;
    return tensor->is_planar ? (size_t)rgb * shape.height * shape.width + pixel : 3 * pixel + rgb;
}

HOST_DEVICE void tensor_set(void *element, size_t index, size_t number_size, uint32_t bits)
{
    if (number_size == 4)
        ((uint32_t *)element)[index] = bits;
    else if (number_size == 2)
        ((uint16_t *)element)[index] = (uint16_t)bits;
    else
        ((uint8_t *)element)[index] = (uint8_t)bits;
}

#endif
