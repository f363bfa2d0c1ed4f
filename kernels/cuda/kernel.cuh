/* What the stages' kernels share: a row of blocks for each job, and a tile for each block. */
#ifndef KERNELS_CUDA_KERNEL_CUH
#define KERNELS_CUDA_KERNEL_CUH

#include "kernels/cuda/kernel_launch.h"
#include "kernels/cuda/vectors.cuh"

enum { BLOCK_THREADS = 256 };

/* A tile is for one of the `layers`. Tiles go on for `slack` pixels beyond the right edge. */
struct TileSize {
    int width, height, layers = 1, slack = 0;
};

typedef void KernelFunction(KernelLaunch launch, TileSize size);

DEVICE KernelJob job_of(const KernelLaunch &launch)
{
    return launch.count == 1 ? launch.only_job : launch.jobs[blockIdx.y];
}

DEVICE const uint8_t *table_of(Tables tables)
{
    return tables.first + blockIdx.y * tables.step;
}

DEVICE uint8_t *row_of(const imgpipe_view &view, int y)
{
    return (uint8_t *)view.data + y * view.stride;
}

DEVICE int load_sample(const uint8_t *pixel, int channel, bool is_16bit)
{
    return is_16bit ? __ldg((const uint16_t *)pixel + channel) : __ldg(pixel + channel);
}

/* Through the curve that rides on the stores, if there is one. */
DEVICE int level_after(const KernelLaunch &launch, int level)
{
    return launch.after.first ? __ldg(launch.after.first + level) : level;
}

DEVICE void store_sample(uint8_t *pixel, int channel, bool is_16bit, int level)
{
    if (is_16bit)
        __stwb((uint16_t *)pixel + channel, (uint16_t)level);
    else
        __stwb(pixel + channel, (uint8_t)level);
}

HOST_DEVICE uint32_t tiles_across(TileSize size, imgpipe_shape shape)
{
    return ((uint32_t)shape.width + size.slack + size.width - 1) / size.width;
}

static inline size_t tile_count(TileSize size, imgpipe_shape shape)
{
    return tiles_across(size, shape) * ceil_div(shape.height, size.height) * size.layers;
}

struct Corner {
    int left, top, layer;
};

/* Finds the block's tile of the result. Returns false if the job has fewer tiles than blocks. */
DEVICE bool find_tile(Corner *corner, const KernelJob &job, TileSize size)
{
    const uint32_t across = tiles_across(size, job.to.shape);
    const uint32_t tile = size.layers == 1 ? blockIdx.x : blockIdx.x / size.layers;
    const uint64_t top = (uint64_t)(tile / across) * size.height;
    *corner = {(int)(tile % across) * size.width, (int)top, (int)(blockIdx.x - tile * size.layers)};
    return top < (uint64_t)job.to.shape.height;
}

/* A thread's place in a block that is `across` wide, where each warp is `lanes_across` wide. */
struct Seat {
    int column, row;
};

DEVICE Seat seat_of(unsigned across, unsigned lanes_across)
{
    const unsigned lane = threadIdx.x % WARP, first = threadIdx.x / WARP * lanes_across;
    return {(int)((first + lane % lanes_across) % across),
            (int)(first / across * (WARP / lanes_across) + lane / lanes_across)};
}

/* The highest of the jobs' values, for what a launch must choose once for them all. */
template <typename Value>
static size_t most_of(const KernelLaunch *batch, Value value_of)
{
    size_t most = 0;
    for (unsigned i = 0; i < batch->count; i++)
        most = size_max(most, value_of(batch->host_jobs[i]));
    return most;
}

/*
 * Each job gets as many blocks as the largest has tiles. Where a huge image would give many small
 * ones a row of idle blocks each, the batch is split.
 */
template <typename Function, typename... More>
static cudaError_t launch_tiles(Function kernel, const KernelLaunch *batch, TileSize size,
                                cudaStream_t stream, size_t shared_size = 0,
                                unsigned threads = BLOCK_THREADS, More... more)
{
    enum { IDLE_BLOCKS = 8192 }; /* take as long as a launch */
    KernelLaunch part = *batch;
    for (unsigned first = 0; first < batch->count; first += part.count) {
        size_t total = 0, most = 0;
        for (part.count = 0; first + part.count < batch->count; part.count++) {
            const size_t tiles = tile_count(size, batch->host_jobs[first + part.count].to.shape);
            total += tiles;
            if (size_max(most, tiles) * (part.count + 1) > 4 * total + IDLE_BLOCKS)
                break;
            most = size_max(most, tiles);
        }
        part.jobs = batch->jobs + first;
        part.only_job = batch->host_jobs[first];
        if (batch->before.step)
            part.before.first = batch->before.first + first * batch->before.step;
        if (batch->counts)
            part.counts = batch->counts + (size_t)first * batch->copies * 256;
        TRY_LAUNCH(kernel, dim3((unsigned)most, part.count), threads, shared_size, stream, part,
                   size, more...);
    }
    return cudaSuccess;
}

#endif
