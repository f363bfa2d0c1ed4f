/* Work that goes pixel by pixel. Neighbouring threads have neighbouring pixels. */
#ifndef KERNELS_CUDA_PIXELS_CUH
#define KERNELS_CUDA_PIXELS_CUH

#include "kernels/cuda/work.cuh"

enum { PIXEL_ROW_STEP = WORK_THREADS / WARP };

/* A thread makes this many pixels of a row before it stores any, so that their loads overlap. */
HOST_DEVICE constexpr int pixels_in_flight(int channels)
{
    return channels == 1 ? 4 : 2;
}

static inline TileSize pixel_tiles(imgpipe_format format, int rows_per_thread = 8)
{
    return {WARP * pixels_in_flight(format_channels(format)), rows_per_thread * PIXEL_ROW_STEP};
}

/*
 * Stores the first `count` pixels of neighbouring lanes. They trade their bytes first, so that each
 * store is one stretch of memory.
 */
template <int CHANNELS, bool WIDE>
DEVICE void store_pixels(uint8_t *pixels, int count, int lanes, const int (&levels)[CHANNELS])
{
    constexpr bool TRADES = CHANNELS > 1 && !WIDE;
    const int lane = (int)threadIdx.x % WARP, own = lane % lanes;
    uint32_t bytes = 0;
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        bytes += (uint32_t)levels[c] << 8 * c;
    UNROLL
    for (int c = 0; c < CHANNELS; c++) {
        const unsigned sample = TRADES ? c * lanes + own : own * CHANNELS + c;
        const int pixel = (int)(sample / CHANNELS);
        const int level =
            TRADES ? (int)(__shfl_sync(~0U, bytes, lane - own + pixel) >> sample % CHANNELS * 8)
                   : levels[c];
        if (pixel < count)
            store_sample(pixels, (int)sample, WIDE, level);
    }
}

/* Calls make(levels, column_at(x), row_at(y)), so that what pixels share is worked out once. */
template <int CHANNELS, bool WIDE, typename ColumnAt, typename RowAt, typename Make>
DEVICE void make_pixels(const WorkLaunch &launch, const WorkJob &job, TileSize size,
                        int lanes_across, ColumnAt column_at, RowAt row_at, Make make)
{
    enum { IN_FLIGHT = pixels_in_flight(CHANNELS), SIZE = CHANNELS << WIDE };
    const Seat seat = seat_of(WARP, lanes_across);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int x = corner.left + seat.column, width = job.to.shape.width;
    const int bottom = imin(corner.top + size.height, job.to.shape.height);
    decltype(column_at(0)) columns[IN_FLIGHT];
    UNROLL
    for (int i = 0; i < IN_FLIGHT; i++)
        columns[i] = column_at(imin(x + i * WARP, width - 1));
    const int lane = (int)threadIdx.x % WARP, own = lane % lanes_across;
#pragma unroll 1
    for (int y = corner.top + seat.row; y - lane / lanes_across < bottom; y += PIXEL_ROW_STEP) {
        const auto row = row_at(imin(y, bottom - 1));
        int levels[IN_FLIGHT][CHANNELS];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            make(levels[i], columns[i], row);
        if (SIZE % 2 && launch.after.first) {
            UNROLL
            for (int i = 0; i < IN_FLIGHT * CHANNELS; i++)
                levels[i / CHANNELS][i % CHANNELS] =
                    __ldg(launch.after.first + levels[i / CHANNELS][i % CHANNELS]);
        }
        uint8_t *pixels = row_of(job.to, imin(y, bottom - 1)) + (size_t)(x - own) * SIZE;
        const int count = y < bottom ? width - (x - own) : 0;
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            store_pixels<CHANNELS, WIDE>(pixels + i * WARP * SIZE, count - i * WARP, lanes_across,
                                         levels[i]);
    }
}

#endif
