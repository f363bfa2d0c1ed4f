/* The tables of a stage that resamples. The GPU makes those that it can, and the host the rest. */
#ifndef CUDA_WEIGHTS_H
#define CUDA_WEIGHTS_H

#include "kernels/cuda/kernel_launch.h"
#include "src/base/buffer.h"
#include "src/cuda/stages.h"

enum { CACHED_TABLES = 16 };

/* The host's latest tables. A camera's pictures have few sizes, and a table takes milliseconds. */
struct WeightCache {
    Axis axes[CACHED_TABLES];
    Buffer tables[CACHED_TABLES];
    unsigned next;
};

void weight_cache_free(WeightCache *cache);

/* What an image's phase takes for tables from the slice's memory, or from its staging buffer. */
size_t weights_memory_size(const Binding *binding);
size_t weights_staging_size(const Binding *binding);

/* Gives the jobs their tables, and queues one copy of all that the host makes. */
imgpipe_status weights_provide(const Slice *slice, KernelJob *jobs);

#endif
