/* Converts to sRGB. Each job has tables of its own, which the cache keeps near. */
#include "kernels/cuda/group_levels.cuh"

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void icc_kernel(const KernelLaunch launch,
                                                                   TileSize size)
{
    enum { SIZE = CHANNELS << IS_16BIT, COLOURS = CHANNELS < 3 ? 1 : 3, BLUE = COLOURS - 1 };
    const KernelJob job = job_of(launch);
    const bool is_bgr = format_is_bgr(launch.format);
    make_groups<SIZE>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        GroupLevels<CHANNELS, IS_16BIT> levels;
        levels.load(job.from, x, y);
        if (job.icc.kind != ICC_IDLE)
            EACH_PIXEL (p) {
                int rgb[3] = {};
                UNROLL
                for (int c = 0; c < COLOURS; c++)
                    rgb[c] = is_bgr ? levels.of[p][BLUE - c] : levels.of[p][c];
                icc_pixel(rgb, job.icc, COLOURS, IS_16BIT);
                UNROLL
                for (int c = 0; c < COLOURS; c++)
                    levels.of[p][c] = is_bgr ? rgb[BLUE - c] : rgb[c];
            }
        levels.pack(words);
    });
}

cudaError_t launch_icc(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(icc_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, group_tiles(), stream);
}
