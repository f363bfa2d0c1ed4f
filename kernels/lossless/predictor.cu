/* Undoes TIFF's horizontal predictor in place: a prefix sum of whole pixels, by a warp for a row.
 */
#include "kernels/lossless/job.cuh"

enum { PREDICTOR_ROWS = 4 };

/* A Pixel has room for four Samples, which add without carrying into each other. */
template <typename Pixel, typename Sample>
DEVICE void sum_row(Sample *row, uint32_t width, int samples, bool swaps)
{
    constexpr int BITS = 8 * sizeof(Sample);
    constexpr Pixel TOPS = ~Pixel{0} / Sample(~0U) << (BITS - 1);
    const auto add = [](Pixel a, Pixel b) {
        return ((a & ~TOPS) + (b & ~TOPS)) ^ ((a ^ b) & TOPS);
    };
    const auto ordered = [&](Sample sample) {
        return BITS > 8 && swaps ? (Sample)(sample << 8 | sample >> 8) : sample;
    };
    const auto load = [&](uint32_t x) {
        Pixel pixel = 0;
#pragma unroll
        for (int c = 0; c < 4; c++)
            if (c < samples && x < width)
                pixel |= (Pixel)ordered(row[x * samples + c]) << BITS * c;
        return pixel;
    };
    const uint32_t lane = threadIdx.x % WARP;
    Pixel before = 0, next = load(lane);
    for (uint32_t x = lane; x - lane < width; x += WARP) {
        Pixel sum = next;
        next = load(x + WARP);
#pragma unroll
        for (uint32_t distance = 1; distance < WARP; distance *= 2) {
            const Pixel earlier = __shfl_up_sync(~0U, sum, distance);
            sum = add(sum, lane >= distance ? earlier : 0);
        }
        sum = add(sum, before);
        before = __shfl_sync(~0U, sum, WARP - 1);
#pragma unroll
        for (int c = 0; c < 4; c++)
            if (c < samples && x < width)
                row[x * samples + c] = ordered((Sample)(sum >> BITS * c));
    }
}

HOST_DEVICE uint32_t predicted_rows(const LosslessJob &job)
{
    return job.raster.has_predictor ? job.plain_size / job.raster.pitch : 0;
}

static __global__ __launch_bounds__(PREDICTOR_ROWS *WARP) void sum_rows(const LosslessJob *jobs)
{
    const LosslessJob &job = jobs[blockIdx.y];
    const Raster &raster = job.raster;
    const uint32_t y = blockIdx.x * PREDICTOR_ROWS + threadIdx.x / WARP;
    if (y >= predicted_rows(job) || *job.irregular)
        return;
    uint8_t *row = raster.rows + (size_t)y * raster.pitch;
    const uint32_t width = raster.tile_width ? raster.tile_width : raster.width;
    if (raster.bits == 16)
        sum_row<uint64_t>((uint16_t *)row, width, raster.samples, raster.is_big_endian);
    else
        sum_row<uint32_t>(row, width, raster.samples, false);
}

cudaError_t launch_undo_predictor(const LosslessLaunch *batch)
{
    return launch_rows(sum_rows, batch, PREDICTOR_ROWS * WARP, [](const LosslessJob &job) {
        return ceil_div(predicted_rows(job), PREDICTOR_ROWS);
    });
}
