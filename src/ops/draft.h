/* --draft: how much smaller an input may be decoded, for a chain that begins by shrinking it. */
#ifndef OPS_DRAFT_H
#define OPS_DRAFT_H

#include "src/ops/pipeline.h"

/* The largest size that the input is shrunk to; its own, if some output needs all its pixels. */
imgpipe_shape pipeline_need(const imgpipe_pipeline *pipeline, imgpipe_shape input, uint64_t seed);

#endif
