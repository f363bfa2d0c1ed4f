/* The box around what stands out from the margins. Each block adds that of its tile. */
#include "kernels/cuda/kernel.cuh"

enum { TILE_ROWS = 64 };

DEVICE void join(Bounds *all, const Bounds &part)
{
    if (!part.from_left)
        return;
    atomicMax(&all->from_left, part.from_left);
    atomicMax(&all->from_top, part.from_top);
    atomicMax(&all->from_right, part.from_right);
    atomicMax(&all->from_bottom, part.from_bottom);
}

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void bounds_kernel(const KernelLaunch launch,
                                                                      TileSize size)
{
    __shared__ Bounds of_tile;
    const KernelJob job = job_of(launch);
    const imgpipe_shape shape = job.from.shape;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    if (!threadIdx.x)
        of_tile = {};
    __syncthreads();
    const Shade margin = margin_shade(&job.from, launch.kernel.fuzz, CHANNELS, IS_16BIT);
    const int x = corner.left + (int)threadIdx.x;
    const int bottom = x < shape.width ? imin(corner.top + TILE_ROWS, shape.height) : 0;
    Bounds own = {};
    for (int y = corner.top; y < bottom; y++)
        if (shades_differ(shade_at(&job.from, x, y, CHANNELS, IS_16BIT), margin,
                          launch.kernel.fuzz))
            bounds_add(&own, shape, x, y);
    join(&of_tile, own);
    __syncthreads();
    if (!threadIdx.x)
        join(&job.findings->bounds, of_tile);
}

cudaError_t launch_bounds(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(bounds_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, {BLOCK_THREADS, TILE_ROWS},
                        stream);
}
