#include "src/cuda/executor.h"

/* Counts the records from `first` on that fit the budget, and gives the scratch that they need. */
static size_t gather(const Cuda *cuda, const SlicedTask *task, size_t first, size_t budget,
                     unsigned *count)
{
    const uint8_t *records = cuda->records.data + first;
    const size_t most =
        size_min((cuda->records.size - first) / task->record_size, LAUNCH_MAX_IMAGES);
    size_t own = 0, size = 0;
    for (*count = 0; *count < most; ++*count) {
        own += *(const size_t *)(records + *count * task->record_size);
        const size_t shared =
            task->shared_scratch ? task->shared_scratch(task, records, *count + 1) : 0;
        if (*count && own + shared > budget)
            break;
        size = own + shared;
    }
    return size;
}

imgpipe_status cuda_queue_slices(Cuda *cuda, const SlicedTask *task)
{
    for (size_t first = 0, budget = cuda->scratch_limit; first < cuda->records.size;) {
        unsigned count;
        const size_t size = gather(cuda, task, first, budget, &count);
        const imgpipe_status status = cuda_reset_scratch(cuda, size);
        if (status == IMGPIPE_ERROR_MEMORY && count > 1) {
            budget = size / 2;
            continue;
        }
        TRY(status);
        TRY(task->run(cuda, task, cuda->records.data + first, count));
        first += count * task->record_size;
    }
    return IMGPIPE_OK;
}

imgpipe_status cuda_run_slices(Cuda *cuda, const SlicedTask *task)
{
    if (!cuda->records.size)
        return IMGPIPE_OK;
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    cuda->staging.limit = cuda->executor.staging_limit;
    imgpipe_status status = cuda_finish(cuda);
    if (!status)
        status = cuda_queue_slices(cuda, task);
    if (status) /* the caller may now free its views */
        CUDA_RELEASE(cudaStreamSynchronize(task->stream));
    arena_trim(&cuda->staging);
    return gpu_leave(previous, status);
}
