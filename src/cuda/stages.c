#include "src/cuda/stages.h"

#include <string.h>

#include "src/cuda/texture.h"

static size_t most_bins(const Plan *plan)
{
    size_t bins = 0;
    for (int i = 0; i < plan->count; i++)
        if (plan->stages[i].measure)
            bins = size_max(bins, (size_t)plan->stages[i].rule.bins);
    return bins;
}

static bool has_far_table(const Step *step)
{
    return step->curve.table && !step_has_near_table(step);
}

/* Every stage's jobs, then the tables of 16-bit levels. They go up together, in one copy. */
size_t stages_staging_size(const Plan *plan, size_t count)
{
    size_t size = (size_t)plan->count * count * sizeof(MapJob);
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++)
        for (int i = 0; i < stage->map.count; i++)
            if (has_far_table(&stage->map.steps[i]))
                size += step_table_size(&stage->map.steps[i]);
    return size;
}

size_t stages_memory_size(const Plan *plan, size_t count)
{
    const size_t entries = count * most_bins(plan);
    return arena_span(stages_staging_size(plan, count)) + arena_span(entries * sizeof(Count)) +
           arena_span(entries * sizeof(uint16_t));
}

static bool has_step(const Map *map, StepKind kind)
{
    for (int i = 0; i < map->count; i++)
        if (map->steps[i].kind == kind)
            return true;
    return false;
}

/* Where all of a colour image's samples are treated alike, it is a gray one three times as wide. */
static bool works_by_sample(const Stage *stage)
{
    for (int i = 0; i < stage->map.count; i++)
        if (stage->map.steps[i].kind != STEP_CURVE)
            return false;
    return format_channels(stage->map.in) == 3 && stage->measure != MEASURE_LUMA;
}

void frame_release_textures(Frame *frame)
{
    while (frame->texture_count)
        texture_release(&frame->textures[--frame->texture_count]);
}

static imgpipe_status find_texture(const Slice *slice, const imgpipe_view *view, Texture *texture)
{
    Frame *frame = slice->frame;
    if (arena_holds(slice->memory, view->data)) {
        *texture = slice->memory->texture;
    } else if (arena_holds(slice->pictures, view->data)) {
        *texture = slice->pictures->texture;
    } else if (frame->texture_count < FRAME_TEXTURES) {
        const size_t size =
            view_pitch(view) * (size_t)(view->shape.height - 1) + shape_row_size(view->shape);
        TRY(texture_bind(texture, slice->gpu, view_lowest(view), size));
        if (texture->base)
            frame->textures[frame->texture_count++] = *texture;
    }
    return IMGPIPE_OK;
}

static imgpipe_status write_jobs(const Slice *slice, const Stage *stage, MapJob *jobs)
{
    const int64_t spread = works_by_sample(stage) ? 3 : 1;
    const bool textured = has_step(&stage->map, STEP_GRAY);
    for (unsigned i = 0; i < slice->count; i++) {
        route_advance(&slice->routes[i], stage);
        const imgpipe_view *from = &slice->routes[i].from, *to = &slice->routes[i].to;
        const int rows = view_is_packed(from) && view_is_packed(to) ? 1 : from->shape.height;
        const int64_t width = spread * from->shape.width * (from->shape.height / rows);
        jobs[i] = (MapJob){.from = from->data,
                           .to = to->data,
                           .from_stride = from->stride,
                           .to_stride = to->stride,
                           .width = width,
                           .rows = (uint32_t)rows,
                           .row_groups = map_row_groups(width)};
        if (textured)
            TRY(find_texture(slice, from, &jobs[i].texture));
    }
    return IMGPIPE_OK;
}

static imgpipe_status write_staging(const Slice *slice, MapJob *jobs)
{
    const Plan *plan = slice->plan;
    uint8_t *tables = (uint8_t *)(jobs + (size_t)plan->count * slice->count);
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
        TRY(write_jobs(slice, stage, jobs));
        jobs += slice->count;
        for (const Step *step = stage->map.steps; step < stage->map.steps + stage->map.count;
             step++)
            if (has_far_table(step))
                tables = mempcpy(tables, step->curve.table, step_table_size(step));
    }
    return IMGPIPE_OK;
}

/* Sets the stage's map as the kernel needs it. Moves `tables` past those of the stage. */
static void set_map(MapLaunch *launch, const Stage *stage, const uint8_t **tables)
{
    Map *map = &launch->map;
    *map = stage->map;
    if (works_by_sample(stage)) {
        map->in = format_gray(map->in);
        map->out = format_gray(map->out);
    }
    for (int i = 0; i < map->count; i++) {
        Step *step = &map->steps[i];
        if (has_far_table(step)) {
            step->curve.table = *tables;
            *tables += step_table_size(step);
        } else if (step->curve.table) {
            memcpy(launch->near_tables[i], step->curve.table, sizeof(launch->near_tables[i]));
        }
    }
}

static void count_groups(MapLaunch *launch, const MapJob *jobs)
{
    launch->total_groups = launch->most_groups = 0;
    for (unsigned i = 0; i < launch->count; i++) {
        const size_t groups = (size_t)jobs[i].rows * jobs[i].row_groups;
        launch->total_groups += groups;
        launch->most_groups = size_max(launch->most_groups, groups);
    }
}

imgpipe_status stages_launch(const Slice *slice)
{
    const Plan *plan = slice->plan;
    const size_t size = stages_staging_size(plan, slice->count);
    MapJob *staged = arena_take(&slice->frame->staging, size);
    MapJob *jobs = arena_take(slice->memory, size);
    TRY(write_staging(slice, staged));
    if (size > (size_t)plan->count * sizeof(MapJob))
        TRY(CUDA(cudaMemcpyAsync(jobs, staged, size, cudaMemcpyHostToDevice, slice->stream)));

    const size_t entries = slice->count * most_bins(plan);
    Count *counts = arena_take(slice->memory, entries * sizeof(Count));
    uint8_t *measured = arena_take(slice->memory, entries * sizeof(uint16_t));
    const uint8_t *tables = (const uint8_t *)(jobs + (size_t)plan->count * slice->count);
    for (int i = 0; i < plan->count; i++) {
        const Stage *stage = &plan->stages[i];
        MapLaunch launch = {.measure = stage->measure,
                            .store = stage_stores(stage),
                            .jobs = jobs + (size_t)i * slice->count,
                            .count = slice->count,
                            .only_job = staged[(size_t)i * slice->count],
                            .counts = counts,
                            .tables = measured,
                            .processors = slice->gpu->processors};
        set_map(&launch, stage, &tables);
        count_groups(&launch, staged + (size_t)i * slice->count);
        if (stage->measure)
            TRY(CUDA(cudaMemsetAsync(counts, 0, sizeof(Count) * slice->count * stage->rule.bins,
                                     slice->stream)));
        TRY(CUDA(launch_map(&launch, slice->stream)));
        if (stage->measure)
            TRY(CUDA(launch_tables(stage->rule, counts, measured, slice->count, slice->stream)));
    }
    return IMGPIPE_OK;
}
