/* Lowers a chain to stages. Neighbouring tables become one, and neighbouring steps one map. */
#include "src/plan/planner.h"

#include <stdlib.h>

#include "src/core/error.h"
#include "src/ops/colour.h"
#include "src/plan/curve.h"

struct Planner {
    Plan *plan;
    int op; /* the one being lowered */
};

static Stage *last_stage(const Planner *planner)
{
    return &planner->plan->stages[planner->plan->count - 1];
}

imgpipe_format planner_format(const Planner *planner)
{
    return last_stage(planner)->map.out;
}

static imgpipe_status open_stage(Planner *planner, imgpipe_format format)
{
    Plan *plan = planner->plan;
    Stage *stages = reallocarray(plan->stages, (size_t)plan->count + 1, sizeof(*stages));
    if (!stages)
        return fail_memory();
    plan->stages = stages;
    stages[plan->count++] =
        (Stage){.map = {.in = format, .out = format}, .first_op = planner->op, .last_op = -1};
    return IMGPIPE_OK;
}

imgpipe_status planner_step(Planner *planner, Step step)
{
    step.in = planner_format(planner);
    if (last_stage(planner)->map.count == MAP_MAX_STEPS)
        TRY(open_stage(planner, step.in));
    Stage *stage = last_stage(planner);
    stage->map.steps[stage->map.count++] = step;
    stage->map.out = step.out;
    stage->last_op = planner->op;
    return IMGPIPE_OK;
}

imgpipe_status planner_gray(Planner *planner, const int32_t weights[3])
{
    const imgpipe_format format = planner_format(planner);
    if (format_colours(format) == 1)
        return IMGPIPE_OK;
    Step step = {.kind = STEP_GRAY, .out = format_gray(format)};
    for (int c = 0; c < 3; c++)
        step.k[channel_of(format, c)] = weights[c];
    return planner_step(planner, step);
}

/* Takes the last step off the map if it is a fixed curve, which a new one can then absorb. */
static bool pop_curve(Map *map, Step *popped)
{
    const Step *last = map->count ? &map->steps[map->count - 1] : NULL;
    if (!last || last->kind != STEP_CURVE || !last->curve.table)
        return false;
    *popped = map->steps[--map->count];
    map->out = popped->in;
    return true;
}

imgpipe_status planner_curve(Planner *planner, const Op *op, int (*level)(const Op *, int, int),
                             imgpipe_format out)
{
    const int max = format_max(planner_format(planner));
    Step before = {0};
    const bool compose = pop_curve(&last_stage(planner)->map, &before);
    Step step = {.kind = STEP_CURVE, .in = planner_format(planner), .out = out};
    void *table = malloc(step_table_size(&step));
    for (int x = 0; table && x <= format_max(step.in); x++) {
        const int between = compose ? sample_get(before.curve.table, (size_t)x, max > 255) : x;
        sample_set(table, (size_t)x, format_is_wide(out), level(op, between, max));
    }
    free((void *)before.curve.table);
    if (!table)
        return fail_memory();

    const bool is_line = !compose && op && op->type->affine;
    const Affine line = is_line ? op->type->affine(op, max) : (Affine){0};
    step.curve.table = table;
    curve_classify(&step, is_line ? &line : NULL);
    const imgpipe_status status = planner_step(planner, step);
    if (status)
        free(table);
    return status;
}

imgpipe_status planner_reduce(Planner *planner, Measure measure, Rule rule)
{
    const imgpipe_format format = planner_format(planner);
    Stage *stage = last_stage(planner);
    stage->measure = measure;
    stage->rule = rule;
    stage->last_op = planner->op;
    TRY(open_stage(planner, format));
    return planner_step(planner,
                        (Step){.kind = measure == MEASURE_LUMA ? STEP_LUMA_CURVE : STEP_CURVE,
                               .out = rule_is_wide(rule) ? format : format_narrow(format)});
}

static int narrow_level(const Op *op, int x, int max)
{
    (void)op, (void)max;
    return pixel_narrow(x);
}

static imgpipe_status lower_traits(Planner *planner, unsigned traits)
{
    const imgpipe_format format = planner_format(planner);
    const int white = format_max(format);
    if ((traits & OP_MAKES_MASK) && format_has_alpha(format))
        TRY(planner_step(planner, (Step){.kind = STEP_FLATTEN,
                                         .out = format_opaque(format),
                                         .k = {white, white, white}}));
    if (traits & OP_NEEDS_GRAY)
        TRY(planner_gray(planner, (const int32_t[]){GRAY_R, GRAY_G, GRAY_B}));
    if ((traits & OP_NEEDS_8BIT) && format_is_wide(format))
        TRY(planner_curve(planner, NULL, narrow_level, format_narrow(planner_format(planner))));
    return IMGPIPE_OK;
}

static imgpipe_status lower_chain(Planner *planner, const imgpipe_pipeline *pipeline,
                                  imgpipe_format input, bool fuse)
{
    TRY(open_stage(planner, input));
    for (; planner->op < pipeline->count; planner->op++) {
        const Op *op = &pipeline->ops[planner->op];
        if (!fuse && planner->op)
            TRY(open_stage(planner, planner_format(planner)));
        TRY(lower_traits(planner, op->traits));
        if (op_is_point(op))
            TRY(planner_curve(planner, op, op_level,
                              op_output_format(op, planner_format(planner))));
        else
            TRY(op->type->lower(op, planner));
        last_stage(planner)->last_op = planner->op;
    }
    return IMGPIPE_OK;
}

static void mark_settled(Plan *plan)
{
    for (int i = plan->count - 1; i >= 0; i--) {
        plan->stages[i].settled = true;
        if (plan->stages[i].map.in != plan->stages[i].map.out)
            break;
    }
}

imgpipe_status plan_build(const imgpipe_pipeline *pipeline, imgpipe_format input, bool fuse,
                          Plan **plan)
{
    Planner planner = {.plan = calloc(1, sizeof(Plan))};
    if (!planner.plan)
        return fail_memory();
    const imgpipe_status status = lower_chain(&planner, pipeline, input, fuse);
    if (status) {
        plan_free(planner.plan);
        return status;
    }
    mark_settled(planner.plan);
    *plan = planner.plan;
    return IMGPIPE_OK;
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < plan->count; i++)
        for (int step = 0; step < plan->stages[i].map.count; step++)
            free((void *)plan->stages[i].map.steps[step].curve.table);
    free(plan->stages);
    free(plan);
}
