/* Multiplies colours by their alpha, or divides them. */
#include "kernels/cuda/pixels.cuh"

template <int CHANNELS, bool WIDE>
static __global__ __launch_bounds__(WORK_THREADS) void alpha_kernel(const WorkLaunch launch,
                                                                    TileSize size)
{
    enum { MAX = WIDE ? 65535 : 255 };
    const WorkJob job = job_of(launch);
    each_pixel<CHANNELS, WIDE>(
        launch, job, size, [&](int(&levels)[CHANNELS], const uint8_t *pixel) {
            levels[CHANNELS - 1] = load_sample(pixel, CHANNELS - 1, WIDE);
            const int alpha = job.numbers.is_idle ? MAX : levels[CHANNELS - 1];
            UNROLL
            for (int c = 0; c < CHANNELS - 1; c++) {
                const int colour = load_sample(pixel, c, WIDE);
                levels[c] = launch.work.divides ? pixel_unpremultiply(colour, alpha, MAX)
                                                : pixel_premultiply(colour, alpha, MAX);
            }
        });
}

cudaError_t launch_alpha(const WorkLaunch *batch, cudaStream_t stream)
{
    static WorkKernel *const kernels[2][2] = {{alpha_kernel<2, false>, alpha_kernel<4, false>},
                                              {alpha_kernel<2, true>, alpha_kernel<4, true>}};
    const imgpipe_format format = batch->format;
    return launch_tiles(kernels[format_is_wide(format)][format_colours(format) == 3], batch,
                        pixel_tiles(format), stream);
}
