#include "tests/harness/cuda_spy.h"

#include "tests/harness/harness.h"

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
#include <pthread.h>

/* The linker's --wrap sends the library's calls here, and these are its names. */
__typeof__(cudaMemcpyAsync) __wrap_cudaMemcpyAsync, __real_cudaMemcpyAsync;
__typeof__(cudaMemcpy2DAsync) __wrap_cudaMemcpy2DAsync, __real_cudaMemcpy2DAsync;
__typeof__(cudaCreateTextureObject) __wrap_cudaCreateTextureObject, __real_cudaCreateTextureObject;
__typeof__(cudaMalloc) __wrap_cudaMalloc, __real_cudaMalloc;
__typeof__(cudaFree) __wrap_cudaFree, __real_cudaFree;
__typeof__(cudaMallocHost) __wrap_cudaMallocHost, __real_cudaMallocHost;
__typeof__(cudaFreeHost) __wrap_cudaFreeHost, __real_cudaFreeHost;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct Ledger {
    struct {
        void *memory;
        size_t size;
    } allocations[1024];
    size_t total;
} Ledger;

static Ledger device, host;

/* Puts an allocation in the place of another, either of which may be NULL. Needs the lock. */
static void replace_allocation(Ledger *ledger, const void *old, void *memory, size_t size)
{
    for (size_t i = 0; i < COUNT_OF(ledger->allocations); i++)
        if (ledger->allocations[i].memory == old) {
            ledger->total += size - ledger->allocations[i].size;
            ledger->allocations[i].memory = memory;
            ledger->allocations[i].size = size;
            break;
        }
    spy.most_allocated = size_max(spy.most_allocated, device.total);
    spy.pinned = host.total;
}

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
    pthread_mutex_lock(&lock);
    const bool is_refused = (spy.allocation_limit && size > spy.allocation_limit) ||
                            (spy.total_limit && device.total + size > spy.total_limit);
    spy.refused_allocations += is_refused;
    const cudaError_t error =
        is_refused ? cudaErrorMemoryAllocation : __real_cudaMalloc(memory, size);
    if (!error)
        replace_allocation(&device, NULL, *memory, size);
    pthread_mutex_unlock(&lock);
    return error;
}

cudaError_t __wrap_cudaFree(void *memory)
{
    pthread_mutex_lock(&lock);
    replace_allocation(&device, memory, NULL, 0);
    pthread_mutex_unlock(&lock);
    return __real_cudaFree(memory);
}

cudaError_t __wrap_cudaMallocHost(void **memory, size_t size)
{
    const cudaError_t error = __real_cudaMallocHost(memory, size);
    spy.pinnings++;
    pthread_mutex_lock(&lock);
    if (!error)
        replace_allocation(&host, NULL, *memory, size);
    pthread_mutex_unlock(&lock);
    return error;
}

cudaError_t __wrap_cudaFreeHost(void *memory)
{
    pthread_mutex_lock(&lock);
    replace_allocation(&host, memory, NULL, 0);
    pthread_mutex_unlock(&lock);
    return __real_cudaFreeHost(memory);
}
#endif
