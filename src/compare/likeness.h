/* PSNR and SSIM, as scikit-image computes them by default. */
#ifndef COMPARE_LIKENESS_H
#define COMPARE_LIKENESS_H

#include "src/compare/compare.h"

typedef struct Likeness {
    double psnr; /* infinite for equal pictures */
    double ssim; /* NaN for unequal ones that are smaller than the window */
} Likeness;

/* For views of one size. The channels are red, green and blue, and alpha unless all is opaque. */
Likeness likeness_of(const Comparison *comparison, const Difference *found);

#endif
