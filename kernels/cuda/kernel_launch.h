/* The stages' kernels other than maps, as the C side sees them. */
#ifndef KERNELS_CUDA_KERNEL_LAUNCH_H
#define KERNELS_CUDA_KERNEL_LAUNCH_H

#include "kernels/cuda/launch.h"
#include "kernels/icc.h"
#include "kernels/kernel.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct ResampleJob {
    Resampling resampling;   /* the job's `from` is cropped already */
    uint8_t *columns, *rows; /* their tables of weights */
} ResampleJob;

/* One image of a launch. */
typedef struct KernelJob {
    imgpipe_view from, to;
    uint8_t *scratch;
    union { /* what follows from the shapes, so that no thread has to work it out */
        imgpipe_view other;
        Numbers numbers;
        Findings *findings;
        Window window;
        Method method;
        ResampleJob resample;
        Tiling tiling;
        IccTables icc;
    };
} KernelJob;

/* A curve's table for each job. A fixed curve has a step of 0. */
typedef struct Tables {
    const uint8_t *first; /* NULL if there is no curve */
    size_t step;
} Tables;

typedef struct KernelLaunch {
    Kernel kernel;
    imgpipe_format loaded, format; /* in memory, and as the kernel sees it. If they differ: */
    int32_t gray[3];
    Tables before, after;
    Tensor tensor;
    BinCount *counts; /* if tiles count their results: zeroed histograms, */
    int copies;       /* so many for each job */
    unsigned count;
    const KernelJob *jobs; /* if there are several */
    KernelJob only_job;
    const KernelJob *host_jobs; /* for sizing the grid */
} KernelLaunch;

typedef cudaError_t KernelLauncher(const KernelLaunch *batch, cudaStream_t stream);

KernelLauncher launch_small_stencil, launch_mask_stencil, launch_sums, launch_separable,
    launch_histogram_median, launch_any_stencil;
KernelLauncher launch_combine, launch_canny, launch_clahe, launch_resize, launch_resample,
    launch_move, launch_warp, launch_convert, launch_alpha, launch_bounds;
KernelLauncher launch_overlay, launch_space, launch_adjust, launch_bilateral;
KernelLauncher launch_icc, launch_skew, launch_sieve, launch_labels;

#ifdef __cplusplus
}
#endif

#endif
