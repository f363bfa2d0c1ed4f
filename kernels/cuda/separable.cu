/* Gaussians and rectangles that fit no tile: a pass along each axis, through the scratch. */
#include <type_traits>

#include "kernels/cuda/strip.cuh"

enum { ROWS = 16, STACK = 8 };

template <typename Sum>
DEVICE Sum weight_at(const Stencil &stencil, int distance)
{
    const int i = stencil.size / 2 + distance;
    return std::is_same_v<Sum, float> ? (Sum)stencil.fractions[i] : (Sum)stencil.weights[i];
}

template <typename T>
static __global__ __launch_bounds__(BLOCK_THREADS) void gauss_rows_kernel(const KernelLaunch launch,
                                                                          TileSize size)
{
    __shared__ SharedLine<T> line;
    const Stencil &stencil = launch.kernel.stencil;
    on_strip(launch, size, false, [&](const Strip &strip) {
        StripColumns xs, levels;
        strip.find(xs, stencil.size / 2);
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            T sums[COLUMNS];
            strip.load(levels, xs, y);
            EACH_COLUMN (k)
                sums[k] = (T)levels[k];
            line.set(sums);
            const int centre = stencil.size / 2;
            EACH_COLUMN (k)
                sums[k] = weight_at<T>(stencil, 0) * line.at(k, centre);
#pragma unroll 2
            for (int d = 1; d <= centre; d++)
                EACH_COLUMN (k)
                    sums[k] = GAUSS_ADD_PAIR(sums[k], weight_at<T>(stencil, d),
                                             line.at(k, centre - d), line.at(k, centre + d));
            T *row = strip.scratch_row<T>(y) + strip.left;
            EACH_COLUMN (k)
                if (strip.has_result(k))
                    row[place_of(k)] = sums[k];
        }
    });
}

/* A thread makes some rows of one column. With each step outwards, they need only two new sums. */
template <typename T, typename Sum>
static __global__
__launch_bounds__(BLOCK_THREADS) void gauss_columns_kernel(const KernelLaunch launch, TileSize size)
{
    const Stencil &stencil = launch.kernel.stencil;
    const KernelJob job = job_of(launch);
    const imgpipe_shape shape = job.to.shape;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const Seat seat = seat_of(WARP, WARP);
    const int x = corner.left + seat.column, top = corner.top + seat.row * STACK;
    if (!shape_holds(shape, x, top))
        return;
    const bool is_colour = corner.layer < format_colours(shape.format);
    Sum sums[STACK] = {};
    if (is_colour) {
        const T *column = scratch_plane<T>(job, corner.layer) + x;
        const auto sum_at = [&](int dy) {
            const unsigned y = border_index(top + dy, shape.height, stencil.border);
            return __ldg(column + y * (unsigned)shape.width);
        };
        T above[STACK], below[STACK];
        UNROLL
        for (int r = 0; r < STACK; r++) {
            above[r] = below[r] = sum_at(r);
            sums[r] = weight_at<Sum>(stencil, 0) * above[r];
        }
#pragma unroll 4
        for (int d = 1; d <= stencil.size / 2; d++) {
            UNROLL
            for (int r = 0; r < STACK - 1; r++) {
                above[STACK - 1 - r] = above[STACK - 2 - r];
                below[r] = below[r + 1];
            }
            above[0] = sum_at(-d);
            below[STACK - 1] = sum_at(STACK - 1 + d);
            UNROLL
            for (int r = 0; r < STACK; r++)
                sums[r] =
                    GAUSS_ADD_PAIR(sums[r], weight_at<Sum>(stencil, d), (Sum)above[r], below[r]);
        }
    }
    constexpr bool IS_16BIT = sizeof(Sum) == 8;
    constexpr int MAX = IS_16BIT ? 65535 : 255;
    const size_t offset = (size_t)x * format_pixel_size(shape.format);
    UNROLL
    for (int r = 0; r < STACK && top + r < shape.height; r++) {
        int level = std::is_same_v<Sum, float> ? pixel_round((float)sums[r], MAX)
                                               : gauss_mean((uint64_t)sums[r], IS_16BIT);
        if (!is_colour || stencil.finish != FINISH_MEAN) {
            const int own = load_sample(row_of(job.from, top + r) + offset, corner.layer, IS_16BIT);
            level = is_colour ? stencil_finish(&stencil, own, level, MAX) : own;
        }
        store_sample(row_of(job.to, top + r) + offset, corner.layer, IS_16BIT,
                     level_after(launch, level));
    }
}

