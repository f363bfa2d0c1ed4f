/* What the tests of histograms and matrices share. */
#ifndef TESTS_HARNESS_NUMBERS_H
#define TESTS_HARNESS_NUMBERS_H

#include "tests/harness/harness.h"

/* A context that computes on the backend, released when the test ends. */
imgpipe_context *context_on(Backend backend, int threads);

/* Any alignment, gap and direction, in any memory that the backend reaches. */
Placement any_placement(Backend backend, imgpipe_format format, Rng *rng);

#endif
