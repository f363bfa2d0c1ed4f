/* A parsed chain. */
#ifndef OPS_PIPELINE_H
#define OPS_PIPELINE_H

#include "src/core/buffer.h"
#include "src/ops/op.h"

enum { PIPELINE_MAX_OPS = 256 };

typedef struct PlanCache PlanCache;

struct imgpipe_pipeline {
    Buffer text;
    PlanCache *plans;
    int count;
    Op ops[];
};

/* One spelling for all the ways to write a chain: "thresh:127:binary" for " Threshold ". */
const char *pipeline_text(const imgpipe_pipeline *pipeline);

/* Whether every output sample is sure to be 0 or 255. `from_mask` says so of the input. */
bool pipeline_makes_mask(const imgpipe_pipeline *pipeline, imgpipe_format input, bool from_mask);
bool op_leaves_mask(const Op *op, imgpipe_format format, bool from_mask);

bool pipeline_swaps_axes(const imgpipe_pipeline *pipeline);

/* False if a plugin's op would take the images to the host and back. */
bool pipeline_stays_on_gpu(const imgpipe_pipeline *pipeline);

/* Fails if any op's result would have more pixels than the limit. */
imgpipe_status pipeline_check_pixels(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                     uint64_t limit);

#endif
