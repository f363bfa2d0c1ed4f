/* Runs a batch: cuts it into slices that fit, and moves host images up and down. */
#include "src/cuda/executor.h"
#include "src/cuda/icc_tables.h"
#include "src/cuda/transfer.h"

/* An operand's file is the same for all of a slice's images, so only the first takes it up. */
static bool is_shared(const Plan *plan, const Slot *slot)
{
    return slot->kind == SLOT_SOURCE && plan->images[slot->image].sized_as;
}

static bool is_given(const Binding *binding, const Slot *slot)
{
    return slot->kind != SLOT_SCRATCH && binding_touches(binding, slot);
}

static size_t mirrors_size(const Binding *binding, bool shared)
{
    const Plan *plan = binding->plan;
    size_t size = 0;
    for (int i = 0; i < plan->slot_count; i++)
        if (is_given(binding, &plan->slots[i]) && is_shared(plan, &plan->slots[i]) == shared)
            size += cuda_mirror_size(&binding->given[i]);
    return size;
}

static size_t findings_size(const Binding *binding, size_t count)
{
    return binding_measures(binding) ? count * sizeof(Findings) : 0;
}

static size_t shared_scratch(const SlicedTask *task, const void *routes, unsigned count)
{
    (void)task;
    const Binding *binding = ((const Route *)routes)->binding;
    return mirrors_size(binding, true) + stages_memory_size(binding, count) +
           arena_span(findings_size(binding, count)) + icc_tables_size(routes, count);
}

static imgpipe_status place(Cuda *cuda, const Slice *slice, Route *route)
{
    const Binding *binding = route->binding;
    for (int i = 0; i < binding->plan->slot_count; i++) {
        const Slot *slot = &binding->plan->slots[i];
        if (!is_given(binding, slot))
            continue;
        if (route != slice->routes && is_shared(binding->plan, slot)) {
            binding->placed[i] = slice->routes->binding->placed[i];
            continue;
        }
        binding->placed[i] = cuda_mirror(cuda, &binding->given[i]);
        if (binding->given[i].memory == IMGPIPE_HOST && !binding_fills(binding, slot))
            TRY(transfer(&binding->placed[i], &binding->given[i], slice->stream));
    }
    uint8_t *scratch = arena_take(&cuda->scratch, binding_scratch_size(binding, IMGPIPE_CUDA));
    route->scratch = binding_place_scratch(binding, scratch, IMGPIPE_CUDA);
    return IMGPIPE_OK;
}

static imgpipe_status download(const Binding *binding, cudaStream_t stream)
{
    for (int i = 0; i < binding->plan->slot_count; i++) {
        const Slot *slot = &binding->plan->slots[i];
        if (is_given(binding, slot) && binding_fills(binding, slot) &&
            binding->given[i].memory == IMGPIPE_HOST)
            TRY(transfer(&binding->given[i], &binding->placed[i], stream));
    }
    return IMGPIPE_OK;
}

static imgpipe_status fetch_findings(const Slice *slice, size_t size)
{
    Findings *found = arena_take(&slice->flight->staging, size);
    TRY(CUDA(cudaMemcpyAsync(found, slice->findings, size, cudaMemcpyDeviceToHost, slice->stream)));
    TRY(cuda_status(cudaStreamSynchronize(slice->stream), "a CUDA kernel"));
    for (unsigned i = 0; i < slice->count; i++) {
        const Binding *binding = slice->routes[i].binding;
        binding->nodes[binding->end[-1].node].findings = found[i];
    }
    return IMGPIPE_OK;
}

static imgpipe_status queue_slice(Cuda *cuda, Slice *slice)
{
    for (unsigned i = 0; i < slice->count; i++)
        TRY(place(cuda, slice, &slice->routes[i]));
    const size_t findings = findings_size(slice->routes->binding, slice->count);
    slice->findings = arena_take(&cuda->scratch, findings);
    if (findings)
        TRY(CUDA(cudaMemsetAsync(slice->findings, 0, findings, slice->stream)));
    TRY(stages_launch(slice));
    for (unsigned i = 0; i < slice->count; i++)
        TRY(download(slice->routes[i].binding, slice->stream));
    return findings ? fetch_findings(slice, findings) : IMGPIPE_OK;
}

