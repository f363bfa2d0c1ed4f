/* The one interface to the reference, CPU and CUDA paths. An executor serves one thread. */
#ifndef PLAN_EXECUTOR_H
#define PLAN_EXECUTOR_H

#include "kernels/bins.h"
#include "src/base/buffer.h"
#include "src/plan/binding.h"

typedef enum DeviceKind { DEVICE_AUTO, DEVICE_CPU, DEVICE_CUDA, DEVICE_REFERENCE } DeviceKind;

typedef struct Device {
    DeviceKind kind;
    int index; /* of the GPU; -1 for the one that holds the views, or else the current one */
} Device;

/* One phase of some images' plans. Images of one format have the same plan. */
typedef struct Batch {
    const Binding *bindings;
    size_t count; /* at least one */
    bool fuse;
    void *stream;
    const Tensor *tensor; /* for plans that are PLAN_TO_TENSOR */
} Batch;

typedef struct Decode Decode;
typedef struct Encode Encode;

/* Checked views of one format, whose samples are to be added to `counts`. */
typedef struct HistogramTask {
    const imgpipe_view *views;
    size_t count;
    Bins bins;
    uint64_t *counts; /* bins.count for each channel */
} HistogramTask;

static inline imgpipe_format histogram_format(const HistogramTask *task)
{
    return task->views[0].shape.format;
}

/* The numbers in `counts`. */
static inline size_t histogram_slots(const HistogramTask *task)
{
    return (size_t)task->bins.count * (size_t)format_channels(histogram_format(task));
}

/* The arguments of imgpipe_components, already checked. */
typedef struct Labelling {
    Sieve sieve;
    imgpipe_view mask, labels; /* the second may be zeroed */
    Buffer *moments;           /* is empty, and gets each label's */
} Labelling;

/* The arguments of imgpipe_matmul, already checked. */
typedef struct Matmul {
    imgpipe_view a, b, product;
} Matmul;

/* Beside the memory reserved for pictures, an executor keeps up to this many times as much. */
enum { SCRATCH_PER_PICTURE = 2 };

/* Its memory comes in multiples of this. */
enum { RESERVE_UNIT = 1 << 16 };

typedef struct Executor Executor;
struct Executor {
    char name[16];         /* "cpu", "cuda:0" or "reference" */
    imgpipe_memory memory; /* where its stages run */
    /* These two are NULL for the reference, which takes ops and no plans. */
    imgpipe_status (*run)(Executor *self, const Batch *batch);
    /* Memory for what a phase hands on to later ones. It lasts until that phase asks again. */
    imgpipe_status (*carry)(Executor *self, int phase, size_t size, uint8_t **memory);
    void (*close)(Executor *self);
    void (*rest)(Executor *self); /* frees the host memory that grows with images; may be NULL */

    /* Only a GPU's executor has the rest. Its codecs follow `stream`, and return when done. */
    int gpu;
    size_t staging_limit; /* of the pinned memory kept between calls; its owner may lower it */
    imgpipe_status (*decode)(Executor *self, Decode *files, size_t count, void *stream);
    imgpipe_status (*encode)(Executor *self, Encode *files, size_t count, void *stream);
    imgpipe_status (*histogram)(Executor *self, const HistogramTask *task, void *stream);
    imgpipe_status (*label)(Executor *self, const Labelling *task, void *stream);
    /* Like `run`, it may leave its kernels queued. */
    imgpipe_status (*matmul)(Executor *self, const Matmul *matmul, void *stream);
    /* Replaces the device memory for the caller's pictures with `size` bytes, which may be 0. */
    imgpipe_status (*reserve)(Executor *self, size_t size, uint8_t **pictures);
};

const char *device_kind_name(DeviceKind kind);

/* Settles DEVICE_AUTO on where the pixels are, or fails if the device can't reach them. */
imgpipe_status device_for_memory(Device *device, imgpipe_memory memory);

void executor_close(Executor *executor); /* accepts NULL */
void executor_rest(Executor *executor);  /* likewise */

#endif
