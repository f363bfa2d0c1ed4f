/* The kernel that only rearranges bytes: crop, pad, flip, right angles, gray to colour, 8 bits
 * to 16. */
#include <stdlib.h>

#include "kernels/cuda/groups.cuh"
#include "kernels/cuda/pixels.cuh"

enum { SIDEWAYS_GROUPS = 8, SIDEWAYS_ROWS = 128, SIDEWAYS_LANES = 2 };

/* The byte of a source group that becomes byte `i`. A level times 257 is its byte twice. */
template <int CHANNELS, int BYTES, int NEW_CHANNELS, int NEW_BYTES>
HOST_DEVICE constexpr int source_byte(int i, bool backwards)
{
    const int pixel = i / (NEW_CHANNELS * NEW_BYTES), channel = i / NEW_BYTES % NEW_CHANNELS;
    return ((backwards ? GROUP_PIXELS - 1 - pixel : pixel) * CHANNELS +
            (CHANNELS == NEW_CHANNELS ? channel : channel / 3)) *
               BYTES +
           i % BYTES;
}

template <int CHANNELS, bool IS_16BIT, bool TO_COLOUR, bool TO_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void widen_kernel(const KernelLaunch launch,
                                                                     TileSize size)
{
    enum {
        BYTES = 1 + IS_16BIT,
        NEW_CHANNELS = CHANNELS + 2 * TO_COLOUR,
        NEW_BYTES = 1 + TO_16BIT
    };
    const KernelJob job = job_of(launch);
    make_groups<NEW_CHANNELS * NEW_BYTES>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        VectorRun<CHANNELS * BYTES> run;
        load_group(run, job.from, x, y);
        align_run(run);
        fill_bytes(words, [&](int i) {
            return byte_of(run.words,
                           source_byte<CHANNELS, BYTES, NEW_CHANNELS, NEW_BYTES>(i, false));
        });
    });
}

/* A group at an edge of the source, or one that runs down its columns, goes sample by sample. */
template <int CHANNELS, bool IS_16BIT, int N>
DEVICE void gather_group(uint32_t (&words)[N], const Window &window, const Fill &fill, int u, int v)
{
    const unsigned width = (unsigned)v < (unsigned)window.height ? window.width : 0;
    uintptr_t pixel =
        (uintptr_t)window.oriented.origin + u * window.oriented.x_step + v * window.oriented.y_step;
    UNROLL
    for (int i = 0; i < N; i++)
        words[i] = 0;
    UNROLL
    for (int p = 0; p < GROUP_PIXELS; p++, pixel += window.oriented.x_step) {
        UNROLL
        for (int c = 0, i = p * CHANNELS << IS_16BIT; c < CHANNELS; c++, i += 1 + IS_16BIT) {
            const uint32_t level = (unsigned)(u + p) < width
                                       ? load_sample((const uint8_t *)pixel, c, IS_16BIT)
                                       : fill.samples[c];
            words[i / 4] += level << i % 4 * 8;
        }
    }
}

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void move_kernel(const KernelLaunch launch,
                                                                    TileSize size)
{
    enum { BYTES = 1 + IS_16BIT, SIZE = CHANNELS * BYTES };
    const KernelJob job = job_of(launch);
    const Window &window = job.window;
    const Placing &oriented = window.oriented;
    const bool sideways = size.width == SIDEWAYS_GROUPS * GROUP_PIXELS;
    const auto make = [&](auto &words, int x, int y) {
        const int u = x + window.left, v = y + window.top;
        if (sideways || u < 0 || u > window.width - GROUP_PIXELS || v < 0 || v >= window.height)
            return gather_group<CHANNELS, IS_16BIT>(words, window, launch.kernel.fill, u, v);
        const bool backwards = oriented.x_step < 0;
        const uint8_t *lowest = oriented.origin + v * oriented.y_step +
                                (u + (backwards ? GROUP_PIXELS - 1 : 0)) * oriented.x_step;
        VectorRun<SIZE> run;
        load_run<false>(run, (uintptr_t)lowest, source_of(job.from, SIZE));
        align_run(run);
        copy_words(words, run.words);
        if (backwards)
            fill_bytes(words, [&](int i) {
                return byte_of(run.words, source_byte<CHANNELS, BYTES, CHANNELS, BYTES>(i, true));
            });
    };
    make_groups<SIZE>(launch, job, size, sideways ? (int)SIDEWAYS_LANES : WARP, make);
}

cudaError_t launch_move(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(move_kernel);
    const bool sideways = most_of(batch, [&](const KernelJob &job) {
        return llabs(job.window.oriented.x_step) != format_pixel_size(batch->format);
    });
    return launch_tiles(kernel_for(kernels, batch->format), batch,
                        sideways ? group_tiles(SIDEWAYS_GROUPS, SIDEWAYS_ROWS) : group_tiles(),
                        stream);
}

/* The conversions that are too rare for a kernel each. */
template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void convert_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    const KernelJob job = job_of(launch);
    const imgpipe_format from = launch.format;
    each_pixel<CHANNELS, IS_16BIT>(
        launch, job, size, [&](int(&levels)[CHANNELS], const uint8_t *pixel) {
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                levels[c] = load_sample(pixel, format_source_channel(from, job.to.shape.format, c),
                                        format_is_16bit(from)) *
                            (IS_16BIT && !format_is_16bit(from) ? 257 : 1);
        });
}

cudaError_t launch_convert(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const to_any[2][4] = FOR_EACH_FORMAT(convert_kernel);
    static KernelFunction *const to_16bit[] = {
        widen_kernel<1, false, false, true>, widen_kernel<2, false, false, true>,
        widen_kernel<3, false, false, true>, widen_kernel<4, false, false, true>};
    static KernelFunction *const to_colour[2][2] = {
        {widen_kernel<1, false, true, false>, widen_kernel<2, false, true, false>},
        {widen_kernel<1, true, true, true>, widen_kernel<2, true, true, true>}};
    const imgpipe_format from = batch->format, to = batch->only_job.to.shape.format;
    const int channels = format_channels(from);
    const bool is_16bit = format_is_16bit(from);
    if (!is_16bit && to == (from | FORMAT_16BIT))
        return launch_tiles(to_16bit[channels - 1], batch, group_tiles(), stream);
    if (is_16bit == format_is_16bit(to) && format_channels(to) == channels + 2)
        return launch_tiles(to_colour[is_16bit][channels - 1], batch, group_tiles(), stream);
    return launch_tiles(kernel_for(to_any, to), batch, pixel_tiles(to), stream);
}
