/* Sums of numbers and of their squares, from which means and variances follow. */
#ifndef KERNELS_CPU_MOMENTS_H
#define KERNELS_CPU_MOMENTS_H

#include "kernels/cpu/isa.h"
#include "src/base/format.h"

/* They are exact for any image: it has fewer than 2^31 pixels. */
typedef struct ChannelSums {
    uint64_t levels[4], squares[4];
} ChannelSums;

typedef struct LaplacianSums {
    double values, squares;
} LaplacianSums;

typedef struct MomentKernels {
    void (*add_levels)(ChannelSums *sums, const void *row, size_t width, imgpipe_format format);
    /* Of the middle one of three gray rows, each of which has a pixel more at either end. */
    void (*add_laplacian)(LaplacianSums *sums, const uint8_t *const rows[3], size_t width,
                          imgpipe_format format);
} MomentKernels;

extern const MomentKernels moment_kernels_portable, moment_kernels_avx2, moment_kernels_avx512;

#endif
