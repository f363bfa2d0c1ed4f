/* The kernels, as the C side sees them. Every pointer in these structs is to device memory. */
#ifndef KERNELS_CUDA_LAUNCH_H
#define KERNELS_CUDA_LAUNCH_H

#include <cuda_runtime_api.h>

#include "kernels/levels.h"
#include "kernels/map.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A launch has a row of blocks for each image, and a grid has at most this many rows. */
enum { LAUNCH_MAX_IMAGES = 65535 };

/* A thread of the map kernel takes a group of neighbouring pixels. */
enum { GROUP_PIXELS = 16 };

/* Linear memory seen as 16-byte texels. */
typedef struct Texture {
    cudaTextureObject_t object;
    const uint8_t *base; /* NULL for none: plain loads */
} Texture;

/* One image of a map launch. */
typedef struct MapJob {
    const uint8_t *from;
    uint8_t *to; /* `from` again, where nothing is stored */
    ptrdiff_t from_stride, to_stride;
    int64_t width; /* a packed image is one long row */
    uint32_t rows, row_groups;
    Texture texture; /* covers `from` */
} MapJob;

/* A row's first group starts up to 15 pixels early, so that the stores are aligned. */
HOST_DEVICE uint32_t map_row_groups(int64_t width)
{
    return (uint32_t)ceil_div((size_t)width + GROUP_PIXELS - 1, GROUP_PIXELS);
}

/* The tables of 8-bit levels, which a block keeps in shared memory. */
enum { NEAR_WORDS = 256 / 4 };
typedef uint32_t NearTables[MAP_MAX_STEPS][NEAR_WORDS];

HOST_DEVICE bool step_has_near_table(const Step *step)
{
    return step_has_curve(step) && !format_is_16bit(step->in);
}

/* What is small travels in here, since a copy before the launch would idle the GPU for 8 us. */
typedef struct MapLaunch {
    Map map;
    Measure measure;
    bool store;
    unsigned count;
    const MapJob *jobs; /* if there are several */
    MapJob only_job;
    NearTables near_tables;
    BinCount *counts;      /* a zeroed histogram for each job, if there is a measure */
    const uint8_t *tables; /* a table for each job, if a step has none of its own */
    /* For sizing the grid */
    uint64_t total_groups, most_groups;
    int processors;
} MapLaunch;

cudaError_t launch_map(const MapLaunch *batch, cudaStream_t stream);

/* Makes `count` tables, each from the sum of `copies` histograms. Only 256 bins can have copies. */
cudaError_t launch_tables(Rule rule, BinCount *counts, int copies, uint8_t *tables, unsigned count,
                          cudaStream_t stream);

/* Fails if this build has no code that the current GPU can run. */
cudaError_t kernels_usable(void);

#ifdef __cplusplus
}
#endif

#endif
