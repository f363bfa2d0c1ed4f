/* A stage with work, and the curves that ride on its loads and stores. */
#include <string.h>

#include "kernels/cuda/work_launch.h"
#include "src/cuda/stage.h"

enum { TABLE_SIZE = 256 };

/* The curve that a riding map ends with, if any. */
static const Curve *curve_of(const Map *map)
{
    const Step *last = map->count ? &map->steps[map->count - 1] : NULL;
    return last && last->kind == STEP_CURVE ? &last->curve : NULL;
}

static size_t fixed_size(const Map *map)
{
    return curve_of(map) && curve_of(map)->table ? TABLE_SIZE : 0;
}

static size_t tables_size(const Stage *stage)
{
    return fixed_size(&stage->map) + fixed_size(&stage->after);
}

static void write_tables(const Stage *stage, uint8_t *tables)
{
    if (fixed_size(&stage->map))
        tables = mempcpy(tables, curve_of(&stage->map)->table, TABLE_SIZE);
    if (fixed_size(&stage->after))
        memcpy(tables, curve_of(&stage->after)->table, TABLE_SIZE);
}

static Tables tables_of(const Map *map, const uint8_t *fixed, const uint8_t *measured)
{
    return fixed_size(map) ? (Tables){fixed, 0}
           : curve_of(map) ? (Tables){measured, TABLE_SIZE}
                           : (Tables){NULL, 0};
}

static imgpipe_status write_jobs(const Slice *slice, const Stage *stage, void *room)
{
    const Work *work = &stage->work;
    WorkJob *job = room;
    for (Route *route = slice->routes; route < slice->routes + slice->count; route++, job++) {
        const Binding *binding = route->binding;
        const Numbers *numbers = &binding->nodes[stage->node].numbers;
        *job = (WorkJob){binding_view(binding, stage->from), binding_view(binding, stage->to),
                         route->work, .numbers = *numbers};
        if (stage->other != NO_IMAGE)
            job->other = binding_view(binding, stage->other);
        else if (!stage_stores(stage))
            job->findings = slice->findings + (route - slice->routes);
        else if (work->kind == WORK_MOVE)
            job->window = move_window(&numbers->move, &job->from, job->to.shape);
        else if (work->kind == WORK_RESIZE)
            job->method = resize_method(work->filter, job->from.shape, job->to.shape);
        else if (work->kind == WORK_CLAHE)
            job->tiling = clahe_tiling(work->clahe, job->from.shape);
    }
    return IMGPIPE_OK;
}

static WorkLauncher *launcher_of(const Stage *stage)
{
    static WorkLauncher *const ways[] = {[WAY_TILE] = launch_small_stencil,
                                         [WAY_SUMS] = launch_sums,
                                         [WAY_TWO_PASSES] = launch_separable,
                                         [WAY_HISTOGRAM] = launch_histogram_median,
                                         [WAY_WHOLE_WINDOW] = launch_any_stencil};
    static WorkLauncher *const kinds[WORK_KINDS] = {
        [WORK_COMBINE] = launch_combine, [WORK_CANNY] = launch_canny,
        [WORK_CLAHE] = launch_clahe,     [WORK_RESIZE] = launch_resize,
        [WORK_MOVE] = launch_move,       [WORK_TURN] = launch_turn,
        [WORK_CONVERT] = launch_convert, [WORK_ALPHA] = launch_alpha,
        [WORK_BOUNDS] = launch_bounds};
    const Work *work = &stage->work;
    return work->kind != WORK_STENCIL ? kinds[work->kind]
           : work->stencil.on_mask    ? launch_mask_stencil
                                      : ways[stencil_gpu_way(&work->stencil, stage->map.out)];
}

static imgpipe_status launch(const Slice *slice, const Stage *stage, const Staged *staged)
{
    const Map *map = &stage->map;
    WorkLaunch batch = {.work = stage->work,
                        .loaded = map->in,
                        .format = map->out,
                        .before = tables_of(map, staged->tables, staged->measured),
                        .after = tables_of(&stage->after, staged->tables + fixed_size(map), NULL),
                        .counts = stage->measure ? staged->counts : NULL,
                        .copies = staged->copies,
                        .count = slice->count,
                        .jobs = staged->jobs,
                        .only_job = *(const WorkJob *)staged->host_jobs,
                        .host_jobs = staged->host_jobs};
    if (map->in != map->out)
        memcpy(batch.gray, map->steps[0].k, sizeof(batch.gray));
    WorkLauncher *const launch_work = launcher_of(stage);
    return CUDA(launch_work(&batch, slice->stream));
}

const StageKind work_stage = {sizeof(WorkJob), tables_size, write_tables, write_jobs, launch};
