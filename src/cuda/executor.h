/* The CUDA executor's state, which its pipelines and its codecs share. */
#ifndef CUDA_EXECUTOR_H
#define CUDA_EXECUTOR_H

#include "src/base/pool.h"
#include "src/cuda/cuda.h"
#include "src/cuda/stages.h"
#include "src/cuda/weights.h"

/* The slices that may be queued before a call has to wait for the oldest. */
enum { MAX_IN_FLIGHT = 4 };

typedef struct Cuda {
    Executor executor;
    Gpu gpu;
    cudaStream_t stream;
    Pool *pool;
    Arena scratch;        /* serves one slice after another */
    size_t scratch_limit; /* an image that needs more runs alone */
    Arena pictures;       /* reserved for the caller */
    Arena carried[PLAN_MAX_PHASES];
    Arena staging; /* coded bytes or counts on their way up or down */
    InFlight in_flight[MAX_IN_FLIGHT];
    unsigned newest; /* of those */
    bool is_idle;    /* every slice is known to be done */
    Buffer records;  /* what the call at hand keeps for each image */
    WeightCache weights;
} Cuda;

static inline cudaStream_t cuda_stream(const Cuda *cuda, void *given)
{
    return given ? given : cuda->stream;
}

/* Empties the scratch, and grows it to `size` bytes. */
imgpipe_status cuda_reset_scratch(Cuda *cuda, size_t size);

/* Waits for all that was queued by cuda_run. */
imgpipe_status cuda_finish(Cuda *cuda);

/* The view itself, or for a host view a mirror in the scratch, which takes cuda_mirror_size. */
imgpipe_view cuda_mirror(Cuda *cuda, const imgpipe_view *view);
size_t cuda_mirror_size(const imgpipe_view *view);

imgpipe_status cuda_run(Executor *executor, const Batch *batch);
imgpipe_status cuda_decode(Executor *executor, Decode *files, size_t count, void *stream);
imgpipe_status cuda_encode(Executor *executor, Encode *files, size_t count, void *stream);
imgpipe_status cuda_histogram(Executor *executor, const HistogramTask *task, void *stream);
imgpipe_status cuda_label(Executor *executor, const Labelling *task, void *stream);
imgpipe_status cuda_matmul(Executor *executor, const Matmul *matmul, void *stream);

/* Something to be done for each of `records`. A record begins with the size_t of its scratch. */
typedef struct SlicedTask SlicedTask;
struct SlicedTask {
    size_t record_size;
    /* What a slice needs beside its records' own; may be NULL. */
    size_t (*shared_scratch)(const SlicedTask *task, const void *records, unsigned count);
    imgpipe_status (*run)(Cuda *cuda, const SlicedTask *task, void *records, unsigned count);
    const void *user;
    cudaStream_t stream;
};

/* Runs the task on slices that fit the scratch, which shrink if the GPU's memory is short. */
imgpipe_status cuda_queue_slices(Cuda *cuda, const SlicedTask *task);

/* The same from outside gpu_enter, for a task that uses the staging buffer and waits for the GPU.
 */
imgpipe_status cuda_run_slices(Cuda *cuda, const SlicedTask *task);

#endif