static size_t staging_size(const Slice *slice)
{
    const Binding *model = slice->routes->binding;
    size_t size = arena_span(stages_staging_size(model, slice->count)) +
                  arena_span(findings_size(model, slice->count)) +
                  icc_tables_size(slice->routes, slice->count);
    for (unsigned i = 0; i < slice->count; i++)
        size += weights_staging_size(slice->routes[i].binding);
    return size;
}

static imgpipe_status run_slice(Cuda *cuda, const SlicedTask *task, void *routes, unsigned count)
{
    const unsigned next = cuda->is_idle ? cuda->newest : (cuda->newest + 1) % MAX_IN_FLIGHT;
    Slice slice = {.gpu = &cuda->gpu,
                   .routes = routes,
                   .count = count,
                   .memory = &cuda->scratch,
                   .pictures = &cuda->pictures,
                   .flight = &cuda->in_flight[next],
                   .weights = &cuda->weights,
                   .tensor = task->user,
                   .stream = task->stream};
    if (!cuda->is_idle)
        TRY(CUDA(cudaEventSynchronize(slice.flight->done)));
    in_flight_release_textures(slice.flight);
    TRY(arena_reset(&slice.flight->staging, staging_size(&slice)));

    /* The slice before has the same device memory, and may be on another stream. */
    if (!cuda->is_idle)
        TRY(CUDA(cudaStreamWaitEvent(slice.stream, cuda->in_flight[cuda->newest].done, 0)));
    cuda->newest = next;
    cuda->is_idle = false;
    const imgpipe_status status = queue_slice(cuda, &slice);
    const cudaError_t error = cudaEventRecord(slice.flight->done, slice.stream);
    return status ? status : cuda_status(error, "cudaEventRecord");
}

/* Queues the images from `first` on that have its plan. */
static imgpipe_status run_plan(Cuda *cuda, const Batch *batch, const Binding *first)
{
    cuda->records.size = 0;
    for (const Binding *binding = first; binding < batch->bindings + batch->count; binding++) {
        if (binding->plan != first->plan)
            continue;
        const size_t scratch =
            arena_span(binding_scratch_size(binding, IMGPIPE_CUDA)) + weights_memory_size(binding);
        const Route route = {scratch + mirrors_size(binding, false), binding, NULL};
        TRY(buffer_append(&cuda->records, &route, sizeof(route)));
    }
    return cuda_queue_slices(cuda, &(SlicedTask){sizeof(Route), shared_scratch, run_slice,
                                                 batch->tensor, cuda_stream(cuda, batch->stream)});
}

static imgpipe_status queue_batch(Cuda *cuda, const Batch *batch)
{
    bool done[FORMAT_LIMIT] = {false};
    for (size_t i = 0; i < batch->count; i++) {
        const imgpipe_format format = batch->bindings[i].nodes[0].shape.format;
        if (!done[format])
            TRY(run_plan(cuda, batch, &batch->bindings[i]));
        done[format] = true;
    }
    return IMGPIPE_OK;
}

static bool may_return_early(const Batch *batch)
{
    for (const Binding *binding = batch->bindings; binding < batch->bindings + batch->count;
         binding++)
        for (int i = 0; i < binding->plan->slot_count; i++)
            if (is_given(binding, &binding->plan->slots[i]) &&
                binding->given[i].memory == IMGPIPE_HOST)
                return false;
    return batch->stream != NULL;
}

imgpipe_status cuda_run(Executor *executor, const Batch *batch)
{
    Cuda *cuda = (Cuda *)executor;
    CUcontext previous;
    TRY(gpu_enter(&cuda->gpu, &previous));
    imgpipe_status status = queue_batch(cuda, batch);
    if (status || !may_return_early(batch)) { /* after a failure, the caller may free its views */
        const imgpipe_status finished = cuda_finish(cuda);
        status = status ? status : finished;
    }
    return gpu_leave(previous, status);
}
