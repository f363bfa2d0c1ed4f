/* Stands in for the rest of this folder where there is no nvcc. */
#include "src/base/error.h"
#include "src/cuda/cuda.h"

#define REASON "this build has no CUDA; build again with nvcc on PATH"

imgpipe_status cuda_open(int index, int threads, Executor **executor)
{
    (void)index, (void)threads, (void)executor;
    return fail(IMGPIPE_ERROR_DEVICE, "no usable GPU: " REASON);
}

imgpipe_status cuda_open_background(int index, Executor **executor)
{
    return cuda_open(index, 1, executor);
}

imgpipe_status cuda_fence_new(int index, void *stream, Fence **fence)
{
    (void)stream, (void)fence;
    return cuda_open(index, 1, NULL);
}

imgpipe_status cuda_fence_wait(Fence *fence)
{
    return cuda_fence_new(-1, NULL, &fence);
}

void cuda_fence_free(Fence *fence)
{
    (void)fence;
}

imgpipe_status cuda_copy(int index, void *to, const void *from, imgpipe_memory from_memory,
                         size_t size)
{
    (void)to, (void)from, (void)from_memory, (void)size;
    return cuda_open(index, 1, NULL);
}

imgpipe_status cuda_find_owner(const void *memory, int *index)
{
    (void)memory;
    return cuda_open(*index, 1, NULL);
}

bool cuda_is_present(void)
{
    return false;
}

imgpipe_status cuda_describe(Buffer *text)
{
    return buffer_printf(text, "cuda       none: " REASON "\n");
}
