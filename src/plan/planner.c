/* Lowers a chain to stages. Neighbouring tables become one, and neighbouring steps one map. */
#include "src/plan/planner.h"

#include <stdlib.h>
#include <string.h>

#include "src/core/error.h"
#include "src/ops/colour.h"
#include "src/plan/curve.h"

struct Planner {
    const imgpipe_pipeline *pipeline;
    Plan *plan;
    unsigned style;
    int op;       /* the one being lowered */
    bool on_mask; /* its input is one */
};

static Stage *last_stage(const Planner *planner)
{
    return &planner->plan->stages[planner->plan->count - 1];
}

imgpipe_format planner_format(const Planner *planner)
{
    return last_stage(planner)->after.out;
}

static imgpipe_status open_stage(Planner *planner, imgpipe_format format)
{
    Plan *plan = planner->plan;
    Stage *stages = reallocarray(plan->stages, (size_t)plan->count + 1, sizeof(*stages));
    if (!stages)
        return fail_memory();
    plan->stages = stages;
    stages[plan->count++] = (Stage){.map = {.in = format, .out = format},
                                    .after = {.in = format, .out = format},
                                    .first_op = planner->op,
                                    .last_op = -1};
    return IMGPIPE_OK;
}

static bool is_plain_8bit(imgpipe_format format)
{
    return !format_is_wide(format) && !format_has_alpha(format);
}

/* The map that the next step would join. */
static Map *last_map(const Planner *planner)
{
    Stage *stage = last_stage(planner);
    return stage->work.kind ? &stage->after : &stage->map;
}

static bool has_room_for(const Stage *stage, const Step *step)
{
    if (!stage->work.kind)
        return stage->map.count < MAP_MAX_STEPS;
    return stage->work.kind != WORK_PLUGIN && !stage->after.count && step->kind == STEP_CURVE &&
           step->curve.table && is_plain_8bit(step->in);
}

static void end_with(const Planner *planner, imgpipe_format format)
{
    Stage *stage = last_stage(planner);
    last_map(planner)->out = stage->after.out = format;
    stage->after.in = stage->work.kind ? stage->after.in : format;
}

imgpipe_status planner_step(Planner *planner, Step step)
{
    step.in = planner_format(planner);
    if (!has_room_for(last_stage(planner), &step))
        TRY(open_stage(planner, step.in));
    Map *map = last_map(planner);
    map->steps[map->count++] = step;
    end_with(planner, step.out);
    last_stage(planner)->last_op = planner->op;
    return IMGPIPE_OK;
}

/* Such weights fit 16 bits when doubled, and their sum needs no clamping. */
static bool is_plain_gray(const Step *step)
{
    const int32_t *k = step->k, whole = 1 << GRAY_SHIFT;
    return step->kind == STEP_GRAY && (uint32_t)(k[0] | k[1] | k[2]) < (uint32_t)whole &&
           k[0] + k[1] + k[2] <= whole;
}

/* A map rides on work that loads each pixel only once or twice. */
static bool rides_on_loads(const Map *map, const Work *work)
{
    const bool loads_little =
        work->kind == WORK_CANNY ||
        (work->kind == WORK_STENCIL && stencil_gpu_way(&work->stencil, map->out) <= WAY_SUMS);
    int riders = is_plain_gray(&map->steps[0]);
    riders += riders < map->count && map->steps[riders].kind == STEP_CURVE;
    return loads_little && is_plain_8bit(map->in) && riders == map->count;
}

static imgpipe_status add_work(Planner *planner, const Work *work, Keep keep, imgpipe_format out)
{
    const Stage *last = last_stage(planner);
    if (last->work.kind || (last->map.count && (keep || !rides_on_loads(&last->map, work))))
        TRY(open_stage(planner, planner_format(planner)));
    Stage *stage = last_stage(planner);
    stage->work = *work;
    stage->keep = keep;
    stage->after.in = stage->after.out = out;
    stage->last_op = planner->op;
    return IMGPIPE_OK;
}

/* Whether the work is a stencil that a GPU runs on a tile of 8-bit gray. */
static bool is_gray_tile(const Planner *planner, const Work *work)
{
    return (planner->style & PLAN_FOR_GPU) && planner_format(planner) == IMGPIPE_GRAY8 &&
           work->kind == WORK_STENCIL && stencil_gpu_way(&work->stencil, IMGPIPE_GRAY8) == WAY_TILE;
}

/* Whether the stage is the first half of an opening or a closing of a mask. */
static bool is_first_half(const Stage *stage, const Stencil *second)
{
    const Stencil *first = &stage->work.stencil;
    return stage->work.kind == WORK_STENCIL && first->on_mask && !first->and_back &&
           !stage->after.count && second->kind == stencil_opposite(first) &&
           second->size == first->size &&
           memcmp(second->reaches, first->reaches, (size_t)first->size) == 0;
}

