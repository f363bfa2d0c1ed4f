/* The caller's side of an epoch: the engine's thread, and the queue of batches. */
#include <stdlib.h>
#include <time.h>

#include "src/loader/loader.h"

static void *run_engine(void *loader)
{
    imgpipe_loader *self = loader;
    (void)engine_run(&self->engine); /* it fails only for want of memory, with batches undone */
    pthread_mutex_lock(&self->lock);
    self->has_ended = true;
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return NULL;
}

imgpipe_status loader_start(imgpipe_loader *self, uint64_t epoch)
{
    loader_stop(self);
    if (self->settings.flags & IMGPIPE_SHUFFLE)
        TRY(order_shuffle(&self->order, &self->set, self->options.seed, epoch));
    self->epoch = epoch;
    self->queued = self->taken = 0;
    self->has_ended = false;
    self->is_stopping = false;
    self->engine.scheduler.is_stopped = false;
    feed_reset(self);
    scheduler_allow(&self->engine.scheduler, 0);
    if (pthread_create(&self->thread, NULL, run_engine, self))
        return fail(IMGPIPE_ERROR_MEMORY, "can't start a thread");
    self->is_running = true;
    return IMGPIPE_OK;
}

static void drop_oldest(imgpipe_loader *self)
{
    QueuedBatch *batch = self->batches[self->taken];
    for (size_t i = 0; i < batch->count; i++) {
        buffer_free(&batch->outcomes[i].message);
        buffer_free(&batch->outcomes[i].members);
        buffer_free(&batch->outcomes[i].trace.resolved);
    }
    cuda_fence_free(batch->fence);
    free(batch);
    self->batches[self->taken++] = NULL;
}

void loader_stop(imgpipe_loader *self)
{
    if (!self->is_running)
        return;
    self->is_stopping = true;
    scheduler_allow(&self->engine.scheduler, SIZE_MAX);
    pthread_join(self->thread, NULL);
    self->is_running = false;
    shuffle_buffer_free(&self->buffered);
    while (self->taken < self->queued)
        drop_oldest(self);
}

static imgpipe_status check_tensor(const imgpipe_loader *self, const void *tensor, size_t alignment)
{
    if (!tensor || (uintptr_t)tensor % alignment)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a tensor is NULL, or not aligned for its numbers");
    return self->settings.memory == IMGPIPE_CUDA ? cuda_find_owner(tensor, &(int){self->gpu})
                                                 : IMGPIPE_OK;
}

imgpipe_status loader_queue(imgpipe_loader *self, void *images, int64_t *masks, void *stream)
{
    if (!self->is_running || self->queued == self->order.batch_count)
        return fail(IMGPIPE_ERROR_ARGUMENT, "no epoch has a batch left to queue");
    TRY(check_tensor(self, images, tensor_number_size(&self->tensor)));
    if (self->masks.pipeline)
        TRY(check_tensor(self, masks, sizeof(*masks)));
    Fence *fence = NULL;
    if (self->settings.memory == IMGPIPE_CUDA)
        TRY(cuda_fence_new(self->gpu, stream, &fence));

    const size_t start = order_batch_start(&self->order, self->queued),
                 end = order_batch_start(&self->order, self->queued + 1);
    QueuedBatch *batch = calloc(1, sizeof(QueuedBatch) + (end - start) * sizeof(Outcome));
    if (!batch) {
        cuda_fence_free(fence);
        return fail_memory();
    }
    *batch = (QueuedBatch){images, masks, fence, start, end - start, end - start};
    self->batches[self->queued++] = batch;
    scheduler_allow(&self->engine.scheduler, end == self->order.count ? SIZE_MAX : end);
    return IMGPIPE_OK;
}

static struct timespec deadline_in(int milliseconds)
{
    enum { MILLION = 1000000, BILLION = 1000000000 };
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const int64_t nanoseconds = now.tv_nsec + (int64_t)milliseconds * MILLION;
    return (struct timespec){now.tv_sec + nanoseconds / BILLION, nanoseconds % BILLION};
}

imgpipe_status loader_take(imgpipe_loader *self, int timeout_ms, imgpipe_samples **samples)
{
    if (self->taken == self->queued)
        return fail(IMGPIPE_ERROR_ARGUMENT, "no batch is queued");
    const QueuedBatch *batch = self->batches[self->taken];
    const struct timespec deadline = deadline_in(imax(timeout_ms, 0));
    pthread_mutex_lock(&self->lock);
    for (int is_late = 0; batch->pending && !self->has_ended && !is_late;)
        is_late = timeout_ms < 0 ? pthread_cond_wait(&self->changed, &self->lock)
                                 : pthread_cond_timedwait(&self->changed, &self->lock, &deadline);
    const bool has_ended = self->has_ended;
    pthread_mutex_unlock(&self->lock);
    if (batch->pending && !has_ended)
        return IMGPIPE_OK;
    const imgpipe_status status =
        batch->pending ? fail_memory() : batch_hand_over(self, batch, samples);
    drop_oldest(self);
    return status;
}
