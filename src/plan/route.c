/* Where each stage's result goes. */
#include "src/plan/plan.h"

enum { SCRATCH_ALIGNMENT = 256 };

static bool needs_scratch(const Stage *stage)
{
    return stage_stores(stage) && !stage->settled;
}

/* Unsettled results take turns in two parts of the scratch memory. */
static void scratch_sizes(const Plan *plan, imgpipe_shape input, size_t sizes[2])
{
    sizes[0] = sizes[1] = 0;
    int turn = 0;
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
        if (!needs_scratch(stage))
            continue;
        const size_t size = shape_size(shape_as(input, stage->map.out));
        sizes[turn] = size_max(sizes[turn], round_up(size, SCRATCH_ALIGNMENT));
        turn ^= 1;
    }
}

size_t plan_scratch_size(const Plan *plan, imgpipe_shape input)
{
    size_t sizes[2];
    scratch_sizes(plan, input, sizes);
    return sizes[0] + sizes[1];
}

Route route_start(const Plan *plan, const imgpipe_view *input, const imgpipe_view *output,
                  uint8_t *scratch)
{
    size_t sizes[2];
    scratch_sizes(plan, input->shape, sizes);
    return (Route){*input, *input, *output, {scratch, sizes[1] ? scratch + sizes[0] : NULL}};
}

void route_advance(Route *route, const Stage *stage)
{
    route->from = route->to;
    if (needs_scratch(stage)) {
        uint8_t *part = route->scratch[0];
        route->scratch[0] = route->scratch[1];
        route->scratch[1] = part;
        route->to =
            view_packed(part, shape_as(route->from.shape, stage->map.out), route->output.memory);
    } else if (stage_stores(stage)) {
        route->to = route->output;
    }
}
