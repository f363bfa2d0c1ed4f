#include "src/ops/explain.h"

#include "src/base/error.h"
#include "src/ops/resolve.h"
#include "src/plan/executor.h"
#include "src/plan/plugin_call.h"

static const char *step_name(const Step *step)
{
    switch (step->kind) {
    case STEP_CURVE:
        return step->curve.table ? "table" : "per-image table";
    case STEP_LUMA_CURVE:
        return "per-image table on luma";
    case STEP_GRAY:
        return "gray";
    case STEP_IN_RANGE:
        return "range test";
    case STEP_FLATTEN:
        return "flatten";
    case STEP_ALPHA:
        return "alpha";
    default:
        return "matrix";
    }
}

static const char *stage_name(const Stage *stage)
{
    static const char *const names[KERNEL_KINDS] = {
        [KERNEL_NONE] = "map",          [KERNEL_STENCIL] = "stencil",
        [KERNEL_COMBINE] = "map",       [KERNEL_CANNY] = "whole-image",
        [KERNEL_CLAHE] = "whole-image", [KERNEL_RESIZE] = "resample",
        [KERNEL_RESAMPLE] = "resample", [KERNEL_MOVE] = "geometry",
        [KERNEL_WARP] = "resample",     [KERNEL_CONVERT] = "map",
        [KERNEL_ALPHA] = "map",         [KERNEL_BOUNDS] = "measure",
        [KERNEL_PLUGIN] = "plugin",     [KERNEL_OVERLAY] = "map",
        [KERNEL_SPACE] = "map",         [KERNEL_ADJUST] = "whole-image",
        [KERNEL_BILATERAL] = "stencil", [KERNEL_SKEW] = "measure",
        [KERNEL_SIEVE] = "whole-image", [KERNEL_ICC] = "map"};
    return stage->measure && !stage->kernel.kind ? "reduce" : names[stage->kernel.kind];
}

static imgpipe_status explain_kernel(Buffer *text, const Kernel *kernel)
{
    static const char *const stencils[] = {
        [STENCIL_GAUSS] = "Gaussian", [STENCIL_FLOAT_GAUSS] = "Gaussian",
        [STENCIL_BOX] = "mean",       [STENCIL_SAUVOLA] = "mean and deviation",
        [STENCIL_CONV] = "kernel",    [STENCIL_SOBEL] = "Sobel",
        [STENCIL_MEDIAN] = "median",  [STENCIL_MIN] = "minimum",
        [STENCIL_MAX] = "maximum"};
    static const char *const others[KERNEL_KINDS] = {[KERNEL_COMBINE] = "difference",
                                                     [KERNEL_OVERLAY] = "lay over",
                                                     [KERNEL_SPACE] = "change of colour space",
                                                     [KERNEL_ICC] = "the profile's tables",
                                                     [KERNEL_ADJUST] =
                                                         "mean gray, changes of colour",
                                                     [KERNEL_CANNY] = "edges, hysteresis",
                                                     [KERNEL_CLAHE] = "tables of tiles, blend",
                                                     [KERNEL_RESIZE] = "resize",
                                                     [KERNEL_RESAMPLE] = "resize by tables",
                                                     [KERNEL_MOVE] = "move",
                                                     [KERNEL_WARP] = "warp",
                                                     [KERNEL_BILATERAL] = "bilateral mean",
                                                     [KERNEL_CONVERT] = "convert",
                                                     [KERNEL_ALPHA] = "weigh by alpha",
                                                     [KERNEL_BOUNDS] = "box within the margins",
                                                     [KERNEL_SKEW] = "slope of the lines",
                                                     [KERNEL_SIEVE] = "connected components",
                                                     [KERNEL_PLUGIN] = "its own function"};
    const Stencil *stencil = &kernel->stencil;
    if (kernel->kind == KERNEL_COMBINE && kernel->combine.kind > COMBINE_ABSDIFF)
        return buffer_printf(text, ", arithmetic");
    if (kernel->kind != KERNEL_STENCIL)
        return kernel->kind ? buffer_printf(text, ", %s", others[kernel->kind]) : IMGPIPE_OK;
    TRY(buffer_printf(text, ", %dx%d %s", stencil->size, stencil->size, stencils[stencil->kind]));
    return stencil->and_back ? buffer_printf(text, " and %s", stencils[stencil_opposite(stencil)])
                             : IMGPIPE_OK;
}

