/* Kernels in which a thread makes a group of neighbouring pixels, and stores it as whole vectors.
 */
#ifndef KERNELS_CUDA_GROUPS_CUH
#define KERNELS_CUDA_GROUPS_CUH

#include "kernels/cuda/kernel.cuh"

DEVICE VectorSource source_of(const imgpipe_view &view, int pixel_size)
{
    return {
        extent_of(view.data, view.stride, view.shape.height, (size_t)view.shape.width * pixel_size),
        {}};
}

/* The group at (x, y). Its pixels beyond the row hold anything. */
template <int SIZE>
DEVICE void load_group(VectorRun<SIZE> &run, const imgpipe_view &view, int x, int y)
{
    load_run<false>(run, (uintptr_t)row_of(view, y) + (ptrdiff_t)x * SIZE, source_of(view, SIZE));
}

/* A row's first group starts early, so that the stores are aligned. */
static constexpr TileSize group_tiles(int across = WARP, int rows = 32)
{
    return {across * GROUP_PIXELS, rows, 1, GROUP_PIXELS - 1};
}

/* Calls make(words, x, y) for the groups of the result, whose pixels have SIZE bytes. */
template <int SIZE, typename Make>
DEVICE void make_groups(const KernelLaunch &launch, const KernelJob &job, TileSize size,
                        unsigned lanes_across, Make make)
{
    const int across = size.width / GROUP_PIXELS, width = job.to.shape.width;
    const Seat seat = seat_of(across, lanes_across);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int bottom = imin(corner.top + size.height, job.to.shape.height);
#pragma unroll 1
    for (int y = corner.top + seat.row; y < bottom; y += BLOCK_THREADS / across) {
        const uintptr_t row = (uintptr_t)row_of(job.to, y);
        const int x = corner.left + seat.column * GROUP_PIXELS - pixels_to_alignment(row, SIZE);
        if (x >= width)
            continue;
        uint32_t words[4 * SIZE];
        make(words, x, y);
        if (SIZE % 2 && launch.after.first)
            fill_bytes(words, [&](int i) {
                return __ldg(launch.after.first + byte_of(words, i).value());
            });
        store_run<SIZE>(row + (ptrdiff_t)x * SIZE, words, imax(-x, 0) * SIZE,
                        imin(width - x, GROUP_PIXELS) * SIZE);
    }
}

#endif
