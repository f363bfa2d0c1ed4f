#include "src/engine/lanes.h"

#include <assert.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/cuda/cuda.h"
#include "src/engine/device.h"

/* With CUDA's own needs, this leaves room on a card of 4 GB. */
#define MAX_GPU_MEMORY ((size_t)3 << 30)

/* Roughly what a core takes to decode or encode, and twice what CUDA takes to start and to end. */
#define SECONDS_PER_PIXEL 5e-9
#define SECONDS_WORTH_A_GPU 0.7

/* Pinned memory outlives a batch's turn at the budget, so it keeps to this part of the bound. */
enum { STAGING_PARTS = 4 };

/* Fewer say too little about the rest. */
enum { PAGES_TO_JUDGE_BY = 4 };

static imgpipe_status start(Lanes *lanes, int gpu)
{
    const imgpipe_status status =
        executor_open((Device){DEVICE_CUDA, gpu}, 1, &lanes->lanes[0].executor);
    lanes->state = status ? GPU_UNWANTED : GPU_READY;
    return status;
}

imgpipe_status lanes_open(Lanes *lanes, const Options *options, int workers,
                          const atomic_size_t *files_left)
{
    lanes->count = imin(workers, MAX_LANES);
    lanes->limit = size_min(options->max_memory, MAX_GPU_MEMORY) / (1 + SCRATCH_PER_PICTURE);
    const size_t staging = options->max_memory / STAGING_PARTS / (size_t)lanes->count;
    lanes->staging_limit = size_max(staging / RESERVE_UNIT, 1) * RESERVE_UNIT;
    lanes->files_left = files_left;
    lanes->cores = workers;
    const DeviceKind kind = options->device.kind;
    lanes->state = kind == DEVICE_AUTO ? GPU_COLD : GPU_UNWANTED;
    return kind == DEVICE_CUDA ? start(lanes, options->device.index) : IMGPIPE_OK;
}

void lanes_close(Lanes *lanes)
{
    for (int i = 0; i < lanes->count; i++)
        executor_close(lanes->lanes[i].executor);
}

void lanes_weigh(Lanes *lanes, uint64_t pixels)
{
    GpuState cold = GPU_COLD;
    if (lanes->state != cold)
        return;
    const uint64_t pages = ++lanes->pages;
    const uint64_t all_pixels = atomic_fetch_add(&lanes->pixels, pixels) + pixels;
    const double per_page = (double)all_pixels / (double)pages * SECONDS_PER_PIXEL;
    if (pages < PAGES_TO_JUDGE_BY ||
        per_page * (double)*lanes->files_left / lanes->cores <= SECONDS_WORTH_A_GPU ||
        !atomic_compare_exchange_strong(&lanes->state, &cold, GPU_STARTING))
        return;
    if (start(lanes, -1) && cuda_is_present())
        warnings_add(&lanes->warnings, "running on the CPU alone: %s", imgpipe_error());
}

size_t lanes_share(const Lanes *lanes)
{
    return lanes->limit / (size_t)lanes->count;
}

static size_t total_size(const Lanes *lanes, bool only_taken)
{
    size_t size = 0;
    for (const Lane *lane = lanes->lanes; lane < lanes->lanes + lanes->count; lane++)
        size += lane->is_taken || !only_taken ? lane->size : 0;
    return size;
}

/* The free lane with the most memory, if there is room for `size` beside those that are taken. */
static Lane *find_lane(Lanes *lanes, size_t size)
{
    const size_t taken = total_size(lanes, true);
    if (taken && taken + size > lanes->limit)
        return NULL;
    Lane *best = NULL;
    for (Lane *lane = lanes->lanes; lane < lanes->lanes + lanes->count; lane++)
        if (!lane->is_taken && (!best || lane->size > best->size))
            best = lane;
    return best;
}

static void empty(Lane *lane)
{
    if (lane->executor)
        (void)lane->executor->reserve(lane->executor, 0,
                                      &lane->pictures); /* later calls fail too */
    lane->size = 0;
}

/* Returns whether the lane's memory must be had anew. Free lanes give way to it. */
static bool settle_size(Lanes *lanes, Lane *lane, size_t size)
{
    const size_t taken = total_size(lanes, true), before = lane->size;
    const size_t room = lanes->limit > taken ? lanes->limit - taken : 0;
    /* Allocating stalls every lane, so take enough for the next batches too. */
    const size_t ample = size_min(2 * size, size_min(lanes_share(lanes), room));
    if (size > before || before > size_max(size, room))
        lane->size = size_max(size, ample / RESERVE_UNIT * RESERVE_UNIT);
    lane->is_taken = true;
    for (Lane *other = lanes->lanes; other < lanes->lanes + lanes->count; other++)
        if (!other->is_taken && other->size && total_size(lanes, false) > lanes->limit)
            empty(other);
    return lane->size != before;
}

static imgpipe_status furnish(const Lanes *lanes, Lane *lane)
{
    assert(lanes->lanes[0].executor); /* since the GPU started */
    if (!lane->executor)
        TRY(executor_open((Device){DEVICE_CUDA, lanes->lanes[0].executor->gpu}, 1,
                          &lane->executor));
    lane->executor->staging_limit = lanes->staging_limit;
    return lane->executor->reserve(lane->executor, lane->size, &lane->pictures);
}

imgpipe_status lanes_take(Lanes *lanes, size_t size, Lane **lane)
{
    size = round_up(size, RESERVE_UNIT);
    pthread_mutex_lock(&lanes->lock);
    const unsigned turn = lanes->arrived++;
    while (turn != lanes->served || !(*lane = find_lane(lanes, size)))
        pthread_cond_wait(&lanes->changed, &lanes->lock);
    const bool is_new = settle_size(lanes, *lane, size);
    lanes->served++;
    pthread_cond_broadcast(&lanes->changed);
    pthread_mutex_unlock(&lanes->lock);

    const imgpipe_status status = is_new ? furnish(lanes, *lane) : IMGPIPE_OK;
    if (status)
        lanes_give(lanes, *lane, status);
    return status;
}

void lanes_give(Lanes *lanes, Lane *lane, imgpipe_status status)
{
    pthread_mutex_lock(&lanes->lock);
    /* A lane that is above the limit was alone, and says nothing of what the others can have. */
    if (status == IMGPIPE_ERROR_MEMORY && lane->size <= lanes->limit)
        lanes->limit = size_min(lanes->limit, total_size(lanes, false)) / 2;
    if (status)
        empty(lane);
    lane->is_taken = false;
    pthread_cond_broadcast(&lanes->changed);
    pthread_mutex_unlock(&lanes->lock);
}
