#include "src/core/executor.h"

#include "src/core/error.h"
#include "src/cpu/cpu.h"
#include "src/cuda/cuda.h"
#include "src/ops/reference.h"
#include "src/plan/plan.h"

unsigned run_style(const Run *run, imgpipe_memory runs_in)
{
    unsigned style = plan_style(run->fuse, runs_in);
    for (size_t i = 0; i < run->count; i++)
        style |= run->inputs[i].data == run->outputs[i].data ? PLAN_IN_PLACE : 0;
    return style;
}

const char *device_kind_name(DeviceKind kind)
{
    static const char *const names[] = {[DEVICE_AUTO] = "auto",
                                        [DEVICE_CPU] = "cpu",
                                        [DEVICE_CUDA] = "cuda",
                                        [DEVICE_REFERENCE] = "reference"};
    return names[kind];
}

imgpipe_status device_for_memory(Device *device, imgpipe_memory memory)
{
    if (device->kind == DEVICE_AUTO)
        *device = (Device){memory == IMGPIPE_CUDA ? DEVICE_CUDA : DEVICE_CPU, -1};
    if (memory == IMGPIPE_CUDA && device->kind != DEVICE_CUDA)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the device \"%s\" can't reach CUDA memory",
                    device_kind_name(device->kind));
    return IMGPIPE_OK;
}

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

void executor_close(Executor *executor)
{
    if (executor)
        executor->close(executor);
}

void executor_rest(Executor *executor)
{
    if (executor && executor->rest)
        executor->rest(executor);
}

imgpipe_status executor_run(Executor *executor, const Run *run)
{
    return run->count ? executor->run(executor, run) : IMGPIPE_OK;
}

imgpipe_status executor_copy(Executor *executor, const imgpipe_view *to, const imgpipe_view *from,
                             void *stream)
{
    imgpipe_pipeline *nothing;
    TRY(imgpipe_parse(NULL, "", &nothing));
    const imgpipe_status status =
        executor->run(executor, &(Run){nothing, from, to, 1, true, stream});
    imgpipe_pipeline_free(nothing);
    return status;
}