imgpipe_status planner_work(Planner *planner, const Work *work, Keep keep)
{
    const bool on_mask =
        planner->on_mask && is_gray_tile(planner, work) && stencil_is_extreme(&work->stencil);
    if (on_mask && !keep && is_first_half(last_stage(planner), &work->stencil)) {
        last_stage(planner)->work.stencil.and_back = true;
        return IMGPIPE_OK;
    }
    const Op *op = &planner->pipeline->ops[planner->op];
    const imgpipe_format format = planner_format(planner);
    TRY(add_work(planner, work, keep, op->traits & OP_MAKES_GRAY ? format_gray(format) : format));
    if (on_mask)
        last_stage(planner)->work.stencil.on_mask = true;
    last_stage(planner)->sized_by = op->type->size ? op : NULL;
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
static bool pop_curve(const Planner *planner, Step *popped)
{
    Map *map = last_map(planner);
    const Step *last = map->count ? &map->steps[map->count - 1] : NULL;
    if (!last || last->kind != STEP_CURVE || !last->curve.table)
        return false;
    *popped = map->steps[--map->count];
    end_with(planner, popped->in);
    return true;
}

imgpipe_status planner_curve(Planner *planner, const Op *op, int (*level)(const Op *, int, int),
                             imgpipe_format out)
{
    const int max = format_max(planner_format(planner));
    Step before = {0};
    const bool compose = pop_curve(planner, &before);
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
    const Work *work = &last_stage(planner)->work;
    if (work->kind && (!is_gray_tile(planner, work) || work->stencil.on_mask))
        TRY(open_stage(planner, format));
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

static imgpipe_status lower_op(Planner *planner, const Op *op, imgpipe_format origin)
{
    TRY(lower_traits(planner, op->traits));
    const imgpipe_format format = op_widened_format(op, planner_format(planner), origin);
    if (format != planner_format(planner))
        TRY(add_work(planner, &(Work){.kind = WORK_WIDEN}, KEEP_AS_IS, format));
    if (op_is_point(op))
        return planner_curve(planner, op, op_level, op_output_format(op, format, origin));
    if (op->type->work) {
        const Work work = op->type->work(op, format);
        return planner_work(planner, &work, KEEP_AS_IS);
    }
    return op->type->lower ? op->type->lower(op, planner) : IMGPIPE_OK;
}

/* The first stage whose result all later ones can change where it lies. */
static Stage *first_settled(const Plan *plan)
{
    Stage *stage = &plan->stages[plan->count - 1];
    while (stage > plan->stages && !stage->work.kind && stage->map.in == stage->map.out)
        stage--;
    return stage;
}

/* Whether work would write the output while it still reads the input. */
static bool overwrites_input(const Plan *plan)
{
    const Stage *first = plan->stages;
    while (!stage_stores(first))
        first++;
    return first->work.kind && first == first_settled(plan);
}

static imgpipe_status lower_chain(Planner *planner, imgpipe_format input)
{
    Plan *plan = planner->plan;
    TRY(open_stage(planner, input));
    for (; planner->op < planner->pipeline->count; planner->op++) {
        const Op *op = &planner->pipeline->ops[planner->op];
        const imgpipe_format format = planner_format(planner);
        if (!(planner->style & PLAN_FUSED) && planner->op)
            TRY(open_stage(planner, format));
        TRY(lower_op(planner, op, input));
        planner->on_mask = op_leaves_mask(op, format, planner->on_mask);
        last_stage(planner)->last_op = planner->op;
    }
    const bool ends_in_a_copy = (planner->style & PLAN_IN_PLACE) && overwrites_input(plan);
    if (ends_in_a_copy)
        TRY(open_stage(planner, planner_format(planner)));
    for (Stage *stage = ends_in_a_copy ? last_stage(planner) : first_settled(plan);
         stage < plan->stages + plan->count; stage++)
        stage->settled = true;
    return IMGPIPE_OK;
}

imgpipe_status plan_build(const imgpipe_pipeline *pipeline, imgpipe_format input, unsigned style,
                          Plan **plan)
{
    Planner planner = {pipeline, .plan = calloc(1, sizeof(Plan)), .style = style};
    if (!planner.plan)
        return fail_memory();
    const imgpipe_status status = lower_chain(&planner, input);
    if (status)
        plan_free(planner.plan);
    else
        *plan = planner.plan;
    return status;
}

static void free_tables(const Map *map)
{
    for (int i = 0; i < map->count; i++)
        free((void *)map->steps[i].curve.table);
}

void plan_free(Plan *plan)
{
    if (!plan)
        return;
    for (int i = 0; i < plan->count; i++) {
        free_tables(&plan->stages[i].map);
        free_tables(&plan->stages[i].after);
    }
    free(plan->stages);
    free(plan);
}
