/* The bilateral filter. A block keeps its tile as floats, with a plane for each colour. */
#include "kernels/cuda/kernel.cuh"

enum { BILATERAL_SIDE = WARP, BILATERAL_ROW_STEP = BLOCK_THREADS / WARP };
/* The largest window's pitch serves all, so that a thread's rows lie at constant offsets. */
enum { BILATERAL_PITCH = BILATERAL_SIDE + 2 * BILATERAL_MAX_RADIUS };

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void bilateral_kernel(const KernelLaunch launch,
                                                                         TileSize size)
{
    /* The planes take turns row by row. */
    enum { COLOURS = CHANNELS < 3 ? 1 : 3, PLANE = BILATERAL_PITCH, PITCH = COLOURS * PLANE };
    enum { SIZE = CHANNELS << IS_16BIT, ROWS = BILATERAL_SIDE / BILATERAL_ROW_STEP };
    const KernelJob job = job_of(launch);
    const imgpipe_shape shape = job.from.shape;
    const Bilateral filter = launch.kernel.bilateral;
    const int radius = filter.radius, side = BILATERAL_SIDE + 2 * radius;
    const Seat seat = seat_of(WARP, WARP);
    float *const tile = (float *)dynamic_shared;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;

    size_t columns[2];
    UNROLL
    for (int i = 0; i < 2; i++)
        columns[i] = (size_t)border_index(corner.left - radius + seat.column + i * WARP,
                                          shape.width, BORDER_REFLECT) *
                     SIZE;
#pragma unroll 4
    for (int y = seat.row; y < side; y += BILATERAL_ROW_STEP) {
        const uint8_t *row =
            row_of(job.from, border_index(corner.top - radius + y, shape.height, BORDER_REFLECT));
        UNROLL
        for (int i = 0; i < 2 * COLOURS; i++)
            if (const int x = seat.column + i / COLOURS * WARP; x < side)
                tile[y * PITCH + i % COLOURS * PLANE + x] =
                    (float)load_sample(row + columns[i / COLOURS], i % COLOURS, IS_16BIT);
    }
    __syncthreads();

    const auto own = [&](int i) {
        return &tile[(radius + seat.row + i * BILATERAL_ROW_STEP) * PITCH + radius + seat.column];
    };
    BilateralSums sums[ROWS];
    UNROLL
    for (int i = 0; i < ROWS; i++)
        sums[i] = {BILATERAL_OWN_WEIGHT, {}};
    EACH_IN_QUARTER (dx, dy, radius) {
        UNROLL
        for (int i = 0; i < ROWS; i++)
            bilateral_add_four(&sums[i], filter, own(i), dx, dy, PITCH, PLANE, COLOURS);
    }

    UNROLL
    for (int i = 0; i < ROWS; i++) {
        const int x = corner.left + seat.column, y = corner.top + seat.row + i * BILATERAL_ROW_STEP;
        if (!shape_holds(shape, x, y))
            continue;
        uint8_t *to = row_of(job.to, y) + (size_t)x * SIZE;
        UNROLL
        for (int c = 0; c < COLOURS; c++)
            store_sample(
                to, c, IS_16BIT,
                level_after(launch, bilateral_level(own(i)[(ptrdiff_t)c * PLANE], sums[i].of[c],
                                                    sums[i].weight, IS_16BIT ? 65535 : 255)));
        if (CHANNELS % 2 == 0)
            store_sample(to, COLOURS, IS_16BIT,
                         load_sample(row_of(job.from, y) + (size_t)x * SIZE, COLOURS, IS_16BIT));
    }
}

cudaError_t launch_bilateral(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(bilateral_kernel);
    const size_t rows = BILATERAL_SIDE + 2 * (size_t)batch->kernel.bilateral.radius;
    return launch_tiles(kernel_for(kernels, batch->format), batch, {BILATERAL_SIDE, BILATERAL_SIDE},
                        stream,
                        rows * format_colours(batch->format) * BILATERAL_PITCH * sizeof(float));
}
