/* Neighbouring tables become one, neighbouring steps one map, and maps ride on kernels. */
#include "src/plan/planner.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/view.h"

imgpipe_status planner_start(Planner *planner, unsigned style)
{
    *planner = (Planner){calloc(1, sizeof(Plan)), style, .image = NO_IMAGE};
    return planner->plan ? IMGPIPE_OK : fail_memory();
}

static Stage *last_stage(const Planner *planner)
{
    return &planner->plan->stages[planner->plan->count - 1];
}

static PlanImage *present_image(const Planner *planner)
{
    return &planner->plan->images[planner->image];
}

imgpipe_format planner_format(const Planner *planner)
{
    return present_image(planner)->format;
}

static imgpipe_status add_image(Planner *planner, PlanImage image)
{
    Plan *plan = planner->plan;
    PlanImage *images = reallocarray(plan->images, (size_t)plan->image_count + 1, sizeof(*images));
    if (!images)
        return fail_memory();
    plan->images = images;
    images[planner->image = plan->image_count++] = image;
    return IMGPIPE_OK;
}

imgpipe_status planner_source(Planner *planner, imgpipe_format format)
{
    planner->is_open = false;
    return add_image(planner, (PlanImage){format, .sized_as = planner->node});
}

int planner_keep(Planner *planner)
{
    planner->is_open = false;
    return planner->image;
}

void planner_resume(Planner *planner, int image)
{
    planner->is_open = false;
    planner->image = image;
}

/* The stage only looks at the present image. */
static imgpipe_status add_stage(Planner *planner)
{
    Plan *plan = planner->plan;
    Stage *stages = reallocarray(plan->stages, (size_t)plan->count + 1, sizeof(*stages));
    if (!stages)
        return fail_memory();
    plan->stages = stages;
    const Map copy = {.in = planner_format(planner), .out = planner_format(planner)};
    stages[plan->count++] = (Stage){.map = copy,
                                    .after = copy,
                                    .from = planner->image,
                                    .other = NO_IMAGE,
                                    .to = planner->image,
                                    .first_node = planner->node,
                                    .last_node = planner->node,
                                    .phase = planner->phase};
    planner->is_open = false;
    return IMGPIPE_OK;
}

/* The stage copies it, until it is given more to do. */
static imgpipe_status open_stage(Planner *planner)
{
    TRY(add_stage(planner));
    TRY(add_image(planner, *present_image(planner)));
    last_stage(planner)->to = planner->image;
    planner->is_open = true;
    return IMGPIPE_OK;
}

static bool is_plain_8bit(imgpipe_format format)
{
    return !format_is_16bit(format) && !format_has_alpha(format);
}

/* The map that the next step would join. */
static Map *last_map(const Planner *planner)
{
    Stage *stage = last_stage(planner);
    return stage->kernel.kind ? &stage->after : &stage->map;
}

static bool can_take(const Stage *stage, const Step *step)
{
    if (!stage->kernel.kind)
        return stage->map.count < MAP_MAX_STEPS;
    return stage->kernel.kind != KERNEL_PLUGIN && !stage->after.count && step->kind == STEP_CURVE &&
           step->curve.table && is_plain_8bit(step->in);
}

static void end_with(const Planner *planner, imgpipe_format format)
{
    Stage *stage = last_stage(planner);
    present_image(planner)->format = last_map(planner)->out = stage->after.out = format;
    stage->after.in = stage->kernel.kind ? stage->after.in : format;
}

imgpipe_status planner_step(Planner *planner, Step step)
{
    step.in = planner_format(planner);
    if (!planner->is_open || !can_take(last_stage(planner), &step))
        TRY(open_stage(planner));
    Map *map = last_map(planner);
    map->steps[map->count++] = step;
    end_with(planner, step.out);
    last_stage(planner)->last_node = planner->node;
    return IMGPIPE_OK;
}

/* Such weights fit 16 bits when doubled, and their sum needs no clamping. */
static bool is_plain_gray(const Step *step)
{
    const int32_t *k = step->k, whole = 1 << GRAY_SHIFT;
    return step->kind == STEP_GRAY && (uint32_t)(k[0] | k[1] | k[2]) < (uint32_t)whole &&
           k[0] + k[1] + k[2] <= whole;
}

/* A map rides on a kernel that loads each pixel only once or twice. */
static bool rides_on_loads(const Map *map, const Kernel *kernel)
{
    const bool loads_little =
        kernel->kind == KERNEL_CANNY ||
        (kernel->kind == KERNEL_STENCIL && stencil_gpu_way(&kernel->stencil, map->out) <= WAY_SUMS);
    int riders = is_plain_gray(&map->steps[0]);
    riders += riders < map->count && map->steps[riders].kind == STEP_CURVE;
    return loads_little && is_plain_8bit(map->in) && riders == map->count;
}

