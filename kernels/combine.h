/* Arithmetic on the colours of two images of one shape. Alpha is the first image's. */
#ifndef KERNELS_COMBINE_H
#define KERNELS_COMBINE_H

#include "kernels/pixel.h"

typedef enum CombineKind {
    COMBINE_SUBTRACT,
    COMBINE_SUBTRACT_FROM,
    COMBINE_ABSDIFF,
    COMBINE_ADD,
    COMBINE_MIN,
    COMBINE_MAX,
    COMBINE_MULTIPLY,
    COMBINE_DIVIDE,
    COMBINE_BLEND
} CombineKind;

typedef struct Combine {
    CombineKind kind;
    float own_weight, other_weight; /* of a blend. They add up to 1 */
} Combine;

HOST_DEVICE int combine_level(Combine combine, int own, int other, int max)
{
    switch (combine.kind) {
    case COMBINE_SUBTRACT:
        return imax(own - other, 0);
    case COMBINE_SUBTRACT_FROM:
        return imax(other - own, 0);
    case COMBINE_ABSDIFF:
        return imax(own - other, other - own);
    case COMBINE_ADD:
        return imin(own + other, max);
    case COMBINE_MIN:
        return imin(own, other);
    case COMBINE_MAX:
        return imax(own, other);
    case COMBINE_MULTIPLY: /* at 8 bits, OpenCV's floats come to the exact answer */
        return max == 255 ? pixel_premultiply(own, other, max)
                          : nearest_int(1.0F / 65535 * (float)own * (float)other);
    case COMBINE_DIVIDE: /* the minimum saturates it, and gives 0 where the divisor is 0 */
        return nearest_int((float)imin(own, other) * (float)max / (float)imax(other, 1));
    default:
        return nearest_int(
            fmaf((float)own, combine.own_weight, (float)other * combine.other_weight));
    }
}

#endif
