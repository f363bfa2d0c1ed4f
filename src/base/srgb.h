/* sRGB's curve, for values from 0 to 1. */
#ifndef BASE_SRGB_H
#define BASE_SRGB_H

#include <math.h>

static inline double srgb_to_linear(double x)
{
    return x <= 0.04045 ? x / 12.92 : pow((x + 0.055) / 1.055, 2.4);
}

static inline double srgb_of_linear(double x)
{
    return x <= 0.0031308 ? x * 12.92 : 1.055 * pow(x, 1 / 2.4) - 0.055;
}

#endif
