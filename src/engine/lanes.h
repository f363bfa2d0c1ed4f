/* The GPU as a run's workers share it: a few executors, whose memory has one bound. */
#ifndef ENGINE_LANES_H
#define ENGINE_LANES_H

#include <pthread.h>
#include <stdatomic.h>

#include "src/base/warnings.h"
#include "src/engine/options.h"
#include "src/plan/executor.h"

/* Enough that the GPU has work queued while some are busy on the host. */
enum { MAX_LANES = 8 };

typedef struct Lane {
    Executor *executor; /* opened on first use */
    uint8_t *pictures;  /* device memory, for whoever has taken the lane */
    size_t size;
    bool is_taken;
} Lane;

typedef enum GpuState { GPU_UNWANTED, GPU_COLD, GPU_STARTING, GPU_READY } GpuState;

typedef struct Lanes {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned arrived, served; /* takers are served in turn, so a large one can't starve */
    Lane lanes[MAX_LANES];
    int count;
    atomic_size_t limit;  /* of the lanes' sizes together */
    size_t staging_limit; /* of the pinned host memory that each keeps between batches */
    _Atomic GpuState state;
    Warnings warnings; /* why "auto" could not use the GPU; to be read once the workers are done */
    /* For "auto": the pages met so far, and how many pixels the GPU could have coded for them. */
    const atomic_size_t *files_left;
    atomic_uint_least64_t pages, pixels;
    int cores;
} Lanes;

#define LANES_CLOSED                                                                               \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER                     \
    }

/* Starts the GPU at once if the options name it. `files_left` counts down as the run goes on. */
imgpipe_status lanes_open(Lanes *lanes, const Options *options, int workers,
                          const atomic_size_t *files_left);
void lanes_close(Lanes *lanes);

/* Notes a page. If the GPU now looks worth it, this caller starts it while the others work on. */
void lanes_weigh(Lanes *lanes, uint64_t pixels);

static inline bool lanes_are_ready(const Lanes *lanes)
{
    return lanes->state == GPU_READY;
}

/* The size that each lane can have while all are in use. */
size_t lanes_share(const Lanes *lanes);

/* Waits for a lane with `size` bytes of pictures. More than the limit waits to be alone. */
imgpipe_status lanes_take(Lanes *lanes, size_t size, Lane **lane);

/* `status` is that of the work done. Running out of memory lowers the limit. */
void lanes_give(Lanes *lanes, Lane *lane, imgpipe_status status);

#endif
