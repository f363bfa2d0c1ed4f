/* Chooses and opens executors. */
#ifndef ENGINE_DEVICE_H
#define ENGINE_DEVICE_H

#include "src/plan/executor.h"

static inline bool device_equal(Device a, Device b)
{
    return a.kind == b.kind && a.index == b.index;
}

/* As device_for_memory if any of the views is in CUDA memory, and settles on the GPU that has it.
 */
imgpipe_status device_for_views(Device *device, const imgpipe_view *views, size_t count);

/* DEVICE_AUTO opens the CPU. A GPU's executor uses `threads` for the host's share of its codecs. */
imgpipe_status executor_open(Device device, int threads, Executor **executor);

/* Copies between views of one size, in any memory that the executor reaches. RGB may become BGR. */
imgpipe_status executor_copy(Executor *executor, const imgpipe_view *to, const imgpipe_view *from,
                             void *stream);

#endif
