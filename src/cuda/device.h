/* GPUs, and the errors of CUDA calls. */
#ifndef CUDA_DEVICE_H
#define CUDA_DEVICE_H

#include <cuda_runtime_api.h>

#include "src/base/error.h"
#include "src/cuda/driver.h"

/* What the executor needs to know of a GPU. */
typedef struct Gpu {
    int index;
    int processors;
    int texture_alignment;
    size_t max_texels; /* known once texture_find_limit has run */
} Gpu;

/* An index of -1 stands for the calling thread's current GPU. */
imgpipe_status gpu_find(int index, Gpu *gpu);

/* Gives the last error as the reason. */
imgpipe_status gpu_fail_unusable(int index);

/* Makes the GPU current for this thread. gpu_leave gives it back the context it had, or none. */
imgpipe_status gpu_enter(const Gpu *gpu, CUcontext *previous);
imgpipe_status gpu_leave(CUcontext previous, imgpipe_status status);

void cuda_set_error(cudaError_t error, const char *call);

static inline imgpipe_status cuda_status(cudaError_t error, const char *call)
{
    if (error == cudaSuccess)
        return IMGPIPE_OK;
    cuda_set_error(error, call);
    return error == cudaErrorMemoryAllocation ? IMGPIPE_ERROR_MEMORY : IMGPIPE_ERROR_DEVICE;
}

#define CUDA(call) cuda_status((call), #call)

/* For freeing: a failure there means that the GPU is lost, which the next real call reports. */
#define CUDA_RELEASE(call) ((call) == cudaSuccess ? (void)0 : (void)cudaGetLastError())

#endif
