#include "tests/cuda_spy.h"

#include "tests/harness.h"

static CudaSpy spy;

static void forget(void *unused)
{
    (void)unused;
    spy = (CudaSpy){0};
}

CudaSpy *cuda_spy(void)
{
    forget(NULL);
    test_defer(forget, NULL);
    return &spy;
}

#ifdef HAVE_CUDA
#include <cuda_runtime_api.h>

/* The linker's --wrap sends the library's calls here, and these are its names. */
__typeof__(cudaMemcpyAsync) __wrap_cudaMemcpyAsync, __real_cudaMemcpyAsync;
__typeof__(cudaMemcpy2DAsync) __wrap_cudaMemcpy2DAsync, __real_cudaMemcpy2DAsync;
__typeof__(cudaCreateTextureObject) __wrap_cudaCreateTextureObject, __real_cudaCreateTextureObject;
__typeof__(cudaMalloc) __wrap_cudaMalloc, __real_cudaMalloc;

static void count_copy(enum cudaMemcpyKind kind, size_t size)
{
    if (kind == cudaMemcpyHostToDevice) {
        spy.uploads++;
        spy.uploaded_bytes += size;
    } else if (kind == cudaMemcpyDeviceToHost) {
        spy.downloads++;
        spy.downloaded_bytes += size;
    }
}

cudaError_t __wrap_cudaMemcpyAsync(void *to, const void *from, size_t size,
                                   enum cudaMemcpyKind kind, cudaStream_t stream)
{
    count_copy(kind, size);
    return __real_cudaMemcpyAsync(to, from, size, kind, stream);
}

cudaError_t __wrap_cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                                     size_t width, size_t height, enum cudaMemcpyKind kind,
                                     cudaStream_t stream)
{
    count_copy(kind, width * height);
    return __real_cudaMemcpy2DAsync(to, to_pitch, from, from_pitch, width, height, kind, stream);
}

cudaError_t __wrap_cudaCreateTextureObject(cudaTextureObject_t *texture,
                                           const struct cudaResourceDesc *resource,
                                           const struct cudaTextureDesc *sampling,
                                           const struct cudaResourceViewDesc *view)
{
    spy.textures++;
    return __real_cudaCreateTextureObject(texture, resource, sampling, view);
}

cudaError_t __wrap_cudaMalloc(void **memory, size_t size)
{
    if (!spy.allocation_limit || size <= spy.allocation_limit)
        return __real_cudaMalloc(memory, size);
    spy.refused_allocations++;
    return cudaErrorMemoryAllocation;
}
#endif
