/* A parsed chain: its ops in the order in which they run, operands before the ops that take them.
 */
#ifndef OPS_PIPELINE_H
#define OPS_PIPELINE_H

#include "src/base/image.h"
#include "src/ops/plugin.h"

enum {
    PIPELINE_MAX_OPS = 256,
    PIPELINE_MAX_NODES = PIPELINE_MAX_OPS + 1,
    PIPELINE_MAX_OUTPUTS = 16
};

struct imgpipe_pipeline {
    Op *ops;
    int count;
    int output_count;
    int outputs[PIPELINE_MAX_OUTPUTS]; /* nodes */
    Buffer texts[PIPELINE_MAX_OUTPUTS];
    bool borrows_ops, takes_labels;
    /* Made on first use, since a 16-bit table takes a millisecond to fill. */
    _Atomic(Plan *) plans[FORMAT_LIMIT][PLAN_STYLES];
};

typedef struct ParseOptions {
    const Plugins *plugins; /* or NULL */
    bool gray_to_bgr;
    /* Reads an operand's file into a new image. */
    imgpipe_status (*read)(const void *user, const char *path, imgpipe_image **image);
    const void *user;
} ParseOptions;

imgpipe_status pipeline_parse(const ParseOptions *options, const char *chain,
                              imgpipe_pipeline **pipeline);
void pipeline_free(imgpipe_pipeline *pipeline);

/* A pipeline with an output for each branch, which goes on from the trunk. All must outlive it. */
imgpipe_status pipeline_fork(const imgpipe_pipeline *trunk, const imgpipe_pipeline *const *branches,
                             int count, imgpipe_pipeline **pipeline);

/* For the parser. These two take over what the op holds, and leave it empty, unless they fail. */
imgpipe_status pipeline_add(imgpipe_pipeline *pipeline, Op *op, int *node);
imgpipe_status pipeline_adopt(imgpipe_pipeline *pipeline, Op *written, int last_part);
imgpipe_status pipeline_check(const imgpipe_pipeline *pipeline);
void op_release(Op *op);

static inline const Op *pipeline_op(const imgpipe_pipeline *pipeline, int node)
{
    return &pipeline->ops[node - 1];
}

/*
 * One spelling for all the ways to write an output's chain: "thresh:127:binary" for " Threshold ".
 * Journals hold its hash, so a released chain keeps its spelling. Files stand as fingerprints.
 */
const char *pipeline_text(const imgpipe_pipeline *pipeline, int output);

/* What holds for a node whatever the image's size. */
typedef struct NodeTraits {
    imgpipe_format format;
    bool is_mask; /* every sample is sure to be 0 or 255 */
    bool swaps_axes;
    bool draws;       /* it depends on the seed */
    bool varies_size; /* with a draw or with the pixels */
    bool is_srgb;     /* the input's profile has been applied */
} NodeTraits;

/* Fills an array for all the nodes. `from_mask` says that the input is a mask. */
void pipeline_traits(const imgpipe_pipeline *pipeline, imgpipe_format input, bool from_mask,
                     NodeTraits *nodes);
NodeTraits pipeline_output_traits(const imgpipe_pipeline *pipeline, int output,
                                  imgpipe_format input, bool from_mask);

/* False if a plugin's op would take the images to the host and back. */
bool pipeline_stays_on_gpu(const imgpipe_pipeline *pipeline);

/* Any thread may ask. The plan lives as long as the pipeline. */
imgpipe_status pipeline_plan(const imgpipe_pipeline *pipeline, imgpipe_format input, unsigned style,
                             const Plan **plan);

#endif
