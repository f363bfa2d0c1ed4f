#include "src/engine/streams.h"

#include <assert.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/cuda/cuda.h"
#include "src/engine/device.h"

/* With CUDA's own needs, this fits a card of 4 GB. */
#define MAX_GPU_MEMORY ((size_t)3 << 30)

/* In the background it takes this part of the bound, since a model needs the rest. */
enum { BACKGROUND_PARTS = 8 };

/* A little more than CUDA takes to start and to end. The CPU works on while it starts. */
#define SECONDS_WORTH_A_GPU 0.45

/* Pinned memory outlives a batch's reservation, so it keeps to this part of the bound. */
enum { STAGING_PARTS = 4 };

/* Fewer say too little about the rest. */
enum { ITEMS_TO_JUDGE_BY = 4 };

static imgpipe_status open_executor(const Streams *streams, int gpu, Executor **executor)
{
    return streams->is_background ? cuda_open_background(gpu, executor)
                                  : executor_open((Device){DEVICE_CUDA, gpu}, 1, executor);
}

static imgpipe_status start(Streams *streams, int gpu)
{
    const imgpipe_status status = open_executor(streams, gpu, &streams->all[0].executor);
    streams->state = status ? GPU_UNWANTED : GPU_READY;
    return status;
}

imgpipe_status streams_open(Streams *streams, const Options *options,
                            const atomic_size_t *items_left)
{
    streams->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    streams->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    streams->count = imin(options->jobs, MAX_STREAMS);
    streams->is_background = options->is_background;
    const size_t bound = options->max_memory / (options->is_background ? BACKGROUND_PARTS : 1);
    streams->limit = size_min(bound, MAX_GPU_MEMORY) / (1 + SCRATCH_PER_PICTURE);
    const size_t staging = options->max_memory / STAGING_PARTS / (size_t)streams->count;
    streams->staging_limit = size_max(staging / RESERVE_UNIT, 1) * RESERVE_UNIT;
    streams->items_left = items_left;
    streams->cores = options->jobs;
    const DeviceKind kind = options->device.kind;
    streams->state = kind == DEVICE_AUTO ? GPU_COLD : GPU_UNWANTED;
    return kind == DEVICE_CUDA ? start(streams, options->device.index) : IMGPIPE_OK;
}

void streams_close(Streams *streams)
{
    for (int i = 0; i < streams->count; i++)
        executor_close(streams->all[i].executor);
}

void streams_weigh(Streams *streams, uint64_t gain)
{
    GpuState cold = GPU_COLD;
    if (streams->state != cold)
        return;
    const uint64_t items = ++streams->items;
    const uint64_t all_gain = atomic_fetch_add(&streams->gain, gain) + gain;
    const double per_item = (double)all_gain / (double)items * 1e-9;
    if (items < ITEMS_TO_JUDGE_BY ||
        per_item * (double)*streams->items_left / streams->cores <= SECONDS_WORTH_A_GPU ||
        !atomic_compare_exchange_strong(&streams->state, &cold, GPU_STARTING))
        return;
    if (start(streams, -1) && cuda_is_present())
        warnings_add(&streams->warnings, "running on the CPU alone: %s", imgpipe_error());
}

size_t streams_share(const Streams *streams)
{
    return streams->limit / (size_t)streams->count;
}

static size_t total_size(const Streams *streams, bool only_taken)
{
    size_t size = 0;
    for (const GpuStream *stream = streams->all; stream < streams->all + streams->count; stream++)
        size += stream->is_taken || !only_taken ? stream->size : 0;
    return size;
}

/* The free stream with the most memory, if `size` fits beside those that are taken. */
static GpuStream *find_stream(Streams *streams, size_t size)
{
    const size_t taken = total_size(streams, true);
    if (taken && taken + size > streams->limit)
        return NULL;
    GpuStream *best = NULL;
    for (GpuStream *stream = streams->all; stream < streams->all + streams->count; stream++)
        if (!stream->is_taken && (!best || stream->size > best->size))
            best = stream;
    return best;
}

static void empty(GpuStream *stream)
{
    if (stream->executor)
        (void)stream->executor->reserve(stream->executor, 0,
                                        &stream->pictures); /* later calls fail too */
    stream->size = 0;
}

/* Returns whether the stream's memory must be had anew. Free streams give way to it. */
static bool settle_size(Streams *streams, GpuStream *stream, size_t size)
{
    const size_t taken = total_size(streams, true), before = stream->size;
    const size_t spare = streams->limit > taken ? streams->limit - taken : 0;
    /* Allocating stalls every stream, so take enough for the next batches too. */
    const size_t ample = size_min(2 * size, size_min(streams_share(streams), spare));
    if (size > before || before > size_max(size, spare))
        stream->size = size_max(size, ample / RESERVE_UNIT * RESERVE_UNIT);
    stream->is_taken = true;
    for (GpuStream *other = streams->all; other < streams->all + streams->count; other++)
        if (!other->is_taken && other->size && total_size(streams, false) > streams->limit)
            empty(other);
    return stream->size != before;
}

static imgpipe_status allocate(const Streams *streams, GpuStream *stream)
{
    assert(streams->all[0].executor); /* since the GPU started */
    if (!stream->executor)
        TRY(open_executor(streams, streams->all[0].executor->gpu, &stream->executor));
    stream->executor->staging_limit = streams->staging_limit;
    return stream->executor->reserve(stream->executor, stream->size, &stream->pictures);
}

imgpipe_status streams_take(Streams *streams, size_t size, GpuStream **stream)
{
    size = round_up(size, RESERVE_UNIT);
    pthread_mutex_lock(&streams->lock);
    const unsigned ticket = streams->arrived++;
    while (ticket != streams->served || !(*stream = find_stream(streams, size)))
        pthread_cond_wait(&streams->changed, &streams->lock);
    const bool is_new = settle_size(streams, *stream, size);
    streams->served++;
    pthread_cond_broadcast(&streams->changed);
    pthread_mutex_unlock(&streams->lock);

    const imgpipe_status status = is_new ? allocate(streams, *stream) : IMGPIPE_OK;
    if (status)
        streams_give(streams, *stream, status);
    return status;
}

void streams_give(Streams *streams, GpuStream *stream, imgpipe_status status)
{
    pthread_mutex_lock(&streams->lock);
    /* A stream that is above the limit was alone, and says nothing of what the others can have. */
    if (status == IMGPIPE_ERROR_MEMORY && stream->size <= streams->limit)
        streams->limit = size_min(streams->limit, total_size(streams, false)) / 2;
    if (status)
        empty(stream);
    stream->is_taken = false;
    pthread_cond_broadcast(&streams->changed);
    pthread_mutex_unlock(&streams->lock);
}
