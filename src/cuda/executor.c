/* The CUDA executor: cuts a batch into slices that fit, and moves host images up and down. */
#include <stdio.h>
#include <stdlib.h>

#include "src/cuda/cuda.h"
#include "src/cuda/stages.h"
#include "src/cuda/texture.h"
#include "src/cuda/transfer.h"

/* The slices that may be queued before a call has to wait for the oldest. */
enum { FRAMES = 4 };

/* Enough to keep any GPU busy. An image that needs more runs alone. */
enum { SLICE_MEMORY = 512 << 20 };

typedef struct Cuda {
    Executor executor;
    Gpu gpu;
    cudaStream_t stream;
    Arena memory;
    Texture memory_texture;
    size_t budget;
    Frame frames[FRAMES];
    unsigned turn;  /* the frame used last */
    Buffer members; /* indices of the slice's images in the run */
    Buffer routes;
} Cuda;

static size_t mirror_size(const imgpipe_view *view)
{
    return view->memory == IMGPIPE_HOST ? arena_span(shape_size(view->shape)) : 0;
}

static imgpipe_view on_device(Cuda *cuda, const imgpipe_view *view)
{
    return view->memory == IMGPIPE_HOST
               ? transfer_mirror(view, arena_take(&cuda->memory, shape_size(view->shape)))
               : *view;
}

/* Picks images of one format from `*next` on, while they fit the budget. Returns their size. */
static size_t gather(Cuda *cuda, const Run *run, const Plan *plan, size_t *next, unsigned *count)
{
    size_t *members = (size_t *)cuda->members.data, pixels = 0;
    for (*count = 0; *next < run->count && *count < LAUNCH_MAX_IMAGES; ++*next) {
        const imgpipe_view *input = &run->inputs[*next];
        if (input->shape.format != plan->stages[0].map.in)
            continue;
        const size_t more = mirror_size(input) + mirror_size(&run->outputs[*next]) +
                            arena_span(plan_scratch_size(plan, input->shape));
        if (*count && pixels + more + stages_memory_size(plan, *count + 1) > cuda->budget)
            break;
        pixels += more;
        members[(*count)++] = *next;
    }
    return pixels + stages_memory_size(plan, *count);
}

static imgpipe_status reset_memory(Cuda *cuda, size_t size)
{
    if (size <= cuda->memory.capacity)
        return arena_reset(&cuda->memory, size);
    TRY(CUDA(cudaEventSynchronize(cuda->frames[cuda->turn].done)));
    texture_release(&cuda->memory_texture);
    TRY(arena_reset(&cuda->memory, size));
    return texture_bind(&cuda->memory_texture, &cuda->gpu, cuda->memory.base,
                        cuda->memory.capacity);
}

static void release_textures(Frame *frame)
{
    while (frame->texture_count)
        texture_release(&frame->textures[--frame->texture_count]);
}

static imgpipe_status queue_slice(Cuda *cuda, const Run *run, const Slice *slice)
{
    const size_t *members = (const size_t *)cuda->members.data;
    for (unsigned i = 0; i < slice->count; i++) {
        const imgpipe_view *input = &run->inputs[members[i]];
        const imgpipe_view from = on_device(cuda, input);
        const imgpipe_view to = on_device(cuda, &run->outputs[members[i]]);
        uint8_t *scratch = arena_take(&cuda->memory, plan_scratch_size(slice->plan, from.shape));
        slice->routes[i] = route_start(slice->plan, &from, &to, scratch);
        if (input->memory == IMGPIPE_HOST)
            TRY(transfer(&from, input, slice->stream));
    }
    TRY(stages_launch(slice));
    for (unsigned i = 0; i < slice->count; i++)
        if (run->outputs[members[i]].memory == IMGPIPE_HOST)
            TRY(transfer(&run->outputs[members[i]], &slice->routes[i].output, slice->stream));
    return IMGPIPE_OK;
}

static imgpipe_status run_slice(Cuda *cuda, const Run *run, const Plan *plan, unsigned count)
{
    const Slice slice = {.gpu = &cuda->gpu,
                         .plan = plan,
                         .routes = (Route *)cuda->routes.data,
                         .count = count,
                         .memory = &cuda->memory,
                         .memory_texture = cuda->memory_texture,
                         .frame = &cuda->frames[(cuda->turn + 1) % FRAMES],
                         .stream = run->stream ? run->stream : cuda->stream};
    TRY(CUDA(cudaEventSynchronize(slice.frame->done)));
    release_textures(slice.frame);
    TRY(arena_reset(&slice.frame->staging, arena_span(stages_staging_size(plan, count))));

    /* The slice before has the same device memory, and may be on another stream. */
    TRY(CUDA(cudaStreamWaitEvent(slice.stream, cuda->frames[cuda->turn].done, 0)));
    cuda->turn = (cuda->turn + 1) % FRAMES;
    const imgpipe_status status = queue_slice(cuda, run, &slice);
    const cudaError_t error = cudaEventRecord(slice.frame->done, slice.stream);
    return status ? status : cuda_status(error, "cudaEventRecord");
}

