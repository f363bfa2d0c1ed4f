/* A chain lowered to stages, for one input format. Executors know stages, never ops. */
#ifndef PLAN_PLAN_H
#define PLAN_PLAN_H

#include "kernels/levels.h"
#include "kernels/map.h"
#include "src/ops/pipeline.h"

/* A difference needs a second image, which an earlier stage has set aside. */
typedef enum Keep {
    KEEP_AS_IS,
    KEEP_INPUT, /* the stage's input is kept */
    KEEP_SWAP,  /* so it is, and the stage reads what was kept before */
} Keep;

/*
 * One pass over an image: a map, which with work rides on its loads, and a map on its stores.
 * Beside work, both are for 8 bits without alpha: `map` is gray, a curve, or the two, and `after`
 * is one fixed curve. A stage with a measure counts its result, and makes the next one's table.
 */
typedef struct Stage {
    Map map;
    Work work;
    Map after; /* its formats are set even without steps */
    Keep keep;
    const Op *sized_by; /* NULL if the size stays */
    Measure measure;
    Rule rule;
    int first_op, last_op; /* whose work it does, for imgpipe_explain */
    bool settled;          /* all later stages can work in place on its result */
} Stage;

typedef struct Plan {
    int count; /* at least one, and the last is no reduce */
    Stage *stages;
} Plan;

typedef enum PlanStyle {
    PLAN_FUSED = 1 << 0,
    PLAN_IN_PLACE = 1 << 1, /* an output may be its input */
    PLAN_FOR_GPU = 1 << 2,  /* whose tiles can count their results, and hold a mask as bits */
    PLAN_STYLES = 1 << 3
} PlanStyle;

static inline unsigned plan_style(bool fuse, imgpipe_memory runs_in)
{
    return !fuse ? 0 : runs_in == IMGPIPE_CUDA ? PLAN_FUSED | PLAN_FOR_GPU : PLAN_FUSED;
}

/* Plans are made on first use and live as long as their pipeline. Any thread may ask. */
imgpipe_status plan_get(const imgpipe_pipeline *pipeline, imgpipe_format input, unsigned style,
                        const Plan **plan);

/* For images that are not worked on in place, or 0 if there is no plan. */
size_t pipeline_scratch_size(const imgpipe_pipeline *pipeline, bool fuse, imgpipe_shape input,
                             imgpipe_memory memory);

imgpipe_status plan_cache_new(PlanCache **cache);
void plan_cache_free(PlanCache *cache); /* accepts NULL */

/* A reduce with no steps only looks at its input. */
static inline bool stage_stores(const Stage *stage)
{
    return stage->map.count || stage->work.kind || stage->measure == MEASURE_NONE;
}

imgpipe_shape stage_shape(const Stage *stage, imgpipe_shape input);

/* The bytes that a stage's work needs for a whole image, in the memory that it runs in. */
size_t stage_work_size(const Stage *stage, imgpipe_shape input, imgpipe_memory memory);

/* The bytes that an image needs within and between stages, beside its input and output. */
size_t plan_scratch_size(const Plan *plan, imgpipe_shape input, imgpipe_memory memory);

/* Results that are not yet settled take turns in the parts of the scratch memory. */
enum { SCRATCH_PARTS = 3 };

typedef struct Parts {
    int current, kept;
} Parts;

/* One image's way through a plan. */
typedef struct Route {
    imgpipe_view from, to, kept; /* of the present stage */
    uint8_t *work;
    imgpipe_view output;
    uint8_t *scratch[SCRATCH_PARTS];
    Parts parts;
} Route;

Route route_start(const Plan *plan, const imgpipe_view *input, const imgpipe_view *output,
                  uint8_t *scratch);
void route_advance(Route *route, const Stage *stage);

#endif
