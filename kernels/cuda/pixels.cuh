/* Work in which a thread makes one pixel at a time, on its way down a column. */
#ifndef KERNELS_CUDA_PIXELS_CUH
#define KERNELS_CUDA_PIXELS_CUH

#include "kernels/cuda/work.cuh"

enum { PIXELS_ACROSS = 64, PIXEL_ROW_STEP = WORK_THREADS / PIXELS_ACROSS };

static constexpr TileSize pixel_tiles = {PIXELS_ACROSS, 16 * PIXEL_ROW_STEP};

/*
 * column(x) gives a function, make(levels, y), so that what a column's pixels share is done once.
 * A thread makes IN_FLIGHT pixels before it stores any, so that their loads overlap.
 */
template <int CHANNELS, bool WIDE, int IN_FLIGHT, typename Column>
DEVICE void make_pixels(const WorkLaunch &launch, const WorkJob &job, TileSize size,
                        unsigned lanes_across, Column column)
{
    const Seat seat = seat_of(PIXELS_ACROSS, lanes_across);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int x = corner.left + seat.column,
              bottom = imin(corner.top + size.height, job.to.shape.height);
    if (x >= job.to.shape.width)
        return;
    const auto make = column(x);
#pragma unroll 1
    for (int y = corner.top + seat.row; y < bottom; y += IN_FLIGHT * PIXEL_ROW_STEP) {
        int levels[IN_FLIGHT][CHANNELS];
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            make(levels[i], imin(y + i * PIXEL_ROW_STEP, bottom - 1));
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++) {
            if (y + i * PIXEL_ROW_STEP >= bottom)
                break;
            uint8_t *pixel =
                row_of(job.to, y + i * PIXEL_ROW_STEP) + (size_t)x * (CHANNELS << WIDE);
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                store_sample(launch, pixel, c, WIDE, levels[i][c]);
        }
    }
}

#endif
