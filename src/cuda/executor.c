/* The CUDA executor's stream and memory. */
#include "src/cuda/executor.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/cuda/texture.h"
#include "src/cuda/transfer.h"

/* Enough to keep any GPU busy. */
enum { MAX_SCRATCH_LIMIT = 512 << 20 };

imgpipe_status cuda_finish(Cuda *cuda)
{
    if (!cuda->is_idle)
        TRY(cuda_status(cudaEventSynchronize(cuda->in_flight[cuda->newest].done), "a CUDA kernel"));
    cuda->is_idle = true;
    return IMGPIPE_OK;
}

static imgpipe_status reset_on_device(Cuda *cuda, Arena *arena, size_t size)
{
    if (size <= arena->capacity && arena->base)
        return arena_reset(arena, size);
    TRY(cuda_finish(cuda));
    TRY(arena_reset(arena, size));
    return texture_bind(&arena->texture, &cuda->gpu, arena->base, arena->capacity);
}

imgpipe_status cuda_reset_scratch(Cuda *cuda, size_t size)
{
    return reset_on_device(cuda, &cuda->scratch, size);
}

size_t cuda_mirror_size(const imgpipe_view *view)
{
    return view->memory == IMGPIPE_HOST ? arena_span(shape_size(view->shape)) : 0;
}

imgpipe_view cuda_mirror(Cuda *cuda, const imgpipe_view *view)
{
    return view->memory == IMGPIPE_HOST
               ? transfer_mirror(view, arena_take(&cuda->scratch, shape_size(view->shape)))
               : *view;
}

static imgpipe_status cuda_carry(Executor *executor, int phase, size_t size, uint8_t **memory)
{
    Cuda *cuda = (Cuda *)executor;
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    const imgpipe_status status = reset_on_device(cuda, &cuda->carried[phase], size);
    *memory = status ? NULL : arena_take(&cuda->carried[phase], size);
    return gpu_leave(previous, status);
}

static void free_device_memory(Cuda *cuda)
{
    arena_free(&cuda->pictures);
    arena_free(&cuda->scratch);
    for (int i = 0; i < PLAN_MAX_PHASES; i++)
        arena_free(&cuda->carried[i]);
}

static imgpipe_status resize(Cuda *cuda, size_t size)
{
    TRY(cuda_finish(cuda));
    free_device_memory(cuda);
    cuda->scratch_limit = size_min(size ? SCRATCH_PER_PICTURE * size : SIZE_MAX, MAX_SCRATCH_LIMIT);
    if (!size)
        return IMGPIPE_OK;
    TRY(reset_on_device(cuda, &cuda->pictures, size));
    return cuda_reset_scratch(cuda, cuda->scratch_limit);
}

static imgpipe_status cuda_reserve(Executor *executor, size_t size, uint8_t **pictures)
{
    Cuda *cuda = (Cuda *)executor;
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    const imgpipe_status status = resize(cuda, size);
    *pictures = size && !status ? arena_take(&cuda->pictures, size) : NULL;
    return gpu_leave(previous, status);
}

static void release(Cuda *cuda)
{
    for (InFlight *flight = cuda->in_flight;
         flight < cuda->in_flight + MAX_IN_FLIGHT && flight->done; flight++) {
        CUDA_RELEASE(cudaEventSynchronize(flight->done));
        CUDA_RELEASE(cudaEventDestroy(flight->done));
        in_flight_release_textures(flight);
        arena_free(&flight->staging);
    }
    free_device_memory(cuda);
    arena_free(&cuda->staging);
    if (cuda->stream)
        CUDA_RELEASE(cudaStreamDestroy(cuda->stream));
}

static void cuda_close(Executor *executor)
{
    Cuda *cuda = (Cuda *)executor;
    CUcontext previous;
    if (!gpu_enter(&cuda->gpu, &previous)) {
        release(cuda);
        (void)gpu_leave(previous, IMGPIPE_OK);
    }
    pool_free(cuda->pool);
    buffer_free(&cuda->records);
    weight_cache_free(&cuda->weights);
    free(cuda);
}

static imgpipe_status acquire(Cuda *cuda, bool is_background)
{
    if (CUDA(kernels_usable()))
        return gpu_fail_unusable(cuda->gpu.index);
    TRY(texture_find_limit(&cuda->gpu));
    /* Without cudaStreamNonBlocking, it keeps order with the legacy default stream. */
    TRY(CUDA(cudaStreamCreateWithFlags(&cuda->stream, is_background ? cudaStreamNonBlocking : 0)));
    for (InFlight *flight = cuda->in_flight; flight < cuda->in_flight + MAX_IN_FLIGHT; flight++) {
        flight->staging = (Arena){.pinned = true, .limit = SIZE_MAX};
        TRY(CUDA(cudaEventCreateWithFlags(&flight->done, cudaEventDisableTiming)));
    }
    return IMGPIPE_OK;
}

static imgpipe_status open_executor(int index, int threads, bool is_background, Executor **executor)
{
    Gpu gpu;
    TRY(gpu_find(index, &gpu));
    Cuda *cuda = malloc(sizeof(*cuda));
    if (!cuda)
        return fail_memory();
    *cuda = (Cuda){.executor = {.memory = IMGPIPE_CUDA,
                                .run = cuda_run,
                                .carry = cuda_carry,
                                .close = cuda_close,
                                .gpu = gpu.index,
                                .staging_limit = SIZE_MAX,
                                .decode = cuda_decode,
                                .encode = cuda_encode,
                                .histogram = cuda_histogram,
                                .label = cuda_label,
                                .matmul = cuda_matmul,
                                .reserve = cuda_reserve},
                   .gpu = gpu,
                   .scratch_limit = MAX_SCRATCH_LIMIT,
                   .staging.pinned = true,
                   .is_idle = true};
    (void)snprintf(cuda->executor.name, sizeof(cuda->executor.name), "cuda:%hu",
                   (unsigned short)gpu.index);
    CUcontext previous;
    imgpipe_status status = pool_new(threads, &cuda->pool);
    if (!status)
        status = gpu_enter(&gpu, &previous);
    if (!status)
        status = gpu_leave(previous, acquire(cuda, is_background));
    if (status)
        cuda_close(&cuda->executor);
    else
        *executor = &cuda->executor;
    return status;
}

imgpipe_status cuda_open(int index, int threads, Executor **executor)
{
    return open_executor(index, threads, false, executor);
}

imgpipe_status cuda_open_background(int index, Executor **executor)
{
    return open_executor(index, 1, true, executor);
}
