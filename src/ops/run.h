/* Runs a pipeline on an executor: binds its plans to each image, a phase at a time. */
#ifndef OPS_RUN_H
#define OPS_RUN_H

#include "src/ops/resolve.h"
#include "src/plan/executor.h"

typedef struct Run {
    const imgpipe_pipeline *pipeline;
    const imgpipe_view *inputs;  /* already checked */
    const imgpipe_view *outputs; /* all the first image's, then the next's; NULL to ask `place` */
    size_t count;
    bool fuse;
    void *stream;
    /* The rest is optional. */
    const uint64_t *seeds; /* for each image, from draw_seed */
    uint64_t max_pixels;
    const imgpipe_shape *full_shapes; /* for each image, before --draft reduced it */
    const ProfileTables *profiles;    /* for each image */
    /*
     * For a pipeline with one output, of 8 bits without alpha. Each output's `data` is then an
     * element, in the memory that the executor runs in, and only its width and height count.
     */
    const Tensor *tensor;
    Trace *traces; /* for each image's first output */
    /* Gives memory for an output, as soon as its shape is known. */
    imgpipe_status (*place)(void *user, size_t image, int output, imgpipe_shape shape,
                            imgpipe_view *view);
    void *user;
} Run;

/* Everything that computes pixels comes through here. One image's failure is the whole run's. */
imgpipe_status pipeline_run(Executor *executor, const Run *run);

/* For the reference. */
Resolver run_resolver(const Run *run, size_t image, Node *nodes);
imgpipe_status run_output(const Run *run, size_t image, int output, imgpipe_shape shape,
                          imgpipe_view *view);

#endif
