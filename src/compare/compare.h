/* The one comparison of pixels. */
#ifndef COMPARE_COMPARE_H
#define COMPARE_COMPARE_H

#include "kernels/cpu/compare.h"
#include "src/base/image.h"
#include "src/base/warnings.h"
#include "src/compare/leniency.h"

/* Two host views, and the rules that they are compared by. */
typedef struct Comparison {
    const imgpipe_view *expected, *actual;
    /* NULL for the strictest rules, in which the format and colour under alpha 0 count too. */
    const Leniency *leniency;
    const CompareKernels *kernels;
} Comparison;

/* Errors are on the scale of 16 bits. */
typedef struct Difference {
    size_t pixels; /* whose error is above the tolerance */
    Box box;       /* around those */
    int first_x;   /* in the box's top row */
    Box touched;   /* around the pixels with any error */
    int largest;
    double squares[PLANE_COUNT];
} Difference;

Comparison comparison_of(const imgpipe_view *expected, const imgpipe_view *actual,
                         const Leniency *leniency);

/*
 * Fails with IMGPIPE_ERROR_MISMATCH if the rules are broken; the message says how many pixels
 * differ, and locates the first. The difference is empty if the shapes don't go together.
 */
imgpipe_status compare(const Comparison *comparison, Difference *found);

/* Warns if the leniency would let any two images of this size pass. */
void comparison_doubt(const Comparison *comparison, Warnings *warnings);

/* Compares by the strictest rules. RGB and BGR are compared colour by colour. */
imgpipe_status compare_views(const imgpipe_view *expected, const imgpipe_view *actual);

/* Loads and subtracts pixels that both views have. Where the rules don't look, they are equal. */
void comparison_load(const Comparison *comparison, int x, int y, int count, Stretch *stretch);

static inline int comparison_tolerance(const Comparison *comparison)
{
    return comparison->leniency ? comparison->leniency->tolerance : 0;
}

static inline bool comparison_has_one_size(const Comparison *comparison)
{
    const imgpipe_shape a = comparison->expected->shape, b = comparison->actual->shape;
    return a.width == b.width && a.height == b.height;
}

/* The part of `box` that lies in `frame`. Its width is 0 if there is none. */
Box box_within(Box box, Box frame);

#endif
