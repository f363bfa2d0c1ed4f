/* The simulated GPU's memory, textures, streams and events. It refuses what a real one would. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "cuda_runtime_api.h"

typedef struct Allocation {
    uint8_t *base;
    size_t size;
    enum cudaMemoryType type;
    struct Allocation *next;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;

static cudaError_t valid(bool condition)
{
    return condition ? cudaSuccess : cudaErrorInvalidValue;
}

const char *cudaGetErrorString(cudaError_t error)
{
    static const char *const texts[] = {"no error", "invalid argument", "out of memory",
                                        "invalid configuration argument"};
    return texts[error];
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    *count = 1;
    return cudaSuccess;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = 0;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    return valid(device == 0);
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    *properties = (struct cudaDeviceProp){.name = "simulated GPU"};
    return valid(device == 0);
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    *value = (int)attribute;
    return valid(device == 0);
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    attributes->maxThreadsPerBlock = 1024;
    return valid(kernel);
}

static cudaError_t allocate(void **memory, size_t size, enum cudaMemoryType type)
{
    Allocation *allocation = malloc(sizeof(*allocation));
    if (!allocation || posix_memalign(memory, cudaDevAttrTextureAlignment, size)) {
        free(allocation);
        return cudaErrorMemoryAllocation;
    }
    memset(*memory, 0xa5, size); /* no kernel may count on zeros */
    pthread_mutex_lock(&lock);
    *allocation = (Allocation){*memory, size, type, allocations};
    allocations = allocation;
    pthread_mutex_unlock(&lock);
    return cudaSuccess;
}

static cudaError_t release(void *memory, enum cudaMemoryType type)
{
    pthread_mutex_lock(&lock);
    Allocation **link = &allocations;
    while (*link && ((*link)->base != memory || (*link)->type != type))
        link = &(*link)->next;
    Allocation *found = *link;
    if (found)
        *link = found->next;
    pthread_mutex_unlock(&lock);
    if (!found)
        return valid(!memory);
    free(memory);
    free(found);
    return cudaSuccess;
}

/* The type of the one allocation that holds all of these bytes. */
static enum cudaMemoryType type_of(const void *memory, size_t size)
{
    enum cudaMemoryType type = cudaMemoryTypeUnregistered;
    pthread_mutex_lock(&lock);
    for (const Allocation *a = allocations; a; a = a->next)
        if (size <= a->size && (uintptr_t)memory - (uintptr_t)a->base <= a->size - size)
            type = a->type;
    pthread_mutex_unlock(&lock);
    return type;
}

static bool on_device(const void *memory, size_t size)
{
    return type_of(memory, size) == cudaMemoryTypeDevice;
}

cudaError_t cudaMalloc(void **memory, size_t size)
{
    return allocate(memory, size, cudaMemoryTypeDevice);
}

cudaError_t cudaMallocHost(void **memory, size_t size)
{
    return allocate(memory, size, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void *memory)
{
    return release(memory, cudaMemoryTypeDevice);
}

cudaError_t cudaFreeHost(void *memory)
{
    return release(memory, cudaMemoryTypeHost);
}

cudaError_t cudaPointerGetAttributes(struct cudaPointerAttributes *attributes, const void *memory)
{
    *attributes = (struct cudaPointerAttributes){type_of(memory, 1), 0};
    return cudaSuccess;
}

cudaError_t cudaMemsetAsync(void *to, int value, size_t size, cudaStream_t stream)
{
    (void)stream;
    if (!on_device(to, size))
        return cudaErrorInvalidValue;
    memset(to, value, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpy(void *to, const void *from, size_t size, enum cudaMemcpyKind kind)
{
    if (size && (on_device(to, size) != (kind != cudaMemcpyDeviceToHost) ||
                 on_device(from, size) != (kind != cudaMemcpyHostToDevice)))
        return cudaErrorInvalidValue;
    memcpy(to, from, size);
    return cudaSuccess;
}

cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t size, enum cudaMemcpyKind kind,
                            cudaStream_t stream)
{
    (void)stream;
    return cudaMemcpy(to, from, size, kind);
}

cudaError_t cudaMemcpy2DAsync(void *to, size_t to_pitch, const void *from, size_t from_pitch,
                              size_t width, size_t height, enum cudaMemcpyKind kind,
                              cudaStream_t stream)
{
    (void)stream;
    cudaError_t error = valid(to_pitch >= width && from_pitch >= width);
    for (size_t y = 0; y < height && !error; y++)
        error = cudaMemcpy((uint8_t *)to + y * to_pitch, (const uint8_t *)from + y * from_pitch,
                           width, kind);
    return error;
}

/* A texture object is the address of a copy of its resource. */
cudaError_t cudaCreateTextureObject(cudaTextureObject_t *texture,
                                    const struct cudaResourceDesc *resource,
                                    const struct cudaTextureDesc *sampling,
                                    const struct cudaResourceViewDesc *view)
{
    (void)sampling, (void)view;
    const void *base = resource->res.linear.devPtr;
    const size_t size = resource->res.linear.sizeInBytes;
    if ((uintptr_t)base % cudaDevAttrTextureAlignment || !on_device(base, size) ||
        size / 16 > cudaDevAttrMaxTexture1DLinearWidth)
        return cudaErrorInvalidValue;
    struct cudaResourceDesc *copy = malloc(sizeof(*copy));
    if (!copy)
        return cudaErrorMemoryAllocation;
    *copy = *resource;
    *texture = (uintptr_t)copy;
    return cudaSuccess;
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texture)
{
    free((void *)(uintptr_t)texture);
    return cudaSuccess;
}

/* Streams and events are allocations, so that a leaked one shows. */
cudaError_t cudaStreamCreate(cudaStream_t *stream)
{
    *stream = malloc(1);
    return *stream ? cudaSuccess : cudaErrorMemoryAllocation;
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *stream, unsigned flags)
{
    (void)flags;
    return cudaStreamCreate(stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t stream)
{
    free(stream);
    return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream)
{
    (void)stream;
    return cudaSuccess;
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned flags)
{
    (void)flags;
    return cudaEventRecord(event, stream);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *event, unsigned flags)
{
    return cudaStreamCreateWithFlags(event, flags);
}

cudaError_t cudaEventDestroy(cudaEvent_t event)
{
    return cudaStreamDestroy(event);
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream)
{
    (void)stream;
    return valid(event);
}

cudaError_t cudaEventSynchronize(cudaEvent_t event)
{
    return valid(event);
}
