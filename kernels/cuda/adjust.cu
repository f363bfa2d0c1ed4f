/*
 * Brightness, contrast, saturation and hue, in each job's own order. One launch does the steps
 * before contrast and adds up the gray in the job's scratch, and a second does the rest in place.
 */
#include "kernels/cuda/group_levels.cuh"

/* Tiles of 256 pixels across, since a training image is seldom wider. */
enum { GROUPS_ACROSS = 16 };

typedef unsigned long long GraySum;

static __global__ void clear_sums(const KernelLaunch launch)
{
    *(GraySum *)job_of(launch).scratch = 0;
}

template <int CHANNELS>
DEVICE void adjust_group(GroupLevels<CHANNELS> &levels, unsigned steps,
                         const Adjustment &adjustment, int mean)
{
#pragma unroll 1
    for (; steps; steps /= ADJUST_RADIX) {
        const unsigned step = steps % ADJUST_RADIX;
        if (step == ADJUST_BRIGHTNESS || step == ADJUST_CONTRAST) {
            const int pivot = step == ADJUST_CONTRAST ? mean : 0;
            const float factor =
                step == ADJUST_CONTRAST ? adjustment.contrast : adjustment.brightness;
            EACH_PIXEL (p)
                UNROLL
            for (int c = 0; c < (CHANNELS < 3 ? 1 : 3); c++)
                levels.of[p][c] = adjust_level(levels.of[p][c], pivot, factor);
        } else if constexpr (CHANNELS >= 3) {
            if (step == ADJUST_SATURATION)
                EACH_PIXEL (p)
                    adjust_pixel(levels.of[p], ADJUST_SATURATION, &adjustment, 0);
            else
                EACH_PIXEL (p)
                    adjust_hue(levels.of[p], adjustment.turn);
        }
    }
}

template <int CHANNELS>
static __global__ __launch_bounds__(BLOCK_THREADS, 2) void adjust_kernel(const KernelLaunch launch,
                                                                         TileSize size,
                                                                         bool is_early)
{
    enum { GREEN = CHANNELS < 3 ? 0 : 1, BLUE = 2 * GREEN };
    __shared__ unsigned of_tile;
    const KernelJob job = job_of(launch);
    const Adjustment adjustment = job.numbers.adjustment;
    const bool measures = adjustment_measures(&adjustment), is_bgr = format_is_bgr(launch.format);
    if (is_early && !measures)
        return;
    const imgpipe_shape shape = job.to.shape;
    const bool goes_on = measures && !is_early;
    const imgpipe_view from = goes_on ? job.to : job.from;
    const int mean =
        goes_on ? adjust_mean(*(const GraySum *)job.scratch, (uint64_t)shape.width * shape.height)
                : 0;
    unsigned sum = 0;
    make_groups<CHANNELS>(launch, job, size, GROUPS_ACROSS, [&](auto &words, int x, int y) {
        GroupLevels<CHANNELS> levels;
        levels.load(from, x, y, is_bgr);
        adjust_group(levels, is_early ? adjustment.early : adjustment.late, adjustment, mean);
        if (is_early)
            EACH_PIXEL (p)
                if ((unsigned)x + p < (unsigned)shape.width)
                    sum += adjust_gray(levels.of[p][0], levels.of[p][GREEN], levels.of[p][BLUE]);
        levels.pack(words, is_bgr);
    });
    if (!is_early)
        return;
    if (!threadIdx.x)
        of_tile = 0;
    __syncthreads();
    atomicAdd(&of_tile, sum);
    __syncthreads();
    if (!threadIdx.x && of_tile)
        atomicAdd((GraySum *)job.scratch, (GraySum)of_tile);
}

cudaError_t launch_adjust(const KernelLaunch *batch, cudaStream_t stream)
{
    static void (*const kernels[])(KernelLaunch, TileSize, bool) = {
        adjust_kernel<1>, adjust_kernel<2>, adjust_kernel<3>, adjust_kernel<4>};
    const auto launch_steps = [&](const KernelLaunch *jobs, bool is_early) {
        return launch_tiles(kernels[format_channels(batch->format) - 1], jobs,
                            group_tiles(GROUPS_ACROSS), stream, 0, BLOCK_THREADS, is_early);
    };
    if (most_of(batch, [](const KernelJob &job) {
            return adjustment_measures(&job.numbers.adjustment);
        })) {
        KernelLaunch unfinished = *batch;
        unfinished.after = {};
        TRY_LAUNCH(clear_sums, dim3(1, batch->count), 1, 0, stream, *batch);
        if (const cudaError_t error = launch_steps(&unfinished, true))
            return error;
    }
    return launch_steps(batch, false);
}
