/* For threads that write to the caller's memory without an executor, and beside its streams. */
#include <stdatomic.h>
#include <stdlib.h>

#include "src/cuda/cuda.h"
#include "src/cuda/device.h"

struct Fence {
    Gpu gpu;
    cudaEvent_t event;
    atomic_bool is_passed;
};

static imgpipe_status record(Fence *fence, cudaStream_t stream)
{
    TRY(CUDA(
        cudaEventCreateWithFlags(&fence->event, cudaEventDisableTiming | cudaEventBlockingSync)));
    return CUDA(cudaEventRecord(fence->event, stream));
}

imgpipe_status cuda_fence_new(int index, void *stream, Fence **fence)
{
    Fence *made = calloc(1, sizeof(*made));
    if (!made)
        return fail_memory();
    made->gpu.index = index;
    CUcontext previous;
    imgpipe_status status = gpu_enter(&made->gpu, &previous);
    if (!status)
        status = gpu_leave(previous, record(made, stream));
    if (status)
        cuda_fence_free(made);
    else
        *fence = made;
    return status;
}

imgpipe_status cuda_fence_wait(Fence *fence)
{
    if (fence->is_passed)
        return IMGPIPE_OK;
    CUcontext previous;
    TRY(gpu_enter(&fence->gpu, &previous));
    TRY(gpu_leave(previous, CUDA(cudaEventSynchronize(fence->event))));
    fence->is_passed = true;
    return IMGPIPE_OK;
}

void cuda_fence_free(Fence *fence)
{
    CUcontext previous;
    if (fence && fence->event && !gpu_enter(&fence->gpu, &previous)) {
        CUDA_RELEASE(cudaEventDestroy(fence->event));
        (void)gpu_leave(previous, IMGPIPE_OK);
    }
    free(fence);
}

static imgpipe_status copy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    cudaStream_t stream;
    TRY(CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)));
    imgpipe_status status = CUDA(cudaMemcpyAsync(to, from, size, kind, stream));
    if (!status)
        status = CUDA(cudaStreamSynchronize(stream));
    CUDA_RELEASE(cudaStreamDestroy(stream));
    return status;
}

imgpipe_status cuda_copy(int index, void *to, const void *from, imgpipe_memory from_memory,
                         size_t size)
{
    const enum cudaMemcpyKind kind =
        from_memory == IMGPIPE_HOST ? cudaMemcpyHostToDevice : cudaMemcpyDeviceToDevice;
    CUcontext previous;
    TRY(gpu_enter(&(Gpu){.index = index}, &previous));
    return gpu_leave(previous, copy(to, from, size, kind));
}
