/* Kernels that go pixel by pixel. Neighbouring threads have neighbouring pixels. */
#ifndef KERNELS_CUDA_PIXELS_CUH
#define KERNELS_CUDA_PIXELS_CUH

#include "kernels/cuda/kernel.cuh"

enum { PIXEL_ROW_STEP = BLOCK_THREADS / WARP };

/* A thread makes this many pixels of a row before it stores any, so that their loads overlap. */
HOST_DEVICE constexpr int pixels_in_flight(int channels)
{
    return channels == 1 ? 4 : 2;
}

static inline TileSize pixel_tiles(imgpipe_format format, int rows_per_thread = 8)
{
    return {WARP * pixels_in_flight(format_channels(format)), rows_per_thread * PIXEL_ROW_STEP};
}

/* Calls make(levels, column_at(x), row_at(y)), so that what pixels share is worked out once. */
template <int CHANNELS, bool IS_16BIT, typename ColumnAt, typename RowAt, typename Make>
DEVICE void make_pixels(const KernelLaunch &launch, const KernelJob &job, TileSize size,
                        unsigned lanes_across, ColumnAt column_at, RowAt row_at, Make make)
{
    enum { IN_FLIGHT = pixels_in_flight(CHANNELS), SIZE = CHANNELS << IS_16BIT };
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
#pragma unroll 1
    for (int y = corner.top + seat.row; y < bottom; y += PIXEL_ROW_STEP) {
        const auto row = row_at(y);
        int levels[IN_FLIGHT][CHANNELS];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            make(levels[i], columns[i], row);
        const auto store = [&](auto curve) {
            uint8_t *pixels = row_of(job.to, y) + (size_t)x * SIZE;
            UNROLL
            for (int i = 0; i < IN_FLIGHT * CHANNELS; i++)
                if (x + i / CHANNELS * WARP < width)
                    store_sample(pixels + i / CHANNELS * WARP * SIZE, i % CHANNELS, IS_16BIT,
                                 curve(levels[i / CHANNELS][i % CHANNELS]));
        };
        if (SIZE % 2 && launch.after.first)
            store([&](int level) { return __ldg(launch.after.first + level); });
        else
            store([](int level) { return level; });
    }
}

/* Calls make(levels, pixel) with the source's pixel in the same place. */
template <int CHANNELS, bool IS_16BIT, typename Make>
DEVICE void each_pixel(const KernelLaunch &launch, const KernelJob &job, TileSize size, Make make)
{
    make_pixels<CHANNELS, IS_16BIT>(
        launch, job, size, WARP,
        [&](int x) { return (size_t)x * format_pixel_size(launch.format); },
        [&](int y) { return row_of(job.from, y); },
        [&](int(&levels)[CHANNELS], size_t offset, const uint8_t *row) {
            make(levels, row + offset);
        });
}

#endif
