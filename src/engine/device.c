#include "src/engine/device.h"

#include "src/base/error.h"
#include "src/cpu/cpu.h"
#include "src/cuda/cuda.h"
#include "src/ops/colour.h"
#include "src/ops/reference.h"
#include "src/plan/planner.h"

/* A kernel that is given a wrong pointer would take the caller's whole CUDA context down. */
imgpipe_status device_for_views(Device *device, const imgpipe_view *views, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (views[i].memory == IMGPIPE_CUDA) {
            TRY(device_for_memory(device, IMGPIPE_CUDA));
            TRY(cuda_find_owner(views[i].data, &device->index));
        }
    return IMGPIPE_OK;
}

imgpipe_status executor_open(Device device, int threads, Executor **executor)
{
    *executor = NULL;
    switch (device.kind) {
    case DEVICE_CUDA:
        return cuda_open(device.index, threads, executor);
    case DEVICE_REFERENCE:
        return reference_open(executor);
    default:
        return cpu_open(isa_best(), threads, executor);
    }
}

static imgpipe_status plan_copy(Planner *planner, imgpipe_format to, imgpipe_format from)
{
    TRY(planner_start(planner, PLAN_FUSED));
    TRY(planner_source(planner, from));
    TRY(planner_convert(planner, to));
    return planner_finish(planner, (int[]){planner_keep(planner)}, 1);
}

imgpipe_status executor_copy(Executor *executor, const imgpipe_view *to, const imgpipe_view *from,
                             void *stream)
{
    if (!executor->run) {
        reference_convert(from, to);
        return IMGPIPE_OK;
    }
    Planner planner;
    imgpipe_status status = plan_copy(&planner, to->shape.format, from->shape.format);
    if (!status) {
        Node node = {.shape = from->shape};
        imgpipe_view given[] = {*to, *from}, placed[2]; /* outputs have the first slots */
        Binding binding = {planner.plan, &node, .given = given, .placed = placed};
        binding_select_phase(&binding, 0);
        status = executor->run(executor, &(Batch){&binding, 1, true, .stream = stream});
    }
    plan_free(planner.plan);
    return status;
}
