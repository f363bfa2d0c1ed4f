/* What a pipeline's ops come to for one image. Ops that measure or draw become ops that do neither.
 */
#ifndef OPS_RESOLVE_H
#define OPS_RESOLVE_H

#include "src/ops/pipeline.h"
#include "src/plan/regions.h"

/* What takes an input's colours to sRGB, in 8 and in 16 bits. NULL leaves them as they are. */
typedef struct ProfileTables {
    const IccTables *of[2];
} ProfileTables;

typedef struct Resolver {
    const imgpipe_pipeline *pipeline;
    Node *nodes; /* zeroed, but for the input's shape and any findings */
    uint64_t seed;
    uint64_t max_pixels; /* of any node; 0 for no limit */
    /* If not NULL, the input was decoded smaller than this, which ops take for its size. */
    const imgpipe_shape *full;
    const ProfileTables *profile; /* or NULL */
} Resolver;

/* Readies a Resolver's nodes, and touches only as many as the pipeline has. */
void nodes_start(Node *nodes, const imgpipe_pipeline *pipeline, imgpipe_shape input);

/* The seed of one image's draws. `name` is its path under IN, without the extension. */
uint64_t draw_seed(uint64_t seed, uint64_t epoch, const char *name, size_t length);

/* A resolved node's shape, had the input not been reduced. */
imgpipe_shape resolve_full_shape(const Resolver *resolver, int node);

/* A node's op as it runs on this image. The nodes that it reads must be resolved. */
Op resolve_op(const Resolver *resolver, int node);

/* Sets a node's shape and numbers, and gives its op. */
imgpipe_status resolve_node(const Resolver *resolver, int node, Op *op);

/*
 * Resolves all the nodes before any pixel is known. Where a size varies, it is that of an image in
 * which there is nothing to find, and is not held against later ops.
 */
imgpipe_status resolve_ahead(const Resolver *resolver);

/* What the report says of an output. */
typedef struct Trace {
    Buffer resolved;     /* a chain that gives the same pixels */
    double transform[9]; /* from the input's coordinates to the output's, row by row */
    double scales[PIPELINE_MAX_OUTPUTS][2]; /* of every output: its pixels for one of the input's */
} Trace;

/* For nodes that are all resolved. */
imgpipe_status resolve_trace(const Resolver *resolver, int output, Trace *trace);

/* What can be told of a run from its input's shape. */
typedef struct Forecast {
    imgpipe_shape outputs[PIPELINE_MAX_OUTPUTS]; /* as resolve_ahead gives them */
    size_t scratch; /* the bytes beside the input and the outputs, if it is not run in place */
    uint64_t cost;  /* roughly the nanoseconds that a core takes */
} Forecast;

imgpipe_status pipeline_forecast(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                 uint64_t max_pixels, unsigned style, Forecast *forecast);

/*
 * The box of an input on which the outputs depend, given the seed of its draws. The pixels outside
 * it need memory, but may hold anything. It is the whole image wherever that can't be told.
 */
imgpipe_status pipeline_input_region(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                     uint64_t seed, Region *region);

/* The first output's shape. Fails if that is measured or drawn. */
imgpipe_status pipeline_output_shape(const imgpipe_pipeline *pipeline, imgpipe_shape input,
                                     imgpipe_shape *output);

#endif
