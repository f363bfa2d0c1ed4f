/* The CUDA executor. In a build without CUDA, these say so. */
#ifndef CUDA_CUDA_H
#define CUDA_CUDA_H

#include "src/base/buffer.h"
#include "src/plan/executor.h"

/* An index of -1 stands for the calling thread's current GPU. */
imgpipe_status cuda_open(int index, int threads, Executor **executor);

/* One for a single thread, whose work keeps no order with the legacy default stream. */
imgpipe_status cuda_open_background(int index, Executor **executor);

/* Marks the work that is now queued on a stream. Any number of threads may wait for that. */
typedef struct Fence Fence;
imgpipe_status cuda_fence_new(int index, void *stream, Fence **fence);
imgpipe_status cuda_fence_wait(Fence *fence);
void cuda_fence_free(Fence *fence); /* accepts NULL */

/* Copies to a GPU's memory, on a stream of its own, and waits. Any thread may call. */
imgpipe_status cuda_copy(int index, void *to, const void *from, imgpipe_memory from_memory,
                         size_t size);

/* Sets an index of -1 to the GPU that holds the memory; fails if any other index is not that. */
imgpipe_status cuda_find_owner(const void *memory, int *index);

/* Whether there is a GPU and a driver, usable or not. It leaves the last error as it is. */
bool cuda_is_present(void);

/* A line for each GPU, or one that says why there is none. An unusable one gets a warning. */
imgpipe_status cuda_describe(Buffer *text);

#endif
