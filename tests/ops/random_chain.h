/* Chains drawn from the op table. */
#ifndef TESTS_OPS_RANDOM_CHAIN_H
#define TESTS_OPS_RANDOM_CHAIN_H

#include "tests/harness/harness.h"

static inline bool one_in(Rng *rng, int n)
{
    return rng_int(rng, 1, n) == 1;
}

/* It parses, but may suit no image. `depth` counts the chains around it, and shortens it. */
const char *draw_chain(Rng *rng, int depth);

#endif
