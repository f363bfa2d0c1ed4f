/* The simulated GPU's memory, textures, streams and events. It refuses what a real one would. */
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "cuda.h"
#include "cuda_runtime_api.h"
#include "machine.h"

/* Small, so that tests reach the limit. */
enum { MAX_TEXTURE_SIZE = 1 << 20 };

typedef struct Allocation {
    uint8_t *base;
    size_t size;
    enum cudaMemoryType type;
    int device;
    struct Allocation *next;
} Allocation;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Allocation *allocations;

SimMachine sim_machine = {CUDART_VERSION, 1, {{.arch = 86}, {.arch = 86}}};

static _Thread_local CUcontext current;
static _Thread_local int chosen; /* the runtime's device, where there is no context */

static cudaError_t valid(bool condition)
{
    return condition ? cudaSuccess : cudaErrorInvalidValue;
}

const char *cudaGetErrorString(cudaError_t error)
{
    static const char *const texts[] = {"no error",
                                        "invalid argument",
                                        "out of memory",
                                        "invalid configuration argument",
                                        "insufficient driver",
                                        "no CUDA-capable device is detected",
                                        "stub library"};
    return texts[error];
}

cudaError_t cudaGetLastError(void)
{
    return cudaSuccess;
}

cudaError_t cudaDriverGetVersion(int *version)
{
    *version = sim_machine.driver_version;
    return cudaSuccess;
}

cudaError_t cudaGetDeviceCount(int *count)
{
    if (sim_machine.driver_version / 1000 < CUDART_VERSION / 1000)
        return cudaErrorInsufficientDriver;
    *count = sim_machine.gpu_count;
    return *count ? cudaSuccess : cudaErrorNoDevice;
}

static bool exists(int device)
{
    return device >= 0 && device < sim_machine.gpu_count;
}

cudaError_t cudaGetDevice(int *device)
{
    *device = current ? (int)(current - sim_machine.gpus) : chosen;
    return cudaSuccess;
}

cudaError_t cudaSetDevice(int device)
{
    if (!exists(device))
        return cudaErrorInvalidValue;
    chosen = device;
    current = &sim_machine.gpus[device];
    current->has_context = true;
    return cudaSuccess;
}

/* As the runtime does in any call that needs a context. Returns the device. */
static int need_context(void)
{
    int device;
    (void)cudaGetDevice(&device);
    (void)cudaSetDevice(device);
    return device;
}

CUresult cuCtxGetCurrent(CUcontext *context)
{
    *context = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context)
{
    current = context;
    return CUDA_SUCCESS;
}

cudaError_t cudaGetDeviceProperties(struct cudaDeviceProp *properties, int device)
{
    if (!exists(device))
        return cudaErrorInvalidValue;
    const int arch = sim_machine.gpus[device].arch;
    *properties = (struct cudaDeviceProp){"simulated GPU", .major = arch / 10, .minor = arch % 10};
    return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int *value, enum cudaDeviceAttr attribute, int device)
{
    if (!exists(device))
        return cudaErrorInvalidValue;
    const int arch = sim_machine.gpus[device].arch;
    *value = attribute == cudaDevAttrComputeCapabilityMajor   ? arch / 10
             : attribute == cudaDevAttrComputeCapabilityMinor ? arch % 10
                                                              : (int)attribute;
    return cudaSuccess;
}

cudaError_t cudaDeviceGetTexture1DLinearMaxWidth(size_t *texels,
                                                 const struct cudaChannelFormatDesc *format,
                                                 int device)
{
    need_context();
    *texels = MAX_TEXTURE_SIZE / (size_t)((format->x + format->y + format->z + format->w) / 8);
    return valid(exists(device));
}

cudaError_t cudaFuncGetAttributes(struct cudaFuncAttributes *attributes, const void *kernel)
{
    need_context();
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
    *allocation = (Allocation){*memory, size, type, need_context(), allocations};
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

/* The one allocation that holds all of these bytes, or a zeroed one. */
static Allocation holder_of(uintptr_t memory, size_t size)
{
    Allocation holder = {0};
    pthread_mutex_lock(&lock);
    for (const Allocation *a = allocations; a; a = a->next)
        if (size <= a->size && memory - (uintptr_t)a->base <= a->size - size)
            holder = *a;
    pthread_mutex_unlock(&lock);
    return holder;
}

static bool on_device(const void *memory, size_t size)
{
    return holder_of((uintptr_t)memory, size).type == cudaMemoryTypeDevice;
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

/* NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature */
CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute *attributes, void **answers,
                                uintptr_t memory)
{
    const Allocation holder = holder_of(memory, 1);
    const int values[] = {[CU_POINTER_ATTRIBUTE_MEMORY_TYPE] = (int)holder.type,
                          [CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL] = holder.device};
    for (unsigned i = 0; i < count; i++)
        *(int *)answers[i] = values[attributes[i]];
    return CUDA_SUCCESS;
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
        size > MAX_TEXTURE_SIZE)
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
