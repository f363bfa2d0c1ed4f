#include "src/cuda/device.h"

#include <string.h>

#include "src/cuda/cuda.h"

void cuda_set_error(cudaError_t error, const char *call)
{
    (void)cudaGetLastError(); /* clears it, or a later call would seem to fail too */
    if (error == cudaErrorMemoryAllocation)
        error_set("out of GPU memory");
    else
        error_set("%.*s failed: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
}

/* Why no GPU can be used, or NULL. */
static const char *count_gpus(int *count)
{
    int driver = 0;
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaSuccess)
        return NULL;
    (void)cudaGetLastError();
    /* CUDA calls a missing driver an old one. */
    if (cudaDriverGetVersion(&driver) == cudaSuccess && !driver)
        return "no NVIDIA driver is installed";
    return cudaGetErrorString(error);
}

imgpipe_status gpu_find(int index, Gpu *gpu)
{
    int count;
    const char *reason = count_gpus(&count);
    if (reason)
        return fail(IMGPIPE_ERROR_DEVICE, "no usable GPU: %s", reason);
    if (index >= count)
        return fail(IMGPIPE_ERROR_DEVICE, "there is no cuda:%d; the last GPU is cuda:%d", index,
                    count - 1);
    if (index < 0)
        TRY(CUDA(cudaGetDevice(&index)));
    gpu->index = index;
    TRY(CUDA(cudaDeviceGetAttribute(&gpu->processors, cudaDevAttrMultiProcessorCount, index)));
    TRY(CUDA(cudaDeviceGetAttribute(&gpu->texture_alignment, cudaDevAttrTextureAlignment, index)));
    return CUDA(
        cudaDeviceGetAttribute(&gpu->max_texels, cudaDevAttrMaxTexture1DLinearWidth, index));
}

imgpipe_status gpu_enter(const Gpu *gpu, int *previous)
{
    TRY(CUDA(cudaGetDevice(previous)));
    return *previous == gpu->index ? IMGPIPE_OK : CUDA(cudaSetDevice(gpu->index));
}

imgpipe_status gpu_leave(const Gpu *gpu, int previous, imgpipe_status status)
{
    const cudaError_t error = previous == gpu->index ? cudaSuccess : cudaSetDevice(previous);
    return status ? status : cuda_status(error, "cudaSetDevice");
}

imgpipe_status cuda_find_owner(const void *memory, int *index)
{
    struct cudaPointerAttributes attributes;
    if (CUDA(cudaPointerGetAttributes(&attributes, memory))) {
        Gpu gpu;
        TRY(gpu_find(-1, &gpu)); /* the likely cause, in better words */
        return IMGPIPE_ERROR_DEVICE;
    }
    if (attributes.type == cudaMemoryTypeUnregistered)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a view says IMGPIPE_CUDA, but is in host memory");
    if (*index >= 0 && attributes.type == cudaMemoryTypeDevice && attributes.device != *index)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the device is cuda:%d, but a view is on cuda:%d",
                    *index, attributes.device);
    if (*index < 0)
        *index = attributes.device;
    return IMGPIPE_OK;
}

imgpipe_status cuda_describe(Buffer *text)
{
    int count;
    const char *reason = count_gpus(&count);
    if (reason)
        return buffer_printf(text, "cuda       none: %s\n", reason);
    for (int i = 0; i < count; i++) {
        struct cudaDeviceProp gpu;
        TRY(CUDA(cudaGetDeviceProperties(&gpu, i)));
        TRY(buffer_printf(text, "cuda:%-5d %s, %zu MiB, compute capability %d.%d\n", i, gpu.name,
                          gpu.totalGlobalMem >> 20, gpu.major, gpu.minor));
    }
    return IMGPIPE_OK;
}
