/* Runs a pipeline: cuts a batch into slices that fit, and moves host images up and down. */
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

/* Picks images of one format from `*next` up to the first that won't fit. Returns their size. */
static size_t gather(Cuda *cuda, const Run *run, const Plan *plan, size_t budget, size_t *next,
                     unsigned *count)
{
    size_t *members = (size_t *)cuda->members.data, pixels = 0;
    for (*count = 0; *next < run->count; ++*next) {
        const imgpipe_view *input = &run->inputs[*next];
        if (input->shape.format != plan->stages[0].map.in)
            continue;
        const size_t more = cuda_mirror_size(input) + cuda_mirror_size(&run->outputs[*next]) +
                            arena_span(plan_scratch_size(plan, input->shape, IMGPIPE_CUDA));
        if (*count == LAUNCH_MAX_IMAGES ||
            (*count && pixels + more + stages_memory_size(plan, *count + 1) > budget))
            break;
        pixels += more;
        members[(*count)++] = *next;
    }
    return pixels + stages_memory_size(plan, *count);
}

static imgpipe_status queue_slice(Cuda *cuda, const Run *run, const Slice *slice)
{
    const size_t *members = (const size_t *)cuda->members.data;
    for (unsigned i = 0; i < slice->count; i++) {
        const imgpipe_view *input = &run->inputs[members[i]];
        const imgpipe_view from = cuda_mirror(cuda, input);
        const imgpipe_view to = cuda_mirror(cuda, &run->outputs[members[i]]);
        uint8_t *scratch =
            arena_take(&cuda->work, plan_scratch_size(slice->plan, from.shape, IMGPIPE_CUDA));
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
    const unsigned turn = cuda->is_idle ? cuda->turn : (cuda->turn + 1) % FRAMES;
    const Slice slice = {.gpu = &cuda->gpu,
                         .plan = plan,
                         .routes = (Route *)cuda->routes.data,
                         .count = count,
                         .memory = &cuda->work,
                         .pictures = &cuda->pictures,
                         .frame = &cuda->frames[turn],
                         .stream = run->stream ? run->stream : cuda->stream};
    if (!cuda->is_idle)
        TRY(CUDA(cudaEventSynchronize(slice.frame->done)));
    frame_release_textures(slice.frame);
    TRY(arena_reset(&slice.frame->staging, arena_span(stages_staging_size(plan, count))));

    /* The slice before has the same device memory, and may be on another stream. */
    if (!cuda->is_idle)
        TRY(CUDA(cudaStreamWaitEvent(slice.stream, cuda->frames[cuda->turn].done, 0)));
    cuda->turn = turn;
    cuda->is_idle = false;
    const imgpipe_status status = queue_slice(cuda, run, &slice);
    const cudaError_t error = cudaEventRecord(slice.frame->done, slice.stream);
    return status ? status : cuda_status(error, "cudaEventRecord");
}

static imgpipe_status run_format(Cuda *cuda, const Run *run, size_t first)
{
    const Plan *plan;
    TRY(plan_get(run->pipeline, run->inputs[first].shape.format, run_style(run, IMGPIPE_CUDA),
                 &plan));
    for (size_t budget = cuda->work_limit; first < run->count;) {
        size_t next = first;
        unsigned count;
        const size_t size = gather(cuda, run, plan, budget, &next, &count);
        const imgpipe_status status = cuda_reset_work(cuda, size);
        if (status == IMGPIPE_ERROR_MEMORY && count > 1) {
            budget = size / 2;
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

imgpipe_status cuda_run(Executor *executor, const Run *run)
{
    Cuda *cuda = (Cuda *)executor;
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    imgpipe_status status = queue_run(cuda, run);
    if (status || !may_return_early(run)) { /* after a failure, the caller may free its views */
        const imgpipe_status finished = cuda_finish(cuda);
        status = status ? status : finished;
    }
    return gpu_leave(previous, status);
}
