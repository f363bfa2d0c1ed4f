/* Where each stage's result goes. */
#include "src/plan/plan.h"

enum { SCRATCH_ALIGNMENT = 256, NO_PART = -1 };

imgpipe_shape stage_shape(const Stage *stage, imgpipe_shape input)
{
    if (stage->sized_by) /* it can't fail, since the chain's shapes are checked */
        (void)stage->sized_by->type->size(stage->sized_by, &input);
    return shape_as(input, stage->after.out);
}

size_t stage_work_size(const Stage *stage, imgpipe_shape input, imgpipe_memory memory)
{
    const Work *work = &stage->work;
    const imgpipe_shape from = shape_as(input, stage->map.out), to = stage_shape(stage, input);
    const bool on_gpu = memory == IMGPIPE_CUDA;
    switch (work->kind) {
    case WORK_STENCIL: /* a GPU keeps the sums along the rows */
        return on_gpu && stencil_gpu_way(&work->stencil, from.format) == WAY_TWO_PASSES
                   ? shape_pixels(from) * format_colours(from.format) *
                         (work->stencil.is_rectangle ? format_sample_size(from.format) : 4)
                   : 0;
    case WORK_CANNY: /* a GPU keeps a class in aligned rows, and a link, for each pixel */
        return on_gpu
                   ? round_up((size_t)from.width, 16) * from.height + (shape_pixels(from) + 1) * 4
                   : canny_cells_per_row(from.width) * ((size_t)from.height + 3) * CANNY_CELL_SIZE;
    case WORK_CLAHE: { /* a table for each tile, and on a GPU its counts too */
        const Tiling tiling = clahe_tiling(work->clahe, from);
        return (size_t)work->clahe.tiles * work->clahe.tiles * clahe_table_length(tiling) *
               (on_gpu ? 4 + 2 : format_sample_size(from.format));
    }
    case WORK_RESIZE:
        return on_gpu ? ((size_t)to.width + to.height) * sizeof(Taps) : 0;
    default:
        return 0;
    }
}

/* Settles what the stage reads, and returns the part of the scratch that it writes, if any. */
static int turn_parts(Parts *parts, const Stage *stage)
{
    const int kept = parts->kept;
    if (stage->keep != KEEP_AS_IS)
        parts->kept = parts->current;
    const int from = stage->keep == KEEP_SWAP ? kept : parts->current;
    if (!stage_stores(stage))
        return NO_PART;
    parts->current = stage->settled ? NO_PART : 0;
    while (!stage->settled && (parts->current == from || parts->current == parts->kept))
        parts->current++;
    if (stage->work.kind == WORK_DIFFERENCE)
        parts->kept = NO_PART;
    return parts->current;
}

/* The work memory comes after the parts. */
static void scratch_sizes(const Plan *plan, imgpipe_shape shape, imgpipe_memory memory,
                          size_t sizes[SCRATCH_PARTS + 1])
{
    Parts parts = {NO_PART, NO_PART};
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
        sizes[SCRATCH_PARTS] =
            size_max(sizes[SCRATCH_PARTS], stage_work_size(stage, shape, memory));
        shape = stage_shape(stage, shape);
        const int part = turn_parts(&parts, stage);
        if (part != NO_PART)
            sizes[part] = size_max(sizes[part], round_up(shape_size(shape), SCRATCH_ALIGNMENT));
    }
}

size_t plan_scratch_size(const Plan *plan, imgpipe_shape input, imgpipe_memory memory)
{
    size_t sizes[SCRATCH_PARTS + 1] = {0}, total = 0;
    scratch_sizes(plan, input, memory, sizes);
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        total += sizes[i];
    return total;
}

Route route_start(const Plan *plan, const imgpipe_view *input, const imgpipe_view *output,
                  uint8_t *scratch)
{
    size_t sizes[SCRATCH_PARTS + 1] = {0};
    scratch_sizes(plan, input->shape, output->memory, sizes);
    Route route = {*input, *input, .output = *output, .parts = {NO_PART, NO_PART}};
    for (int i = 0; i < SCRATCH_PARTS; scratch += sizes[i++])
        route.scratch[i] = scratch;
    route.work = scratch;
    return route;
}

void route_advance(Route *route, const Stage *stage)
{
    route->from = stage->keep == KEEP_SWAP ? route->kept : route->to;
    if (stage->keep != KEEP_AS_IS)
        route->kept = route->to;
    const int part = turn_parts(&route->parts, stage);
    if (part != NO_PART)
        route->to = view_packed(route->scratch[part], stage_shape(stage, route->from.shape),
                                route->output.memory);
    else if (stage_stores(stage))
        route->to = route->output;
}
