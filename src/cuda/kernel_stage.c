/* A stage with a kernel, and the curves that ride on its loads and stores. */
#include <string.h>

#include "kernels/cuda/kernel_launch.h"
#include "src/cuda/icc_tables.h"
#include "src/cuda/stage.h"
#include "src/cuda/weights.h"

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

static size_t lab_size(const Stage *stage)
{
    return stage->kernel.kind == KERNEL_SPACE && stage->kernel.space.tables ? sizeof(LabTables) : 0;
}

static size_t tables_size(const Stage *stage)
{
    return fixed_size(&stage->map) + fixed_size(&stage->after) + lab_size(stage);
}

static void write_tables(const Stage *stage, uint8_t *tables)
{
    if (fixed_size(&stage->map))
        tables = mempcpy(tables, curve_of(&stage->map)->table, TABLE_SIZE);
    if (fixed_size(&stage->after))
        tables = mempcpy(tables, curve_of(&stage->after)->table, TABLE_SIZE);
    if (lab_size(stage))
        memcpy(tables, stage->kernel.space.tables, sizeof(LabTables));
}

static Tables tables_of(const Map *map, const uint8_t *fixed, const uint8_t *measured)
{
    return fixed_size(map) ? (Tables){fixed, 0}
           : curve_of(map) ? (Tables){measured, TABLE_SIZE}
                           : (Tables){NULL, 0};
}

static void set_resampling(KernelJob *job, Resampling resampling)
{
    job->resample.resampling = resampling;
    job->from = resampling_source(&resampling, job->from);
}

static imgpipe_status write_jobs(const Slice *slice, const Stage *stage, void *staged)
{
    const Kernel *kernel = &stage->kernel;
    KernelJob *job = staged;
    for (Route *route = slice->routes; route < slice->routes + slice->count; route++, job++) {
        const Binding *binding = route->binding;
        const Numbers *numbers = &binding->nodes[stage->node].numbers;
        *job = (KernelJob){binding_view(binding, stage->from), binding_view(binding, stage->to),
                           route->scratch, .numbers = *numbers};
        if (stage->other != NO_IMAGE)
            job->other = binding_view(binding, stage->other);
        else if (!stage_stores(stage))
            job->findings = slice->findings + (route - slice->routes);
        else if (kernel->kind == KERNEL_MOVE)
            job->window = move_window(&numbers->move, &job->from, job->to.shape);
        else if (kernel->kind == KERNEL_RESIZE)
            job->method = resize_method(kernel->filter, job->from.shape, job->to.shape);
        else if (kernel->kind == KERNEL_RESAMPLE)
            set_resampling(job, binding_resampling(binding, stage));
        else if (kernel->kind == KERNEL_CLAHE)
            job->tiling = clahe_tiling(kernel->clahe, job->from.shape);
    }
    if (kernel->kind == KERNEL_ICC)
        return icc_tables_provide(slice, stage, staged);
    return kernel->kind == KERNEL_RESAMPLE ? weights_provide(slice, staged) : IMGPIPE_OK;
}

static KernelLauncher *launcher_of(const Stage *stage)
{
    static KernelLauncher *const ways[] = {[WAY_TILE] = launch_small_stencil,
                                           [WAY_SUMS] = launch_sums,
                                           [WAY_TWO_PASSES] = launch_separable,
                                           [WAY_HISTOGRAM] = launch_histogram_median,
                                           [WAY_WHOLE_WINDOW] = launch_any_stencil};
    static KernelLauncher *const kinds[KERNEL_KINDS] = {[KERNEL_COMBINE] = launch_combine,
                                                        [KERNEL_CANNY] = launch_canny,
                                                        [KERNEL_CLAHE] = launch_clahe,
                                                        [KERNEL_RESIZE] = launch_resize,
                                                        [KERNEL_RESAMPLE] = launch_resample,
                                                        [KERNEL_MOVE] = launch_move,
                                                        [KERNEL_WARP] = launch_warp,
                                                        [KERNEL_CONVERT] = launch_convert,
                                                        [KERNEL_ALPHA] = launch_alpha,
                                                        [KERNEL_BOUNDS] = launch_bounds,
                                                        [KERNEL_OVERLAY] = launch_overlay,
                                                        [KERNEL_SPACE] = launch_space,
                                                        [KERNEL_ADJUST] = launch_adjust,
                                                        [KERNEL_BILATERAL] = launch_bilateral,
                                                        [KERNEL_SKEW] = launch_skew,
                                                        [KERNEL_SIEVE] = launch_sieve,
                                                        [KERNEL_ICC] = launch_icc};
    const Kernel *kernel = &stage->kernel;
    return kernel->kind != KERNEL_STENCIL ? kinds[kernel->kind]
           : kernel->stencil.on_mask      ? launch_mask_stencil
                                          : ways[stencil_gpu_way(&kernel->stencil, stage->map.out)];
}

static imgpipe_status launch(const Slice *slice, const Stage *stage, const Staged *staged)
{
    const Map *map = &stage->map;
    KernelLaunch batch = {.kernel = stage->kernel,
                          .loaded = map->in,
                          .format = map->out,
                          .before = tables_of(map, staged->tables, staged->measured),
                          .after = tables_of(&stage->after, staged->tables + fixed_size(map), NULL),
                          .counts = stage->measure ? staged->counts : NULL,
                          .copies = staged->copies,
                          .count = slice->count,
                          .jobs = staged->jobs,
                          .only_job = *(const KernelJob *)staged->host_jobs,
                          .host_jobs = staged->host_jobs};
    if (slice->tensor)
        batch.tensor = *slice->tensor;
    if (map->in != map->out)
        memcpy(batch.gray, map->steps[0].k, sizeof(batch.gray));
    if (lab_size(stage))
        batch.kernel.space.tables =
            (const LabTables *)(staged->tables + tables_size(stage) - sizeof(LabTables));
    KernelLauncher *const launch_kernel = launcher_of(stage);
    return CUDA(launch_kernel(&batch, slice->stream));
}

const StageKind kernel_stage = {sizeof(KernelJob), tables_size, write_tables, write_jobs, launch};
