/* Counts on the GPU. Each slice of the views has its counts brought down and added up. */
#include "src/numbers/count.h"

#include "kernels/cuda/numbers_launch.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

typedef struct Member {
    size_t scratch_size;
    const HistogramTask *task;
    const imgpipe_view *view;
} Member;

static HistogramJob job_of(const imgpipe_view *view)
{
    if (view_is_packed(view))
        return (HistogramJob){view->data, 0, shape_size(view->shape), 1};
    return (HistogramJob){view->data, view->stride, shape_row_size(view->shape),
                          (uint32_t)view->shape.height};
}

static imgpipe_status count_slice(Cuda *cuda, void *records, unsigned count, cudaStream_t stream)
{
    const Member *members = records;
    const HistogramTask *task = members->task;
    const size_t slots = histogram_slots(task), size = slots * sizeof(Count);
    TRY(arena_reset(&cuda->staging, arena_span(size)));
    Count *fetched = arena_take(&cuda->staging, size);
    HistogramLaunch batch = {histogram_format(task), task->bins,
                             .counts = arena_take(&cuda->scratch, size)};
    TRY(CUDA(cudaMemsetAsync(batch.counts, 0, size, stream)));
    for (unsigned i = 0; i < count; i++) {
        const imgpipe_view view = cuda_mirror(cuda, members[i].view);
        if (members[i].view->memory == IMGPIPE_HOST)
            TRY(transfer(&view, members[i].view, stream));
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
    cuda->members.size = 0;
    for (size_t i = 0; i < task->count; i++) {
        const Member member = {cuda_mirror_size(&task->views[i]), task, &task->views[i]};
        TRY(buffer_append(&cuda->members, &member, sizeof(member)));
    }
    const Chore chore = {sizeof(Member), arena_span(histogram_slots(task) * sizeof(Count)),
                         count_slice};
    return cuda_do_chore(cuda, &chore, stream);
}
