/* Stands in for the rest of this folder where there is no nvcc. */
#include "src/base/error.h"
#include "src/cuda/cuda.h"

#define REASON "this build has no CUDA; build again with nvcc on PATH"

imgpipe_status cuda_open(int index, int threads, Executor **executor)
{
    (void)index, (void)threads, (void)executor;
    return fail(IMGPIPE_ERROR_DEVICE, "no usable GPU: " REASON);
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
