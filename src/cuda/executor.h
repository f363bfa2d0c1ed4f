/* The CUDA executor's state, which its pipelines and its codecs share. */
#ifndef CUDA_EXECUTOR_H
#define CUDA_EXECUTOR_H

#include "src/base/pool.h"
#include "src/codec/gpu.h"
#include "src/cuda/cuda.h"
#include "src/cuda/stages.h"

/* The slices that may be queued before a call has to wait for the oldest. */
enum { FRAMES = 4 };

typedef struct Cuda {
    Executor executor;
    Gpu gpu;
    cudaStream_t stream;
    Pool *pool;
    Arena scratch;        /* serves one slice after another */
    size_t scratch_limit; /* an image that needs more runs alone */
    Arena pictures;       /* lent to the caller */
    Arena carried[PLAN_MAX_PHASES];
    Arena staging; /* coded bytes or counts on their way up or down */
    Frame frames[FRAMES];
    unsigned turn;  /* the frame used last */
    bool is_idle;   /* every frame is known to be done */
    Buffer members; /* what the call at hand keeps for each image */
    Buffer routes;
} Cuda;

/* Empties the work arena, and makes room in it for `size` bytes. */
imgpipe_status cuda_reset_scratch(Cuda *cuda, size_t size);

/* Waits for all that was queued in frames. */
imgpipe_status cuda_finish(Cuda *cuda);

/* The view itself, or for a host view a mirror in the work arena, which takes cuda_mirror_size. */
imgpipe_view cuda_mirror(Cuda *cuda, const imgpipe_view *view);
size_t cuda_mirror_size(const imgpipe_view *view);

imgpipe_status cuda_run(Executor *executor, const Batch *batch);
imgpipe_status cuda_decode(Executor *executor, Decode *files, size_t count, void *stream);
imgpipe_status cuda_encode(Executor *executor, Encode *files, size_t count, void *stream);
imgpipe_status cuda_histogram(Executor *executor, const HistogramTask *task, void *stream);
imgpipe_status cuda_matmul(Executor *executor, const Matmul *matmul, void *stream);

/* Work on the records in `members`. Each begins with the size_t of work that it needs. */
typedef struct Chore {
    size_t record_size;
    size_t shared_scratch; /* what a slice needs beside that */
    imgpipe_status (*run)(Cuda *cuda, void *records, unsigned count, cudaStream_t stream);
} Chore;

/* Runs the chore on slices that fit. Nothing is left queued when it returns. */
imgpipe_status cuda_do_chore(Cuda *cuda, const Chore *chore, cudaStream_t stream);

#endif
