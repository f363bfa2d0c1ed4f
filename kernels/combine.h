/* Arithmetic on the colours of two images of one shape. Alpha is the first image's. */
#ifndef KERNELS_COMBINE_H
#define KERNELS_COMBINE_H

#include "src/base/common.h"

typedef enum Combine { COMBINE_SUBTRACT, COMBINE_SUBTRACT_FROM, COMBINE_ABSDIFF } Combine;

HOST_DEVICE int combine_level(Combine combine, int own, int other)
{
    return (combine != COMBINE_SUBTRACT_FROM ? imax(own - other, 0) : 0) |
           (combine != COMBINE_SUBTRACT ? imax(other - own, 0) : 0);
}

#endif
