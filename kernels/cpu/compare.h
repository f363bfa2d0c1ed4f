/* The loops of a comparison. All formats become one kind of stretch, so each loop stands once. */
#ifndef KERNELS_CPU_COMPARE_H
#define KERNELS_CPU_COMPARE_H

#include "src/base/format.h"

enum { STRETCH_PIXELS = 256, SSIM_SIDE = 7 };
enum { PLANE_RED, PLANE_GREEN, PLANE_BLUE, PLANE_ALPHA, PLANE_COUNT };

/* Samples have 16 bits here, so a level of 8 bits is this many steps. */
enum { LEVEL_STEPS = 257 };

typedef uint16_t Plane[STRETCH_PIXELS];

/* The same part of a row from both images. */
typedef struct Stretch {
    _Alignas(64) Plane expected[PLANE_COUNT];
    Plane actual[PLANE_COUNT];
    Plane errors; /* each pixel's largest */
    int count;
    int largest;
} Stretch;

typedef struct CompareKernels {
    /* Gray goes to all three colours, and a missing alpha is opaque. */
    void (*load)(Plane *planes, const void *pixels, int count, imgpipe_format format);
    /* Blackens the pixels that are transparent on both sides. */
    void (*hide)(Stretch *stretch);
    /* Sets the errors and the largest of them. */
    void (*subtract)(Stretch *stretch);
    int (*count_above)(const Stretch *stretch, int tolerance);
    uint64_t (*sum_squares)(const Stretch *stretch, int plane);
    /* Adds 1 - SSIM of each window in SSIM_SIDE stretches, in any order, to its first column's sum.
     */
    void (*add_ssim_losses)(double *sums, const Stretch *rows, int plane);
} CompareKernels;

extern const CompareKernels compare_kernels_portable, compare_kernels_avx2, compare_kernels_avx512;

#endif