static imgpipe_status add_kernel(Planner *planner, const Kernel *kernel, imgpipe_format out)
{
    if (!planner->is_open || last_stage(planner)->kernel.kind ||
        !rides_on_loads(&last_stage(planner)->map, kernel))
        TRY(open_stage(planner));
    Stage *stage = last_stage(planner);
    stage->kernel = *kernel;
    stage->node = stage->last_node = planner->node;
    present_image(planner)->format = stage->after.in = stage->after.out = out;
    if (kernel_resizes(kernel->kind))
        present_image(planner)->sized_as = planner->node;
    return IMGPIPE_OK;
}

/* Whether the kernel is a stencil that a GPU runs on a tile of 8-bit gray. */
static bool is_gray_tile(const Planner *planner, const Kernel *kernel)
{
    return (planner->style & PLAN_FUSED) && (planner->style & PLAN_ON_GPU) &&
           planner_format(planner) == IMGPIPE_GRAY8 && kernel->kind == KERNEL_STENCIL &&
           stencil_gpu_way(&kernel->stencil, IMGPIPE_GRAY8) == WAY_TILE;
}

/* Whether the stage is the first half of an opening or a closing of a mask. */
static bool is_first_half(const Stage *stage, const Stencil *second)
{
    const Stencil *first = &stage->kernel.stencil;
    return stage->kernel.kind == KERNEL_STENCIL && first->on_mask && !first->and_back &&
           !stage->after.count && second->kind == stencil_opposite(first) &&
           second->size == first->size &&
           memcmp(second->reaches, first->reaches, (size_t)first->size) == 0;
}

/* The last stage, if it has this kind of kernel, and could do more straight after that. */
static Stage *open_kernel(const Planner *planner, KernelKind kind)
{
    Stage *stage = planner->is_open ? last_stage(planner) : NULL;
    return stage && stage->kernel.kind == kind && !stage->after.count ? stage : NULL;
}

/* A resample computes only the pixels that the moves after it keep. It has one fill. */
static bool joins_resample(const Planner *planner, const Kernel *move)
{
    Stage *stage = open_kernel(planner, KERNEL_RESAMPLE);
    const bool may_pad = move->framing == FRAMING_CROPS_OR_PADS;
    if (!stage || move->framing == FRAMING_TURNS || stage->move_count == STAGE_MAX_MOVES ||
        (may_pad && stage->may_pad))
        return false;
    if (may_pad)
        stage->kernel.resample.fill = move->fill;
    stage->may_pad |= may_pad;
    stage->move_nodes[stage->move_count++] = stage->last_node = planner->node;
    present_image(planner)->sized_as = planner->node;
    return true;
}

/* A resample reads the window of a crop before it where that lies. */
static bool replaces_crop(const Planner *planner, const Kernel *resample)
{
    Stage *stage = open_kernel(planner, KERNEL_MOVE);
    if (!stage || stage->kernel.framing != FRAMING_CROPS)
        return false;
    stage->kernel = *resample;
    stage->crop_node = stage->node;
    present_image(planner)->sized_as = stage->node = stage->last_node = planner->node;
    return true;
}

imgpipe_status planner_kernel(Planner *planner, const Kernel *kernel, imgpipe_format out)
{
    if (kernel->kind == KERNEL_MOVE
            ? joins_resample(planner, kernel)
            : kernel->kind == KERNEL_RESAMPLE && replaces_crop(planner, kernel))
        return IMGPIPE_OK;
    const bool on_mask =
        planner->on_mask && is_gray_tile(planner, kernel) && stencil_is_extreme(&kernel->stencil);
    if (on_mask && planner->is_open && is_first_half(last_stage(planner), &kernel->stencil)) {
        last_stage(planner)->kernel.stencil.and_back = true;
        last_stage(planner)->last_node = planner->node;
        return IMGPIPE_OK;
    }
    TRY(add_kernel(planner, kernel, out));
    if (on_mask)
        last_stage(planner)->kernel.stencil.on_mask = true;
    return IMGPIPE_OK;
}

imgpipe_status planner_convert(Planner *planner, imgpipe_format format)
{
    return format == planner_format(planner)
               ? IMGPIPE_OK
               : add_kernel(planner, &(Kernel){.kind = KERNEL_CONVERT}, format);
}

imgpipe_status planner_combine(Planner *planner, const Kernel *kernel, int other)
{
    TRY(add_kernel(planner, kernel, planner_format(planner)));
    last_stage(planner)->other = other;
    return IMGPIPE_OK;
}