static imgpipe_status run_format(Cuda *cuda, const Run *run, size_t first)
{
    const Plan *plan;
    TRY(plan_get(run->pipeline, run->inputs[first].shape.format, run->fuse, &plan));
    for (cuda->budget = SLICE_MEMORY; first < run->count;) {
        size_t next = first;
        unsigned count;
        const size_t size = gather(cuda, run, plan, &next, &count);
        const imgpipe_status status = reset_memory(cuda, size);
        if (status == IMGPIPE_ERROR_MEMORY && count > 1) {
            cuda->budget = size / 2;
            continue;
        }
        TRY(status);
        TRY(run_slice(cuda, run, plan, count));
        first = next;
    }
    return IMGPIPE_OK;
}

static imgpipe_status queue_run(Cuda *cuda, const Run *run)
{
    const size_t most = size_min(run->count, LAUNCH_MAX_IMAGES);
    TRY(buffer_reset(&cuda->members, most * sizeof(size_t)));
    TRY(buffer_reset(&cuda->routes, most * sizeof(Route)));
    bool done[FORMAT_LIMIT] = {false};
    for (size_t i = 0; i < run->count; i++) {
        if (!done[run->inputs[i].shape.format])
            TRY(run_format(cuda, run, i));
        done[run->inputs[i].shape.format] = true;
    }
    return IMGPIPE_OK;
}

static bool may_return_early(const Run *run)
{
    for (size_t i = 0; i < run->count; i++)
        if (run->inputs[i].memory == IMGPIPE_HOST || run->outputs[i].memory == IMGPIPE_HOST)
            return false;
    return run->stream != NULL;
}

static imgpipe_status cuda_run(Executor *executor, const Run *run)
{
    Cuda *cuda = (Cuda *)executor;
    int previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    imgpipe_status status = queue_run(cuda, run);
    if (status || !may_return_early(run)) { /* after a failure, the caller may free its views */
        const cudaError_t error = cudaEventSynchronize(cuda->frames[cuda->turn].done);
        status = status ? status : cuda_status(error, "a CUDA kernel");
    }
    return gpu_leave(&cuda->gpu, previous, status);
}

static void release(Cuda *cuda)
{
    for (Frame *frame = cuda->frames; frame < cuda->frames + FRAMES && frame->done; frame++) {
        CUDA_RELEASE(cudaEventSynchronize(frame->done));
        CUDA_RELEASE(cudaEventDestroy(frame->done));
        release_textures(frame);
        arena_free(&frame->staging);
    }
    texture_release(&cuda->memory_texture);
    arena_free(&cuda->memory);
    if (cuda->stream)
        CUDA_RELEASE(cudaStreamDestroy(cuda->stream));
}

static void cuda_close(Executor *executor)
{
    Cuda *cuda = (Cuda *)executor;
    int previous;
    if (!gpu_enter(&cuda->gpu, &previous)) {
        release(cuda);
        (void)gpu_leave(&cuda->gpu, previous, IMGPIPE_OK);
    }
    buffer_free(&cuda->members);
    buffer_free(&cuda->routes);
    free(cuda);
}

static imgpipe_status acquire(Cuda *cuda)
{
    if (CUDA(kernels_usable()))
        return fail(IMGPIPE_ERROR_DEVICE, "%s is not usable: %s", cuda->executor.name,
                    imgpipe_error());
    /* Without cudaStreamNonBlocking, it keeps order with the legacy default stream. */
    TRY(CUDA(cudaStreamCreate(&cuda->stream)));
    for (Frame *frame = cuda->frames; frame < cuda->frames + FRAMES; frame++) {
        frame->staging.pinned = true;
        TRY(CUDA(cudaEventCreateWithFlags(&frame->done, cudaEventDisableTiming)));
    }
    return IMGPIPE_OK;
}

imgpipe_status cuda_open(int index, Executor **executor)
{
    Gpu gpu;
    TRY(gpu_find(index, &gpu));
    Cuda *cuda = malloc(sizeof(*cuda));
    if (!cuda)
        return fail_memory();
    *cuda = (Cuda){.executor = {.run = cuda_run, .close = cuda_close}, .gpu = gpu};
    (void)snprintf(cuda->executor.name, sizeof(cuda->executor.name), "cuda:%hu",
                   (unsigned short)gpu.index);
    int previous;
    imgpipe_status status = gpu_enter(&gpu, &previous);
    if (!status)
        status = gpu_leave(&gpu, previous, acquire(cuda));
    if (status)
        cuda_close(&cuda->executor);
    else
        *executor = &cuda->executor;
    return status;
}
