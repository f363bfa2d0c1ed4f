/* A pipeline's plans. A 16-bit table takes a millisecond to fill, so each waits to be needed. */
#include <stdatomic.h>
#include <stdlib.h>

#include "src/core/error.h"
#include "src/plan/planner.h"

struct PlanCache {
    _Atomic(Plan *) plans[FORMAT_LIMIT][PLAN_STYLES];
};

imgpipe_status plan_cache_new(PlanCache **cache)
{
    *cache = calloc(1, sizeof(**cache));
    return *cache ? IMGPIPE_OK : fail_memory();
}

void plan_cache_free(PlanCache *cache)
{
    for (int format = 0; cache && format < FORMAT_LIMIT; format++)
        for (int style = 0; style < PLAN_STYLES; style++)
            plan_free(cache->plans[format][style]);
    free(cache);
}

imgpipe_status plan_get(const imgpipe_pipeline *pipeline, imgpipe_format input, unsigned style,
                        const Plan **plan)
{
    _Atomic(Plan *) *slot = &pipeline->plans->plans[input][style];
    if (!atomic_load(slot)) {
        Plan *built, *none = NULL;
        TRY(plan_build(pipeline, input, style, &built));
        if (!atomic_compare_exchange_strong(slot, &none, built))
            plan_free(built); /* another thread was first */
    }
    *plan = atomic_load(slot);
    return IMGPIPE_OK;
}

size_t pipeline_scratch_size(const imgpipe_pipeline *pipeline, bool fuse, imgpipe_shape input,
                             imgpipe_memory memory)
{
    const Plan *plan;
    return plan_get(pipeline, input.format, plan_style(fuse, memory), &plan)
               ? 0
               : plan_scratch_size(plan, input, memory);
}
