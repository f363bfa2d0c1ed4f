/* The kernels for histograms and matrices, as the C side sees them. Views are in device memory. */
#ifndef KERNELS_CUDA_NUMBERS_LAUNCH_H
#define KERNELS_CUDA_NUMBERS_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/bins.h"
#include "kernels/levels.h"
#include "src/base/format.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The views travel among the launch's arguments, which have room for this many. */
enum { HISTOGRAM_MAX_JOBS = 96 };

typedef struct HistogramJob {
    const uint8_t *from;
    ptrdiff_t stride;
    size_t row_size; /* a packed image is one long row */
    uint32_t rows;
} HistogramJob;

typedef struct HistogramLaunch {
    imgpipe_format format;
    Bins bins;        /* 8-bit pixels must have one for each level */
    BinCount *counts; /* is added to */
    unsigned count;
    HistogramJob jobs[HISTOGRAM_MAX_JOBS];
} HistogramLaunch;

cudaError_t launch_histogram(const HistogramLaunch *batch, int processors, cudaStream_t stream);

cudaError_t launch_matmul(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *product,
                          int processors, cudaStream_t stream);

#ifdef __cplusplus
}
#endif

#endif
