/* Colours as they lie in memory, with red or with blue first. */
#ifndef KERNELS_CUDA_ORDER_CUH
#define KERNELS_CUDA_ORDER_CUH

#include "kernels/cuda/device.cuh"
#include "kernels/pixel.h"

DEVICE void swap_if_bgr(int &first, int &last, bool bgr)
{
    const int red = bgr ? last : first;
    last = bgr ? first : last;
    first = red;
}

DEVICE int luma_in_order(int first, int green, int last, bool bgr)
{
    swap_if_bgr(first, last, bgr);
    return pixel_luma(first, green, last);
}

DEVICE void set_luma_in_order(int &first, int &green, int &last, bool bgr, int luma, int new_luma,
                              int max)
{
    swap_if_bgr(first, last, bgr);
    pixel_set_luma(&first, &green, &last, luma, new_luma, max);
    swap_if_bgr(first, last, bgr);
}

#endif
