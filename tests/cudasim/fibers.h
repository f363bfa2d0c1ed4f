/* The simulated GPU's threads: fibers that give way at barriers, a block at a time. */
#ifndef CUDASIM_FIBERS_H
#define CUDASIM_FIBERS_H

#include "cuda_runtime_api.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { SIM_WARP = 32, SIM_SHARED_SIZE = 48 << 10 };

typedef struct SimIndex {
    unsigned x, y;
} SimIndex;

/* Only one launch runs at a time. */
extern SimIndex threadIdx, blockIdx, blockDim, gridDim;

cudaError_t sim_launch(SimIndex grid, unsigned threads, size_t shared_size, void (*body)(void *),
                       void *closure);

/* Waits for the block's other threads. Returns how many of them all passed a true `vote`. */
int sim_sync_block(int vote);

/* Waits for the warp's other lanes. Returns what each gave, valid until the next call. */
const uint64_t *sim_sync_warp(uint64_t value);

#ifdef __cplusplus
}
#endif

#endif