/* The maximum is the minimum of the negative, and the scratch holds that. */
DEVICE int flip_of(const KernelLaunch &launch)
{
    return launch.kernel.stencil.kind == STENCIL_MAX ? format_max(launch.format) : 0;
}

/*
 * After van Herk. A strip is as high as the window, so all its windows share one row, and each is
 * some rows up to that one and some after it.
 */
template <typename T>
static __global__
__launch_bounds__(BLOCK_THREADS) void least_columns_kernel(const KernelLaunch launch, TileSize size)
{
    const Stencil &stencil = launch.kernel.stencil;
    const int before = stencil.size / 2, after = stencil_after(&stencil), flip = flip_of(launch);
    on_strip(launch, size, false, [&](const Strip &strip) {
        StripColumns xs, levels, least;
        strip.find(xs, 0);
        EACH_COLUMN (k)
            least[k] = UINT16_MAX;
#pragma unroll 1
        for (int y = strip.top + stencil.size - 1; y >= strip.top; y--) {
            strip.load(levels, xs, y - before);
            EACH_COLUMN (k)
                least[k] = imin(least[k], levels[k] ^ flip);
            if (y < strip.bottom)
                EACH_COLUMN (k)
                    if (strip.has_result(k))
                        strip.scratch_row<T>(y)[xs[k]] = (T)least[k];
        }
        EACH_COLUMN (k)
            least[k] = UINT16_MAX;
#pragma unroll 1
        for (int y = strip.top + 1; y < strip.bottom; y++) {
            T *row = strip.scratch_row<T>(y);
            StripColumns above;
            EACH_COLUMN (k)
                above[k] = strip.has_result(k) ? row[xs[k]] : 0;
            strip.load(levels, xs, y + after);
            EACH_COLUMN (k)
                least[k] = imin(least[k], levels[k] ^ flip);
            EACH_COLUMN (k)
                if (strip.has_result(k))
                    row[xs[k]] = (T)imin(above[k], least[k]);
        }
    });
}

/* Each step doubles the stretch that a column stands for. */
template <typename T>
static __global__ __launch_bounds__(BLOCK_THREADS) void least_rows_kernel(const KernelLaunch launch,
                                                                          TileSize size)
{
    __shared__ SharedLine<int> line;
    const int side = launch.kernel.stencil.size, flip = flip_of(launch);
    on_strip(launch, size, true, [&](const Strip &strip) {
        StripColumns xs, least;
        strip.find(xs, side / 2);
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            EACH_COLUMN (k)
                least[k] = __ldg(strip.scratch_row<T>(y) + xs[k]);
            for (int stretch = 1; stretch < side; stretch *= 2) {
                line.set(least);
                EACH_COLUMN (k)
                    least[k] = imin(least[k], line.at(k, imin(stretch, side - stretch)));
            }
            EACH_COLUMN (k)
                least[k] ^= flip;
            strip.store(least, y);
        }
    });
}

cudaError_t launch_separable(const KernelLaunch *batch, cudaStream_t stream)
{
    const Stencil &stencil = batch->kernel.stencil;
    const bool is_16bit = format_is_16bit(batch->format),
               is_float = stencil.kind == STENCIL_FLOAT_GAUSS;
    if (stencil.is_rectangle) {
        const cudaError_t error =
            launch_strips(is_16bit ? least_columns_kernel<uint16_t> : least_columns_kernel<uint8_t>,
                          batch, 0, stencil.size, stream);
        return error ? error
                     : launch_strips(is_16bit ? least_rows_kernel<uint16_t>
                                              : least_rows_kernel<uint8_t>,
                                     batch, stencil.size, ROWS, stream);
    }
    const cudaError_t error =
        launch_strips(is_float ? gauss_rows_kernel<float> : gauss_rows_kernel<uint32_t>, batch,
                      stencil.size, ROWS, stream);
    KernelFunction *const columns = is_float   ? gauss_columns_kernel<float, float>
                                    : is_16bit ? gauss_columns_kernel<uint32_t, uint64_t>
                                               : gauss_columns_kernel<uint32_t, uint32_t>;
    return error
               ? error
               : launch_tiles(columns, batch,
                              {WARP, STACK * BLOCK_THREADS / WARP, format_channels(batch->format)},
                              stream);
}
