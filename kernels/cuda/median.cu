/* Large medians of 8-bit samples, after Huang: a thread takes a histogram down its column. */
#include "kernels/cuda/kernel.cuh"

/* The two warps' counts share words, so that each lane keeps to its own bank. */
enum { THREADS = 2 * WARP };

static __global__ __launch_bounds__(THREADS) void median_kernel(const KernelLaunch launch,
                                                                TileSize size)
{
    __shared__ uint16_t histograms[256][WARP][2];
    const auto count = [&](int level) -> uint16_t & {
        return histograms[level][threadIdx.x % WARP][threadIdx.x / WARP];
    };
    const KernelJob job = job_of(launch);
    const imgpipe_shape shape = job.to.shape;
    const int channels = format_channels(launch.format);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int x = corner.left + (int)threadIdx.x;
    if (x >= shape.width)
        return;
    /* A window of one pixel copies the alpha. */
    const int reach =
        corner.layer < format_colours(launch.format) ? launch.kernel.stencil.size / 2 : 0;
    const int half = 2 * reach * (reach + 1);
    const auto sample = [&](int dx, int y) {
        return row_of(job.from, iclamp(y, 0, shape.height - 1)) +
               (size_t)iclamp(x + dx, 0, shape.width - 1) * channels + corner.layer;
    };
    int median = 0, below = 0;
    const auto add_row = [&](int y, int change) {
#pragma unroll 4
        for (int dx = -reach; dx <= reach; dx++) {
            const int level = __ldg(sample(dx, y));
            count(level) += change;
            below += level < median ? change : 0;
        }
    };
    for (int level = 0; level < 256; level++)
        count(level) = 0;
    for (int y = corner.top - reach; y < corner.top + reach; y++)
        add_row(y, 1);
    for (int y = corner.top; y < imin(corner.top + size.height, shape.height); y++) {
        prefetch(sample(0, y + reach + 2));
        add_row(y + reach, 1);
        while (below > half)
            below -= count(--median);
        while (below + count(median) <= half)
            below += count(median++);
        store_sample(row_of(job.to, y) + (size_t)x * channels, corner.layer, false,
                     level_after(launch, median));
        add_row(y - reach, -1);
    }
}

cudaError_t launch_histogram_median(const KernelLaunch *batch, cudaStream_t stream)
{
    const TileSize size = {THREADS, imax(batch->kernel.stencil.size, 128),
                           format_channels(batch->format)};
    return launch_tiles(median_kernel, batch, size, stream, 0, THREADS);
}
