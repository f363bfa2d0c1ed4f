#include "src/cuda/device.h"

#include <string.h>

#include "src/base/common.h"
#include "src/cuda/cuda.h"

void cuda_set_error(cudaError_t error, const char *call)
{
    (void)cudaGetLastError(); /* clears it, or a later call would seem to fail too */
    if (error == cudaErrorMemoryAllocation)
        error_set("out of GPU memory");
    else
        error_set("%.*s failed: %s", (int)strcspn(call, "("), call, cudaGetErrorString(error));
}

/* The runtime has the driver's numbers for errors. */
#define DRIVER(call, ...) cuda_status((cudaError_t)cuda_driver()->call(__VA_ARGS__), #call)

/* The two numbers for "%d.%d". */
#define VERSION_PARTS(version) (version) / 1000, (version) % 1000 / 10
#define ARCH_PARTS(arch) (arch) / 10, (arch) % 10

/* The newest CUDA that the driver serves, or 0 without a driver. */
static int driver_version(void)
{
    int version;
    return cudaDriverGetVersion(&version) == cudaSuccess ? version : 0;
}

bool cuda_is_present(void)
{
    int count;
    const cudaError_t error = cudaGetDeviceCount(&count);
    (void)cudaGetLastError();
    return error != cudaErrorNoDevice && error != cudaErrorStubLibrary && driver_version();
}

static imgpipe_status count_gpus(int *count)
{
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaSuccess)
        return IMGPIPE_OK;
    (void)cudaGetLastError();
    const int driver = driver_version();
    if (!driver) /* CUDA calls a missing driver an old one */
        return fail(IMGPIPE_ERROR_DEVICE, "no NVIDIA driver is installed");
    if (error == cudaErrorInsufficientDriver)
        return fail(IMGPIPE_ERROR_DEVICE,
                    "the NVIDIA driver is for CUDA %d.%d, and too old for this build's CUDA %d.%d; "
                    "update it, or build with an older toolkit",
                    VERSION_PARTS(driver), VERSION_PARTS(CUDART_VERSION));
    return fail(IMGPIPE_ERROR_DEVICE, "%s", cudaGetErrorString(error));
}

static imgpipe_status require_gpus(int *count)
{
    return count_gpus(count) ? fail(IMGPIPE_ERROR_DEVICE, "no usable GPU: %s", imgpipe_error())
                             : IMGPIPE_OK;
}

/*
 * Whether the build has code that the GPU can run. Trying a kernel would tell, but takes a context.
 * A cubin serves the later minor versions of its architecture. PTX serves every later one, but only
 * a driver as new as the toolkit can compile it.
 */
static imgpipe_status check_code(int index)
{
    static const int cubins[] = {0, CUDA_CUBINS};
    int major, minor;
    TRY(CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, index)));
    TRY(CUDA(cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, index)));
    for (size_t i = 0; i < COUNT_OF(cubins); i++)
        if (cubins[i] / 10 == major && cubins[i] % 10 <= minor)
            return IMGPIPE_OK;
    const int arch = 10 * major + minor, driver = driver_version();
    if (arch < CUDA_PTX)
        return fail(IMGPIPE_ERROR_DEVICE,
                    "its compute capability is %d.%d, and this build has code only for %d.%d and "
                    "later; build with CUDA_ARCHS=%d, and a toolkit that knows it",
                    major, minor, ARCH_PARTS(CUDA_PTX), arch);
    if (driver < CUDART_VERSION)
        return fail(IMGPIPE_ERROR_DEVICE,
                    "the NVIDIA driver is for CUDA %d.%d, and too old to compile this build's PTX "
                    "of CUDA %d.%d; update it, or build with CUDA_ARCHS=%d",
                    VERSION_PARTS(driver), VERSION_PARTS(CUDART_VERSION), arch);
    return IMGPIPE_OK;
}

imgpipe_status gpu_fail_unusable(int index)
{
    return fail(IMGPIPE_ERROR_DEVICE, "cuda:%d is not usable: %s", index, imgpipe_error());
}

/* That of the thread's context, or -1. Without one, the runtime may name the last GPU entered. */
static imgpipe_status find_current(CUcontext *context, int *index)
{
    *index = -1;
    TRY(DRIVER(get_context, context));
    return *context ? CUDA(cudaGetDevice(index)) : IMGPIPE_OK;
}

imgpipe_status gpu_find(int index, Gpu *gpu)
{
    int count;
    TRY(require_gpus(&count));
    if (index >= count)
        return fail(IMGPIPE_ERROR_DEVICE, "there is no cuda:%d; the last GPU is cuda:%d", index,
                    count - 1);
    CUcontext context;
    if (index < 0)
        TRY(find_current(&context, &index));
    *gpu = (Gpu){.index = imax(index, 0)};
    if (check_code(gpu->index))
        return gpu_fail_unusable(gpu->index);
    TRY(CUDA(cudaDeviceGetAttribute(&gpu->processors, cudaDevAttrMultiProcessorCount, gpu->index)));
    return CUDA(
        cudaDeviceGetAttribute(&gpu->texture_alignment, cudaDevAttrTextureAlignment, gpu->index));
}

imgpipe_status gpu_enter(const Gpu *gpu, CUcontext *previous)
{
    int current;
    TRY(find_current(previous, &current));
    return current == gpu->index ? IMGPIPE_OK : CUDA(cudaSetDevice(gpu->index));
}

/* cudaSetDevice would make a context on GPU 0 for a thread that had none. */
imgpipe_status gpu_leave(CUcontext previous, imgpipe_status status)
{
    const CUresult result = cuda_driver()->set_context(previous);
    return status ? status : cuda_status((cudaError_t)result, "set_context");
}

imgpipe_status cuda_find_owner(const void *memory, int *index)
{
    int count, owner = 0;
    unsigned type = 0, is_managed = 0;
    CUpointer_attribute asked[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_IS_MANAGED,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    void *answers[] = {&type, &is_managed, &owner};
    TRY(require_gpus(&count));
    TRY(DRIVER(get_pointer_attributes, COUNT_OF(asked), asked, answers, (uintptr_t)memory));
    if (!type)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a view says IMGPIPE_CUDA, but is in host memory");
    if (*index >= 0 && type == CU_MEMORYTYPE_DEVICE && !is_managed && owner != *index)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the device is cuda:%d, but a view is on cuda:%d",
                    *index, owner);
    if (*index < 0)
        *index = owner;
    return IMGPIPE_OK;
}

imgpipe_status cuda_describe(Buffer *text)
{
    int count;
    if (count_gpus(&count))
        return buffer_printf(text, "cuda       %s: %s\n",
                             cuda_is_present() ? "warning: not usable" : "none", imgpipe_error());
    for (int i = 0; i < count; i++) {
        struct cudaDeviceProp gpu;
        TRY(CUDA(cudaGetDeviceProperties(&gpu, i)));
        TRY(buffer_printf(text, "cuda:%-5d %s, %zu MiB, compute capability %d.%d\n", i, gpu.name,
                          gpu.totalGlobalMem >> 20, gpu.major, gpu.minor));
        if (check_code(i))
            TRY(buffer_printf(text, "           warning: not usable: %s\n", imgpipe_error()));
    }
    return IMGPIPE_OK;
}
