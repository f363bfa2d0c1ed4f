/* A chain lowered to stages, for one input format. Executors know stages, never ops. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "kernels/levels.h"
#include "kernels/map.h"
#include "src/ops/pipeline.h"

/* One pass over an image. With a measure it is a reduce, and makes the next stage's table. */
typedef struct Stage {
    Map map;
    Measure measure;
    Rule rule;
    int first_op, last_op; /* whose work it does, for imgpipe_explain */
    bool settled;          /* all later stages can work in place on its result */
} Stage;

typedef struct Plan {
    int count; /* at least one, and the last is no reduce */
    Stage *stages;
} Plan;

/* Plans are made on first use and live as long as their pipeline. Any thread may ask. */
imgpipe_status plan_get(const imgpipe_pipeline *pipeline, imgpipe_format input, bool fuse,
                        const Plan **plan);

imgpipe_status plan_cache_new(PlanCache **cache);
void plan_cache_free(PlanCache *cache); /* accepts NULL */

/* A reduce with no steps only looks at its input. */
static inline bool stage_stores(const Stage *stage)
{
    return stage->map.count || stage->measure == MEASURE_NONE;
}

/* The bytes that an image needs between stages, beside its input and output. */
size_t plan_scratch_size(const Plan *plan, imgpipe_shape input);

/* One image's way through a plan. */
typedef struct Route {
    imgpipe_view from, to; /* of the present stage */
    imgpipe_view output;
    uint8_t *scratch[2];
} Route;

Route route_start(const Plan *plan, const imgpipe_view *input, const imgpipe_view *output,
                  uint8_t *scratch);
void route_advance(Route *route, const Stage *stage);

#endif
