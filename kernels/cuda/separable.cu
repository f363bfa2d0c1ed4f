/* Gaussians and rectangles that fit no tile: a pass along each axis, through the work memory. */
#include <type_traits>

#include "kernels/cuda/strip.cuh"

enum { ROWS = 16 };

/* Sums a window of at(k, i), in the order that a float Gaussian must keep. */
template <typename Sum, typename At>
DEVICE void weigh(Sum (&sums)[COLUMNS], const Stencil &stencil, At line_at)
{
    const int centre = stencil.size / 2;
    const auto weight = [&](int i) {
        return std::is_same_v<Sum, float> ? (Sum)stencil.fractions[i] : (Sum)stencil.weights[i];
    };
    const auto middle = line_at(0);
    EACH_COLUMN (k)
        sums[k] = weight(centre) * middle(k);
#pragma unroll 1
    for (int i = 1; i <= centre; i++) {
        const auto before = line_at(-i), after = line_at(i);
        EACH_COLUMN (k)
            sums[k] += weight(centre + i) * ((Sum)before(k) + after(k));
    }
}

template <typename T>
static __global__ __launch_bounds__(WORK_THREADS) void gauss_rows_kernel(const WorkLaunch launch,
                                                                         TileSize size)
{
    __shared__ Line<T> line;
    const Stencil &stencil = launch.work.stencil;
    on_strip(launch, size, false, [&](const Strip &strip) {
        Columns xs, levels;
        strip.find(xs, stencil.size / 2);
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            T sums[COLUMNS];
            strip.load(levels, xs, y);
            EACH_COLUMN (k)
                sums[k] = (T)levels[k];
            line.set(sums);
            weigh(sums, stencil, [&](int dx) {
                return [&, dx](int k) { return line.at(k, stencil.size / 2 + dx); };
            });
            T *row = strip.work_row<T>(y) + strip.left;
            EACH_COLUMN (k)
                if (strip.has_result(k))
                    row[place_of(k)] = sums[k];
        }
    });
}

/* A block is one warp, so that its window's rows stay in the cache. */
template <typename T, typename Sum>
static __global__ __launch_bounds__(WARP, 24) void gauss_columns_kernel(const WorkLaunch launch,
                                                                        TileSize size)
{
    const Stencil &stencil = launch.work.stencil;
    const int max = format_max(launch.format);
    on_strip(launch, size, true, [&](const Strip &strip) {
        Columns xs, levels = {};
        strip.find(xs, 0);
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            if (stencil.finish != FINISH_MEAN)
                strip.load(levels, xs, y);
            Sum sums[COLUMNS];
            weigh(sums, stencil, [&](int dy) {
                const T *row =
                    strip.work_row<T>(strip.row_within(y + dy)) + strip.left + threadIdx.x;
                return [&, row](int k) { return strip.has_result(k) ? __ldg(row + k * WARP) : 0; };
            });
            EACH_COLUMN (k)
                levels[k] = stencil_finish(&stencil, levels[k],
                                           std::is_same_v<Sum, float>
                                               ? pixel_round((float)sums[k], max)
                                               : gauss_mean((uint64_t)sums[k], sizeof(Sum) == 8),
                                           max);
            strip.store(levels, y);
        }
    });
}

/* The maximum is the minimum of the negative, and the work memory holds that. */
DEVICE int flip_of(const WorkLaunch &launch)
{
    return launch.work.stencil.kind == STENCIL_MAX ? format_max(launch.format) : 0;
}

/*
 * After van Herk. A strip is as high as the window, so all its windows share one row, and each is
 * some rows up to that one and some after it.
 */
template <typename T>
static __global__ __launch_bounds__(WORK_THREADS) void least_columns_kernel(const WorkLaunch launch,
                                                                            TileSize size)
{
    const Stencil &stencil = launch.work.stencil;
    const int before = stencil.size / 2, after = stencil_after(&stencil), flip = flip_of(launch);
    on_strip(launch, size, false, [&](const Strip &strip) {
        Columns xs, levels, least;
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
                        strip.work_row<T>(y)[xs[k]] = (T)least[k];
        }
        EACH_COLUMN (k)
            least[k] = UINT16_MAX;
#pragma unroll 1
        for (int y = strip.top + 1; y < strip.bottom; y++) {
            T *row = strip.work_row<T>(y);
            Columns above;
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
static __global__ __launch_bounds__(WORK_THREADS) void least_rows_kernel(const WorkLaunch launch,
                                                                         TileSize size)
{
    __shared__ Line<int> line;
    const int side = launch.work.stencil.size, flip = flip_of(launch);
    on_strip(launch, size, true, [&](const Strip &strip) {
        Columns xs, least;
        strip.find(xs, side / 2);
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            EACH_COLUMN (k)
                least[k] = __ldg(strip.work_row<T>(y) + xs[k]);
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

cudaError_t launch_separable(const WorkLaunch *batch, cudaStream_t stream)
{
    const Stencil &stencil = batch->work.stencil;
    const bool wide = format_is_wide(batch->format), is_float = stencil.kind == STENCIL_FLOAT_GAUSS;
    if (stencil.is_rectangle) {
        const cudaError_t error =
            launch_strips(wide ? least_columns_kernel<uint16_t> : least_columns_kernel<uint8_t>,
                          batch, 0, stencil.size, stream);
        return error
                   ? error
                   : launch_strips(wide ? least_rows_kernel<uint16_t> : least_rows_kernel<uint8_t>,
                                   batch, stencil.size, ROWS, stream);
    }
    const cudaError_t error =
        launch_strips(is_float ? gauss_rows_kernel<float> : gauss_rows_kernel<uint32_t>, batch,
                      stencil.size, ROWS, stream);
    WorkKernel *const columns = is_float ? gauss_columns_kernel<float, float>
                                : wide   ? gauss_columns_kernel<uint32_t, uint64_t>
                                         : gauss_columns_kernel<uint32_t, uint32_t>;
    return error ? error
                 : launch_tiles(columns, batch,
                                {COLUMNS * WARP, 4 * ROWS, format_channels(batch->format)}, stream,
                                0, WARP);
}