imgpipe_status planner_tensor(Planner *planner)
{
    if (!is_plain_8bit(planner_format(planner)))
        return fail(IMGPIPE_ERROR_CHAIN,
                    "a tensor takes 8 bits without alpha, but the chain makes %s",
                    format_name(planner_format(planner)));
    /* A resample that keeps the size only copies. */
    const Kernel copy = {KERNEL_RESAMPLE, .resample.filter = FILTER_PIL_BILINEAR};
    if (!open_kernel(planner, KERNEL_RESAMPLE))
        TRY(planner_kernel(planner, &copy, planner_format(planner)));
    last_stage(planner)->kernel.resample.to_tensor = true;
    planner->is_open = false;
    return IMGPIPE_OK;
}

imgpipe_status planner_measure(Planner *planner, const Kernel *kernel)
{
    TRY(add_stage(planner));
    last_stage(planner)->kernel = *kernel;
    last_stage(planner)->node = planner->node;
    planner->phase++;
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
    if (!planner->is_open)
        return false;
    Map *map = last_map(planner);
    const Step *last = map->count ? &map->steps[map->count - 1] : NULL;
    if (!last || last->kind != STEP_CURVE || !last->curve.table)
        return false;
    *popped = map->steps[--map->count];
    end_with(planner, popped->in);
    return true;
}

imgpipe_status planner_curve(Planner *planner, LevelFunction levels, imgpipe_format out)
{
    const int max = format_max(planner_format(planner));
    Step before = {0};
    const bool compose = pop_curve(planner, &before);
    Step step = {.kind = STEP_CURVE, .in = planner_format(planner), .out = out};
    void *table = malloc(step_table_size(&step));
    for (int x = 0; table && x <= format_max(step.in); x++) {
        const int between = compose ? sample_get(before.curve.table, (size_t)x, max > 255) : x;
        sample_set(table, (size_t)x, format_is_16bit(out), levels.of(levels.user, between, max));
    }
    free((void *)before.curve.table);
    if (!table)
        return fail_memory();

    step.curve.table = table;
    curve_classify(&step, compose ? NULL : levels.line);
    const imgpipe_status status = planner_step(planner, step);
    if (status)
        free(table);
    return status;
}

imgpipe_status planner_reduce(Planner *planner, Measure measure, Rule rule)
{
    const imgpipe_format format = planner_format(planner);
    const Kernel *kernel = planner->is_open ? &last_stage(planner)->kernel : NULL;
    if (!kernel || (kernel->kind && (!is_gray_tile(planner, kernel) || kernel->stencil.on_mask)))
        TRY(add_stage(planner));
    Stage *stage = last_stage(planner);
    stage->measure = measure;
    stage->rule = rule;
    stage->last_node = planner->node;
    planner->is_open = false;
    return planner_step(planner,
                        (Step){.kind = measure == MEASURE_LUMA ? STEP_LUMA_CURVE : STEP_CURVE,
                               .out = rule_is_16bit(rule) ? format : format_narrow(format)});
}

static imgpipe_status add_copy(Planner *planner, int *image)
{
    planner_resume(planner, *image);
    planner->node = 0;
    TRY(open_stage(planner));
    *image = planner_keep(planner);
    return IMGPIPE_OK;
}

/* Each output needs a stage of its own to write it. */
static bool needs_copy(const Planner *planner, const int *outputs, int index)
{
    const Plan *plan = planner->plan;
    bool is_written = false;
    for (int i = 0; i < plan->count; i++)
        is_written |= plan->stages[i].to == outputs[index] && stage_stores(&plan->stages[i]);
    for (int i = 0; i < index; i++)
        is_written &= outputs[i] != outputs[index];
    return !is_written;
}

/* Whether a stage would write the output while the input is still to be read. */
static bool overwrites_input(const Plan *plan, int output)
{
    const Stage *first = plan->stages;
    while (!stage_stores(first) || plan->images[first->to].slot != plan->images[output].slot)
        first++;
    const bool may_read_it = stage_works_in_place(first) && first->other != 0;
    return plan->images[0].last_reader >= first - plan->stages + may_read_it;
}

imgpipe_status planner_finish(Planner *planner, int *outputs, int count)
{
    Plan *plan = planner->plan;
    for (int i = 0; i < count; i++)
        if (needs_copy(planner, outputs, i))
            TRY(add_copy(planner, &outputs[i]));
    TRY(plan_assign_slots(plan, outputs, count, true));
    if (!(planner->style & PLAN_IN_PLACE) || !overwrites_input(plan, *outputs))
        return IMGPIPE_OK;
    TRY(add_copy(planner, outputs));
    return plan_assign_slots(plan, outputs, count, false);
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
    free(plan->images);
    free(plan->slots);
    free(plan);
}
