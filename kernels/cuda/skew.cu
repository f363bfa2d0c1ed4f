/* The slope of a page's lines. A block scores one slope, and only the answer leaves the GPU. */
#include "kernels/cuda/kernel.cuh"
#include "kernels/cuda/together.cuh"
#include "kernels/skew.h"

DEVICE Skew skew_of(const KernelLaunch &launch, const KernelJob &job)
{
    return skew_in(job.scratch, launch.kernel.steepest, job.from.shape);
}

/* Calls visit(strip, y) for the thread's share of a tile, which is as wide as any page. */
template <typename Visit>
DEVICE void each_weight(const Skew &skew, const KernelJob &job, TileSize size, bool goes_down,
                        Visit visit)
{
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int rows = imin(size.height, skew.height - corner.top);
    for (int i = (int)threadIdx.x; i < rows * skew.strips; i += BLOCK_THREADS)
        visit(goes_down ? i / rows : i % skew.strips,
              corner.top + (goes_down ? i % rows : i / skew.strips));
}

template <int CHANNELS, bool IS_16BIT>
static __global__ void weigh_kernel(const KernelLaunch launch, TileSize size)
{
    const KernelJob job = job_of(launch);
    const Skew skew = skew_of(launch, job);
    each_weight(skew, job, size, false, [&](int strip, int y) {
        skew_weigh(&skew, row_of(job.from, y), strip, y, CHANNELS, IS_16BIT);
    });
}

static __global__ void profile_kernel(const KernelLaunch launch, TileSize size, int rows)
{
    const KernelJob job = job_of(launch);
    const Skew skew = skew_of(launch, job);
    each_weight(skew, job, size, true,
                [&](int strip, int y) { skew_set_profile(&skew, strip, y, rows); });
}

static __global__ __launch_bounds__(1024) void score_kernel(const KernelLaunch launch, int first)
{
    __shared__ size_t starts[MAX_STRIPS];
    const Skew skew = skew_of(launch, job_of(launch));
    const int index = first + (int)blockIdx.x;
    for (int strip = (int)threadIdx.x; strip < skew.strips; strip += (int)blockDim.x)
        starts[strip] = skew_start(&skew, strip, skew_slope(&skew, index));
    __syncthreads();
    unsigned long long score = 0;
    for (uint32_t y = threadIdx.x; y < (uint32_t)skew.height; y += blockDim.x)
        score += skew_score_row(&skew, starts, skew_panel_strips(&skew, index), (int)y);
    score = sum_together(score).total;
    if (!threadIdx.x)
        skew.scores[index] = score;
}

static __global__ void result_kernel(const KernelLaunch launch)
{
    __shared__ uint64_t scores[MAX_SLOPES]; /* the serial part should not wait on global memory */
    const KernelJob job = job_of(launch);
    Skew skew = skew_of(launch, job);
    for (int i = (int)threadIdx.x; i < skew_slope_count(&skew); i += WARP)
        scores[i] = skew.scores[i];
    __syncthreads();
    skew.scores = scores;
    if (!threadIdx.x)
        job.findings->slope = skew_result(&skew);
}

static cudaError_t score_slopes(const KernelLaunch *batch, cudaStream_t stream, int first, int end,
                                int change_rows)
{
    const size_t rows =
        most_of(batch, [](const KernelJob &job) { return (size_t)job.from.shape.height; });
    const unsigned threads = (unsigned)size_min(round_up(ceil_div(rows, 4), WARP), 1024);
    const cudaError_t error = launch_tiles(profile_kernel, batch, {INT32_MAX, WARP}, stream, 0,
                                           BLOCK_THREADS, change_rows);
    return error ? error
                 : launch(score_kernel, dim3(end - first, batch->count), threads, 0, stream, *batch,
                          first);
}

cudaError_t launch_skew(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(weigh_kernel);
    const Skew any = skew_in(nullptr, batch->kernel.steepest, batch->only_job.from.shape);
    cudaError_t error =
        launch_tiles(kernel_for(kernels, batch->format), batch, {INT32_MAX, 8}, stream);
    error = error ? error
                  : score_slopes(batch, stream, FINE_COUNT, skew_slope_count(&any), COARSE_ROWS);
    error = error ? error : score_slopes(batch, stream, 0, FINE_COUNT, FINE_ROWS);
    return error ? error : launch(result_kernel, dim3(1, batch->count), WARP, 0, stream, *batch);
}
