/* The loops of a comparison. All formats become one kind of segment, so each loop stands once. */
#ifndef KERNELS_CPU_COMPARE_H
#define KERNELS_CPU_COMPARE_H

#include "kernels/format.h"

enum { SEGMENT_PIXELS = 256, SSIM_SIDE = 7 };
enum { PLANE_RED, PLANE_GREEN, PLANE_BLUE, PLANE_ALPHA, PLANE_COUNT };

/* Samples have 16 bits here, so a level of 8 bits is this many steps. */
enum { LEVEL_STEPS = 257 };

typedef uint16_t Plane[SEGMENT_PIXELS];

/* The same piece of a row from both images. */
typedef struct Segment {
    _Alignas(64) Plane expected[PLANE_COUNT];
    Plane actual[PLANE_COUNT];
    Plane errors; /* each pixel's largest */
    int count;
    int largest;
} Segment;

typedef struct CompareKernels {
    /* Gray goes to all three colours, and a missing alpha is opaque. */
    void (*load)(Plane *planes, const void *pixels, int count, imgpipe_format format);
    /* Blackens the pixels that are transparent on both sides. */
    void (*hide)(Segment *segment);
    /* Sets the errors and the largest of them. */
    void (*subtract)(Segment *segment);
    int (*count_above)(const Segment *segment, int tolerance);
    uint64_t (*sum_squares)(const Segment *segment, int plane);
    /* Adds 1 - SSIM of each window in SSIM_SIDE segments, in any order, to its first column's sum.
     */
    void (*add_ssim_losses)(double *sums, const Segment *rows, int plane);
} CompareKernels;

extern const CompareKernels compare_kernels_portable, compare_kernels_avx2, compare_kernels_avx512;

#endif
