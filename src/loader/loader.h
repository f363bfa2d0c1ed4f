/*
 * The loader: the engine on a thread of its own, with a data set for a source and the caller's
 * tensors for a sink. The engine is allowed just the samples for which a tensor is queued.
 */
#ifndef LOADER_LOADER_H
#define LOADER_LOADER_H

#include "src/cuda/cuda.h"
#include "src/engine/engine.h"
#include "src/loader/shards.h"

/* What became of a sample. */
typedef struct Outcome {
    imgpipe_status status;
    Buffer message; /* its error or its warnings, with its name before each line */
    Buffer members; /* the bytes of all but its image */
    Trace trace;
} Outcome;

/* A batch from when it is queued until it is taken. */
typedef struct QueuedBatch {
    uint8_t *images;
    int64_t *masks;
    Fence *fence; /* what was queued on the caller's stream may still use the memory */
    size_t start, count;
    atomic_size_t pending;
    Outcome outcomes[];
} QueuedBatch;

typedef struct Masks {
    Tree tree;
    imgpipe_pipeline *pipeline; /* NULL if there are none */
} Masks;

struct imgpipe_loader {
    Source source;
    Sink sink;
    Engine engine;
    Options options;
    imgpipe_loader_settings settings; /* whose pointers are good only while it opens */
    imgpipe_loader_info info;
    imgpipe_pipeline *pipeline;
    bool keeps_alpha; /* the chain itself gets rid of it */
    Tensor tensor;
    int gpu; /* that has the tensors */
    pid_t process;
    Dataset set;
    Masks masks;
    EpochOrder order;

    /* The epoch that is under way. */
    uint64_t epoch;
    bool is_running;
    pthread_t thread;
    atomic_bool is_stopping;
    size_t queued, taken;         /* batches */
    size_t next_batch, next_slot; /* for the source to give */
    ShuffleBuffer buffered;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    QueuedBatch **batches; /* by their number; NULL unless they are queued */
    bool has_ended;        /* the engine has returned */
};

/* For a zeroed loader with its options, settings and pipeline. Close it even if this fails. */
imgpipe_status loader_open(imgpipe_loader *self, const atomic_bool *stop);
void loader_close(imgpipe_loader *self);

imgpipe_status loader_start(imgpipe_loader *self, uint64_t epoch);
imgpipe_status loader_queue(imgpipe_loader *self, void *images, int64_t *masks, void *stream);
imgpipe_status loader_take(imgpipe_loader *self, int timeout_ms, imgpipe_samples **samples);
void loader_stop(imgpipe_loader *self);

/* ---- Between the files of this folder ---- */

/* Readies the source and the sink for an epoch. */
void feed_reset(imgpipe_loader *self);

/* The format in which the chain gets a file's pixels. */
imgpipe_format feed_format(const imgpipe_loader *self, imgpipe_format decoded);

imgpipe_status masks_open(imgpipe_loader *self, const atomic_bool *stop);
void masks_close(Masks *masks);

/* Gives `to` the ids of the mask of sample `index`, moved as its image was. */
imgpipe_status masks_load(const imgpipe_loader *self, Worker *worker, size_t index, Item *image,
                          int64_t *to);

/* Closes the gaps in a batch that is done, and describes its samples in one block. */
imgpipe_status batch_hand_over(const imgpipe_loader *self, const QueuedBatch *batch,
                               imgpipe_samples **samples);

static inline imgpipe_shape loader_shape(const imgpipe_loader *self)
{
    return (imgpipe_shape){self->info.width, self->info.height, IMGPIPE_RGB8};
}

static inline size_t loader_element_size(const imgpipe_loader *self)
{
    return shape_size(loader_shape(self)) * tensor_number_size(&self->tensor);
}

static inline size_t loader_mask_size(const imgpipe_loader *self)
{
    return self->masks.pipeline ? shape_pixels(loader_shape(self)) * sizeof(int64_t) : 0;
}

#endif
