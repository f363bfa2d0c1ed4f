#include "src/cuda/executor.h"

/* Counts the records from `first` on that fit the budget, and gives the work that they need. */
static size_t gather(const Cuda *cuda, const Chore *chore, size_t first, size_t budget,
                     unsigned *count)
{
    size_t size = chore->shared_scratch;
    for (*count = 0; first < cuda->members.size && *count < LAUNCH_MAX_IMAGES; ++*count) {
        const size_t more = *(const size_t *)(cuda->members.data + first);
        if (*count && size + more > budget)
            break;
        size += more;
        first += chore->record_size;
    }
    return size;
}

static imgpipe_status run_slices(Cuda *cuda, const Chore *chore, cudaStream_t stream)
{
    TRY(cuda_finish(cuda));
    for (size_t first = 0, budget = cuda->scratch_limit; first < cuda->members.size;) {
        unsigned count;
        const size_t size = gather(cuda, chore, first, budget, &count);
        const imgpipe_status status = cuda_reset_scratch(cuda, size);
        if (status == IMGPIPE_ERROR_MEMORY && count > 1) {
            budget = size / 2;
            continue;
        }
        TRY(status);
        TRY(chore->run(cuda, cuda->members.data + first, count, stream));
        first += count * chore->record_size;
    }
    return IMGPIPE_OK;
}

imgpipe_status cuda_do_chore(Cuda *cuda, const Chore *chore, cudaStream_t stream)
{
    if (!cuda->members.size)
        return IMGPIPE_OK;
    stream = stream ? stream : cuda->stream;
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    cuda->staging.limit = cuda->executor.staging_limit;
    const imgpipe_status status = run_slices(cuda, chore, stream);
    if (status) /* the caller may now free its views */
        CUDA_RELEASE(cudaStreamSynchronize(stream));
    arena_trim(&cuda->staging);
    return gpu_leave(previous, status);
}
