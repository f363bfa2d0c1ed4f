/* The one interface to the reference, CPU and CUDA paths. An executor serves one thread. */
#ifndef CORE_EXECUTOR_H
#define CORE_EXECUTOR_H

#include "src/core/options.h"

/* The arguments of imgpipe_run, already checked. */
typedef struct Run {
    const imgpipe_pipeline *pipeline;
    const imgpipe_view *inputs, *outputs;
    size_t count;
    bool fuse;
    void *stream;
} Run;

typedef struct Executor Executor;
struct Executor {
    char name[16]; /* "cpu", "cuda:0" or "reference" */
    imgpipe_status (*run)(Executor *self, const Run *run);
    void (*close)(Executor *self);
};

const char *device_kind_name(DeviceKind kind);

/* Settles DEVICE_AUTO on where the pixels are, or fails if the device can't reach them. */
imgpipe_status device_for_memory(Device *device, imgpipe_memory memory);

/* DEVICE_AUTO opens the CPU. Only the CPU's executor uses `threads`. */
imgpipe_status executor_open(Device device, int threads, Executor **executor);
void executor_close(Executor *executor); /* accepts NULL */

/* Everything that computes pixels comes through here. */
imgpipe_status executor_run(Executor *executor, const Run *run);

#endif
