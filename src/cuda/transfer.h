/* Whole images between the host and the GPU, each in one copy. */
#ifndef CUDA_TRANSFER_H
#define CUDA_TRANSFER_H

#include "src/base/view.h"
#include "src/cuda/device.h"

/* A view of shape_size bytes of device memory whose rows run the same way as the host view's. */
imgpipe_view transfer_mirror(const imgpipe_view *host, uint8_t *memory);

/* Copies a host view to its mirror, or back. */
imgpipe_status transfer(const imgpipe_view *to, const imgpipe_view *from, cudaStream_t stream);

#endif
