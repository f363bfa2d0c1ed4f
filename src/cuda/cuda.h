/* The CUDA executor. In a build without CUDA, these say so. */
#ifndef CUDA_CUDA_H
#define CUDA_CUDA_H

#include "src/base/buffer.h"
#include "src/plan/executor.h"

/* An index of -1 stands for the calling thread's current GPU. */
imgpipe_status cuda_open(int index, int threads, Executor **executor);

/* Sets an index of -1 to the GPU that holds the memory; fails if any other index is not that. */
imgpipe_status cuda_find_owner(const void *memory, int *index);

/* Whether there is a GPU and a driver, usable or not. It leaves the last error as it is. */
bool cuda_is_present(void);

/* A line for each GPU, or one that says why there is none. An unusable one gets a warning. */
imgpipe_status cuda_describe(Buffer *text);

#endif
