/* The GPU as a run's workers share it: a few executors, whose memory has one bound. */
#ifndef ENGINE_STREAMS_H
#define ENGINE_STREAMS_H

#include <pthread.h>
#include <stdatomic.h>

#include "src/base/warnings.h"
#include "src/engine/options.h"
#include "src/plan/executor.h"

/* Enough that the GPU has kernels queued while some are busy on the host. */
enum { MAX_STREAMS = 8 };

typedef struct GpuStream {
    Executor *executor; /* opened on first use */
    uint8_t *pictures;  /* device memory, for whoever has taken the stream */
    size_t size;
    bool is_taken;
} GpuStream;

typedef enum GpuState { GPU_UNWANTED, GPU_COLD, GPU_STARTING, GPU_READY } GpuState;

typedef struct Streams {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned arrived, served; /* takers are served in order, so a large one can't starve */
    GpuStream all[MAX_STREAMS];
    int count;
    bool is_background;
    atomic_size_t limit;  /* of the streams' sizes together */
    size_t staging_limit; /* of the pinned host memory that each keeps between batches */
    _Atomic GpuState state;
    Warnings warnings; /* why "auto" could not use the GPU; to be read once the workers are done */
    /* For "auto": the items met so far, and the nanoseconds that the GPU would have spared. */
    const atomic_size_t *items_left;
    atomic_uint_least64_t items, gain;
    int cores;
} Streams;

/* For zeroed streams. Starts the GPU if the options name it. `items_left` counts down. */
imgpipe_status streams_open(Streams *streams, const Options *options,
                            const atomic_size_t *items_left);
void streams_close(Streams *streams);

/* Notes an item. If the GPU now looks worth it, this caller starts it while the others go on. */
void streams_weigh(Streams *streams, uint64_t gain);

static inline bool streams_are_ready(const Streams *streams)
{
    return streams->state == GPU_READY;
}

/* The size that each stream can have while all are in use. */
size_t streams_share(const Streams *streams);

/* Waits for a stream with `size` bytes of pictures. More than the limit waits to be alone. */
imgpipe_status streams_take(Streams *streams, size_t size, GpuStream **stream);

/* `status` is that of the batch. Running out of memory lowers the limit. */
void streams_give(Streams *streams, GpuStream *stream, imgpipe_status status);

#endif