static imgpipe_status explain_steps(Buffer *text, const Map *map)
{
    for (int i = 0; i < map->count; i++)
        TRY(buffer_printf(text, ", %s", step_name(&map->steps[i])));
    return IMGPIPE_OK;
}

static const char *name_of(const imgpipe_pipeline *pipeline, int node)
{
    const Op *op = pipeline_op(pipeline, node);
    return op->file ? "a file" : op_as_written(op)->type->name;
}

static imgpipe_status explain_stage(Buffer *text, const imgpipe_pipeline *pipeline,
                                    const Stage *stage)
{
    static const char *const measures[] = {[MEASURE_LEVELS] = "histogram",
                                           [MEASURE_LUMA] = "histogram of luma",
                                           [MEASURE_RANGE] = "range of levels"};
    const Map *map = &stage->map;
    TRY(buffer_printf(text, "%s [", stage_name(stage)));
    for (int node = imax(stage->first_node, 1); node <= stage->last_node; node++)
        if (node == stage->first_node || !pipeline_op(pipeline, node)->part)
            TRY(buffer_printf(text, "%s%s", node > stage->first_node ? "," : "",
                              name_of(pipeline, node)));
    TRY(buffer_printf(text, "]: load %s", format_name(map->in)));
    TRY(explain_steps(text, map));
    TRY(explain_kernel(text, &stage->kernel));
    TRY(explain_steps(text, &stage->after));
    if (stage->measure)
        TRY(buffer_printf(text, ", %s", measures[stage->measure]));
    if (stage_stores(stage))
        TRY(buffer_printf(text, ", store %s", format_name(stage->after.out)));
    return buffer_printf(text, "\n");
}

static imgpipe_status explain_transfer(Buffer *text, const char *what, imgpipe_shape shape,
                                       const char *coded)
{
    if (coded)
        return buffer_printf(text, "  %s: %s bytes, whose codec runs on the GPU\n", what, coded);
    return buffer_printf(text, "  %s: %dx%d %s, %zu bytes\n", what, shape.width, shape.height,
                         format_name(shape.format), shape_size(shape));
}

imgpipe_status plan_explain(Buffer *text, Device device, bool fuse,
                            const imgpipe_pipeline *pipeline, imgpipe_shape input,
                            imgpipe_memory memory, CodedEnds coded)
{
    Node nodes[PIPELINE_MAX_NODES] = {{.shape = input}};
    TRY(resolve_ahead(&(Resolver){pipeline, .nodes = nodes}));
    TRY(device_for_memory(&device, memory));
    TRY(buffer_printf(text, "%dx%d %s on %s\n", input.width, input.height,
                      format_name(input.format), device_kind_name(device.kind)));
    if (device.kind == DEVICE_REFERENCE) {
        for (int i = 0; i < pipeline->count; i++)
            TRY(buffer_printf(text, "  stage %d: %s, in plain C\n", i + 1,
                              name_of(pipeline, i + 1)));
        return buffer_printf(text, "  no transfers\n");
    }

    const Plan *plan;
    const imgpipe_memory runs_in = device.kind == DEVICE_CUDA ? IMGPIPE_CUDA : IMGPIPE_HOST;
    TRY(pipeline_plan(pipeline, input.format, plan_style(fuse, runs_in), &plan));
    const bool transfers = device.kind == DEVICE_CUDA && memory == IMGPIPE_HOST;
    if (transfers)
        TRY(explain_transfer(text, "upload", input, coded.up));
    const Binding binding = {plan, .nodes = nodes};
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
        const bool round_trip = runs_in == IMGPIPE_CUDA && stage->kernel.kind == KERNEL_PLUGIN &&
                                !plugin_runs_on_gpu(stage->kernel.call);
        if (round_trip)
            TRY(explain_transfer(text, "round trip, down to the CPU",
                                 binding_shape(&binding, stage->from), NULL));
        TRY(buffer_printf(text, "  stage %td: ", stage - plan->stages + 1));
        TRY(explain_stage(text, pipeline, stage));
        if (round_trip)
            TRY(explain_transfer(text, "round trip, up again", binding_shape(&binding, stage->to),
                                 NULL));
    }
    for (int i = 0; transfers && i < pipeline->output_count; i++)
        TRY(explain_transfer(text, "download", nodes[pipeline->outputs[i]].shape, coded.down));
    const bool stays = !transfers && (runs_in == IMGPIPE_HOST || pipeline_stays_on_gpu(pipeline));
    return stays ? buffer_printf(text, "  no transfers\n") : IMGPIPE_OK;
}
