/* Counts on the GPU. Each slice of the views has its counts brought down and added up. */
#include "kernels/cuda/numbers_launch.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

typedef struct CountedView {
    size_t scratch_size;
    const imgpipe_view *view;
} CountedView;

static HistogramJob job_of(const imgpipe_view *view)
{
    if (view_is_packed(view))
        return (HistogramJob){view->data, 0, shape_size(view->shape), 1};
    return (HistogramJob){view->data, view->stride, shape_row_size(view->shape),
                          (uint32_t)view->shape.height};
}

static size_t counts_size(const SlicedTask *sliced, const void *records, unsigned count)
{
    (void)records, (void)count;
    return arena_span(histogram_slots(sliced->user) * sizeof(BinCount));
}

static imgpipe_status count_slice(Cuda *cuda, const SlicedTask *sliced, void *records,
                                  unsigned count)
{
    const CountedView *counted = records;
    const HistogramTask *task = sliced->user;
    cudaStream_t stream = sliced->stream;
    const size_t slots = histogram_slots(task), size = slots * sizeof(BinCount);
    TRY(arena_reset(&cuda->staging, arena_span(size)));
    BinCount *fetched = arena_take(&cuda->staging, size);
    HistogramLaunch batch = {histogram_format(task), task->bins,
                             .counts = arena_take(&cuda->scratch, size)};
    TRY(CUDA(cudaMemsetAsync(batch.counts, 0, size, stream)));
    for (unsigned i = 0; i < count; i++) {
        const imgpipe_view view = cuda_mirror(cuda, counted[i].view);
        if (counted[i].view->memory == IMGPIPE_HOST)
            TRY(transfer(&view, counted[i].view, stream));
        batch.jobs[batch.count++] = job_of(&view);
        if (batch.count == HISTOGRAM_MAX_JOBS || i == count - 1) {
            TRY(CUDA(launch_histogram(&batch, cuda->gpu.processors, stream)));
            batch.count = 0;
        }
    }
    TRY(CUDA(cudaMemcpyAsync(fetched, batch.counts, size, cudaMemcpyDeviceToHost, stream)));
    TRY(CUDA(cudaStreamSynchronize(stream)));
    for (size_t i = 0; i < slots; i++)
        task->counts[i] += fetched[i];
    return IMGPIPE_OK;
}

imgpipe_status cuda_histogram(Executor *executor, const HistogramTask *task, void *stream)
{
    Cuda *cuda = (Cuda *)executor;
    cuda->records.size = 0;
    for (size_t i = 0; i < task->count; i++) {
        const CountedView record = {cuda_mirror_size(&task->views[i]), &task->views[i]};
        TRY(buffer_append(&cuda->records, &record, sizeof(record)));
    }
    return cuda_run_slices(cuda, &(SlicedTask){sizeof(CountedView), counts_size, count_slice, task,
                                               cuda_stream(cuda, stream)});
}
