#include "src/plan/executor.h"

#include "src/base/error.h"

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
