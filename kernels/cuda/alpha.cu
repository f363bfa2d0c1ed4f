/* Multiplies colours by their alpha, or divides them. */
#include "kernels/cuda/pixels.cuh"

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void alpha_kernel(const KernelLaunch launch,
                                                                     TileSize size)
{
    enum { MAX = IS_16BIT ? 65535 : 255 };
    const KernelJob job = job_of(launch);
    each_pixel<CHANNELS, IS_16BIT>(
        launch, job, size, [&](int(&levels)[CHANNELS], const uint8_t *pixel) {
            levels[CHANNELS - 1] = load_sample(pixel, CHANNELS - 1, IS_16BIT);
            const int alpha = job.numbers.is_idle ? MAX : levels[CHANNELS - 1];
            UNROLL
            for (int c = 0; c < CHANNELS - 1; c++) {
                const int colour = load_sample(pixel, c, IS_16BIT);
                levels[c] = launch.kernel.divides ? pixel_unpremultiply(colour, alpha, MAX)
                                                  : pixel_premultiply(colour, alpha, MAX);
            }
        });
}

cudaError_t launch_alpha(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][2] = {{alpha_kernel<2, false>, alpha_kernel<4, false>},
                                                  {alpha_kernel<2, true>, alpha_kernel<4, true>}};
    const imgpipe_format format = batch->format;
    return launch_tiles(kernels[format_is_16bit(format)][format_colours(format) == 3], batch,
                        pixel_tiles(format), stream);
}
