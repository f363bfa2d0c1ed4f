/* The stencils that have no quicker way: each result looks at its whole window. */
#include "kernels/cuda/strip.cuh"

struct Windows {
    const Strip &strip;
    const Stencil &stencil;
    SharedLine<int> &line;
    StripColumns xs;

    /* Calls visit(k, column, row, level) for the windows of the results in row y. */
    template <typename Visit>
    MEMBER void each_sample(int y, Visit visit) const
    {
        const int before = stencil.size / 2;
        const bool is_shaped = stencil.kind == STENCIL_MIN || stencil.kind == STENCIL_MAX;
#pragma unroll 1
        for (int row = 0; row < stencil.size; row++) {
            StripColumns levels;
            strip.load(levels, xs, y + row - before);
            line.set(levels);
            const int reach = is_shaped ? stencil.reaches[row] : before;
#pragma unroll 1
            for (int column = before - reach; column <= imin(before + reach, stencil.size - 1);
                 column++)
                EACH_COLUMN (k)
                    visit(k, column, row, line.at(k, column));
        }
    }

    MEMBER void extreme(StripColumns &levels, int y, int max) const
    {
        const int flip = stencil.kind == STENCIL_MAX ? max : 0;
        EACH_COLUMN (k)
            levels[k] = max;
        each_sample(y, [&](int k, int, int, int at) { levels[k] = imin(levels[k], at ^ flip); });
        EACH_COLUMN (k)
            levels[k] ^= flip;
    }

    /* The highest level that at most half of the window lies below, found bit by bit. */
    MEMBER void median(StripColumns &levels, int y, int max) const
    {
#pragma unroll 1
        for (int bit = max / 2 + 1; bit; bit /= 2) {
            StripColumns below = {};
            each_sample(y, [&](int k, int, int, int at) { below[k] += at < (levels[k] | bit); });
            EACH_COLUMN (k)
                levels[k] |= below[k] <= stencil.size * stencil.size / 2 ? bit : 0;
        }
    }

    MEMBER void convolve(StripColumns &levels, int y, int max) const
    {
        each_sample(y, [&](int k, int column, int row, int at) {
            levels[k] += stencil.taps[row * stencil.size + column] * at;
        });
        EACH_COLUMN (k)
            levels[k] = conv_level(&stencil, levels[k], max);
    }

    MEMBER void sobel(StripColumns &levels, int y, int max) const
    {
        StripColumns gx = {}, gy = {};
        each_sample(y, [&](int k, int column, int row, int at) {
            gx[k] += (column - 1) * (1 + row % 2) * at;
            gy[k] += (row - 1) * (1 + column % 2) * at;
        });
        EACH_COLUMN (k)
            levels[k] = imin(sobel_strength(gx[k], gy[k]), max);
    }
};

static __global__ __launch_bounds__(BLOCK_THREADS) void any_kernel(const KernelLaunch launch,
                                                                   TileSize size)
{
    __shared__ SharedLine<int> line;
    const Stencil &stencil = launch.kernel.stencil;
    const int max = format_max(launch.format);
    on_strip(launch, size, true, [&](const Strip &strip) {
        Windows windows = {strip, stencil, line, {}};
        strip.find(windows.xs, stencil.size / 2);
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            StripColumns levels = {};
            if (stencil.kind == STENCIL_MEDIAN)
                windows.median(levels, y, max);
            else if (stencil.kind == STENCIL_CONV)
                windows.convolve(levels, y, max);
            else if (stencil.kind == STENCIL_SOBEL)
                windows.sobel(levels, y, max);
            else
                windows.extreme(levels, y, max);
            strip.store(levels, y);
        }
    });
}

cudaError_t launch_any_stencil(const KernelLaunch *batch, cudaStream_t stream)
{
    return launch_strips(any_kernel, batch, batch->kernel.stencil.size, 4, stream);
}
