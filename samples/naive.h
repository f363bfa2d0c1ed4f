/* The kernels that everyone writes first. They take device memory, and queue on the default stream.
 */
#ifndef NAIVE_H
#define NAIVE_H

#include <cuda_runtime_api.h>
#include <imgpipe/imgpipe.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Adds values from 0 up to, but not including, 1 to the counts. */
cudaError_t naive_histogram(const float *values, int count, unsigned *counts, int bins);

/* For packed matrices of IMGPIPE_INT32 or IMGPIPE_DOUBLE. */
cudaError_t naive_matmul(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *product);

#ifdef __cplusplus
}
#endif

#endif
