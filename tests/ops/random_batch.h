/* A random chain on awkward images, with the reference's results to hold any executor to. */
#ifndef TESTS_OPS_RANDOM_BATCH_H
#define TESTS_OPS_RANDOM_BATCH_H

#include "tests/harness/harness.h"

enum { MAX_BATCH = 5, MAX_VARIANTS = 3 };

/* A trunk, and the variants that go on from it. */
typedef struct Chains {
    const imgpipe_pipeline *pipeline;
    const char *texts[MAX_VARIANTS]; /* each from the input on */
} Chains;

typedef struct RandomBatch {
    Chains chains;
    int count;
    imgpipe_view sources[MAX_BATCH];
    uint64_t seeds[MAX_BATCH];
    Rng layout; /* for where an executor's images lie */

    /* From the reference. */
    imgpipe_view expected[MAX_BATCH][MAX_VARIANTS];
    Trace traces[MAX_BATCH];
    const imgpipe_pipeline *resolved; /* the first image's first chain */
    bool is_varied;                   /* some result has more than one colour */
    imgpipe_status refusal;           /* if what was measured suits no later op, */
    int refused_image;                /* in this image, */
    const imgpipe_pipeline *refused;  /* and this variant */
} RandomBatch;

/* `most_cost` is roughly how many samples the reference may read for an image. */
RandomBatch *random_batch_draw(Rng *rng, double most_cost);

void random_batch_run_reference(RandomBatch *batch);

/* The executor must give the reference's pixels and resolved chains, or refuse as that did. */
void random_batch_check(const RandomBatch *batch, Executor *executor);

#endif
