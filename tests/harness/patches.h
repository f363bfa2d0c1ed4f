#ifndef TESTS_HARNESS_PATCHES_H
#define TESTS_HARNESS_PATCHES_H

#include "tests/harness/harness.h"

/* Stretches of noise, ramps and flat levels, of all lengths: work for every part of an encoder. */
imgpipe_view view_patches(imgpipe_shape shape, bool is_mask, Rng *rng);

#endif
