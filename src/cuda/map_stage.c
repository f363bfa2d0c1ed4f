/* A stage without a kernel: only its map. */
#include <string.h>

#include "src/cuda/stage.h"
#include "src/cuda/texture.h"

static bool has_far_table(const Step *step)
{
    return step->curve.table && !step_has_near_table(step);
}

static size_t tables_size(const Stage *stage)
{
    size_t size = 0;
    for (int i = 0; i < stage->map.count; i++)
        if (has_far_table(&stage->map.steps[i]))
            size += step_table_size(&stage->map.steps[i]);
    return size;
}

static void write_tables(const Stage *stage, uint8_t *tables)
{
    for (const Step *step = stage->map.steps; step < stage->map.steps + stage->map.count; step++)
        if (has_far_table(step))
            tables = mempcpy(tables, step->curve.table, step_table_size(step));
}

/* Where all of a colour image's samples are treated alike, it is a gray one three times as wide. */
static bool goes_by_sample(const Stage *stage)
{
    for (int i = 0; i < stage->map.count; i++)
        if (stage->map.steps[i].kind != STEP_CURVE)
            return false;
    return format_channels(stage->map.in) == 3 && stage->measure != MEASURE_LUMA;
}

void in_flight_release_textures(InFlight *flight)
{
    while (flight->texture_count)
        texture_release(&flight->textures[--flight->texture_count]);
}

static imgpipe_status find_texture(const Slice *slice, const imgpipe_view *view, Texture *texture)
{
    InFlight *flight = slice->flight;
    if (arena_holds(slice->memory, view->data)) {
        *texture = slice->memory->texture;
    } else if (arena_holds(slice->pictures, view->data)) {
        *texture = slice->pictures->texture;
    } else if (flight->texture_count < SLICE_TEXTURES) {
        const size_t size =
            view_pitch(view) * (size_t)(view->shape.height - 1) + shape_row_size(view->shape);
        TRY(texture_bind(texture, slice->gpu, view_lowest(view), size));
        if (texture->base)
            flight->textures[flight->texture_count++] = *texture;
    }
    return IMGPIPE_OK;
}

static imgpipe_status write_jobs(const Slice *slice, const Stage *stage, void *staged)
{
    MapJob *jobs = staged;
    const int64_t spread = goes_by_sample(stage) ? 3 : 1;
    const bool textured = map_has_step(&stage->map, STEP_GRAY);
    for (unsigned i = 0; i < slice->count; i++) {
        const imgpipe_view views[] = {binding_view(slice->routes[i].binding, stage->from),
                                      binding_view(slice->routes[i].binding, stage->to)};
        const imgpipe_view *from = &views[0], *to = &views[1];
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

/* Sets the stage's map as the kernel needs it. */
static void set_map(MapLaunch *launch, const Stage *stage, const uint8_t *tables)
{
    Map *map = &launch->map;
    *map = stage->map;
    if (goes_by_sample(stage)) {
        map->in = format_gray(map->in);
        map->out = format_gray(map->out);
    }
    for (int i = 0; i < map->count; i++) {
        Step *step = &map->steps[i];
        if (has_far_table(step)) {
            step->curve.table = tables;
            tables += step_table_size(step);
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

static imgpipe_status launch(const Slice *slice, const Stage *stage, const Staged *staged)
{
    MapLaunch launch = {.measure = stage->measure,
                        .store = stage_stores(stage),
                        .jobs = staged->jobs,
                        .count = slice->count,
                        .only_job = *(const MapJob *)staged->host_jobs,
                        .counts = staged->counts,
                        .tables = staged->measured,
                        .processors = slice->gpu->processors};
    set_map(&launch, stage, staged->tables);
    count_groups(&launch, staged->host_jobs);
    return CUDA(launch_map(&launch, slice->stream));
}

const StageKind map_stage = {sizeof(MapJob), tables_size, write_tables, write_jobs, launch};
