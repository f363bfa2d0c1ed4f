/* Labels a mask on the GPU, and brings down what was counted of each component. */
#include "kernels/components.h"

#include "kernels/cuda/kernel_launch.h"
#include "src/cuda/executor.h"
#include "src/cuda/transfer.h"

static imgpipe_status fetch(void *to, const void *from, size_t size, cudaStream_t stream)
{
    TRY(CUDA(cudaMemcpyAsync(to, from, size, cudaMemcpyDeviceToHost, stream)));
    return CUDA(cudaStreamSynchronize(stream));
}

static imgpipe_status label(Cuda *cuda, const SlicedTask *sliced, void *records, unsigned count)
{
    (void)records, (void)count;
    const Labelling *task = sliced->user;
    const imgpipe_shape shape = task->mask.shape;
    cudaStream_t stream = sliced->stream;
    KernelJob job = {.from = cuda_mirror(cuda, &task->mask), .to.shape = shape};
    if (task->labels.data)
        job.to = cuda_mirror(cuda, &task->labels);
    job.scratch = arena_take(&cuda->scratch, components_in(NULL, task->sieve, shape).size);
    if (task->mask.memory == IMGPIPE_HOST)
        TRY(transfer(&job.from, &task->mask, stream));
    const KernelLaunch batch = {{KERNEL_LABELS, .sieve = task->sieve},
                                shape.format,
                                shape.format,
                                .count = 1,
                                .only_job = job,
                                .host_jobs = &job};
    TRY(CUDA(launch_labels(&batch, stream)));
    if (task->labels.data && task->labels.memory == IMGPIPE_HOST)
        TRY(transfer(&task->labels, &job.to, stream));

    const Components all = components_in(job.scratch, task->sieve, shape);
    uint32_t roots;
    TRY(fetch(&roots, all.roots_before + all.count, sizeof(roots), stream));
    const size_t size = ((size_t)roots + 1) * sizeof(Moments);
    TRY(buffer_reset(task->moments, size));
    task->moments->size = size;
    return fetch(task->moments->data, all.moments, size, stream);
}

imgpipe_status cuda_label(Executor *executor, const Labelling *task, void *stream)
{
    Cuda *cuda = (Cuda *)executor;
    const size_t size = cuda_mirror_size(&task->mask) +
                        (task->labels.data ? cuda_mirror_size(&task->labels) : 0) +
                        arena_span(components_in(NULL, task->sieve, task->mask.shape).size);
    cuda->records.size = 0;
    TRY(buffer_append(&cuda->records, &size, sizeof(size)));
    return cuda_run_slices(
        cuda, &(SlicedTask){sizeof(size), NULL, label, task, cuda_stream(cuda, stream)});
}
