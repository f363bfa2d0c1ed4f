/* The kernels of stages with work, as the C side sees them. */
#ifndef KERNELS_CUDA_WORK_LAUNCH_H
#define KERNELS_CUDA_WORK_LAUNCH_H

#include "kernels/cuda/launch.h"
#include "kernels/work.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One image of a launch. */
typedef struct WorkJob {
    imgpipe_view from, to;
    uint8_t *work;
    union { /* what follows from the shapes, so that no thread has to work it out */
        imgpipe_view other;
        Numbers numbers;
        Findings *findings;
        Window window;
        Method method;
        Tiling tiling;
    };
} WorkJob;

/* A curve's table for each job. A fixed curve has a step of 0. */
typedef struct Tables {
    const uint8_t *first; /* NULL if there is no curve */
    size_t step;
} Tables;

typedef struct WorkLaunch {
    Work work;
    imgpipe_format loaded, format; /* in memory, and as the work sees it. If they differ: */
    int32_t gray[3];
    Tables before, after;
    Count *counts; /* if tiles count their results: zeroed histograms, */
    int copies;    /* so many for each job */
    unsigned count;
    const WorkJob *jobs; /* if there are several */
    WorkJob only_job;
    const WorkJob *host_jobs; /* for sizing the grid */
} WorkLaunch;

typedef cudaError_t WorkLauncher(const WorkLaunch *batch, cudaStream_t stream);

WorkLauncher launch_small_stencil, launch_mask_stencil, launch_sums, launch_separable,
    launch_histogram_median, launch_any_stencil;
WorkLauncher launch_combine, launch_canny, launch_clahe, launch_resize, launch_move, launch_turn,
    launch_convert, launch_alpha, launch_bounds;

#ifdef __cplusplus
}
#endif

#endif
