/* Box, adaptive mean and Sauvola: running sums down the columns, and prefix sums along the rows. */
#include "kernels/cuda/strip.cuh"
#include "kernels/cuda/together.cuh"

/* With 64 bits, the upper half is for the squares. Prefix sums may wrap; a window's never does. */
template <typename Sum>
DEVICE Sum term_of(uint32_t level)
{
    return (Sum)((uint64_t)(level * level) << 32 | level);
}

/* Replaces each item with the sum of those before it. */
template <typename Sum>
DEVICE void accumulate(SharedLine<Sum> &line)
{
    Sum *items = line.items + threadIdx.x * COLUMNS, before[COLUMNS], own = 0;
    EACH_COLUMN (k) {
        before[k] = own;
        own += items[k];
    }
    const Sum earlier = sum_together(own).before;
    EACH_COLUMN (k)
        items[k] = earlier + before[k];
    __syncthreads();
}

template <typename Sum>
static __global__ __launch_bounds__(BLOCK_THREADS, 3) void sums_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    __shared__ SharedLine<Sum> line;
    const Stencil &stencil = launch.kernel.stencil;
    const int before = stencil.size / 2, after = stencil_after(&stencil);
    const int max = format_max(launch.format);
    on_strip(launch, size, true, [&](const Strip &strip) {
        StripColumns xs, own_xs, entering, leaving, levels = {};
        strip.find(xs, before);
        strip.find(own_xs, 0);
        Sum columns[COLUMNS] = {};
#pragma unroll 1
        for (int y = strip.top - before; y <= strip.top + after; y++) {
            strip.load(entering, xs, y);
            EACH_COLUMN (k)
                columns[k] += term_of<Sum>(entering[k]);
        }
#pragma unroll 1
        for (int y = strip.top; y < strip.bottom; y++) {
            strip.load(entering, xs, y + after + 1);
            strip.load(leaving, xs, y - before);
            if (sizeof(Sum) == 8 || stencil.finish != FINISH_MEAN)
                strip.load(levels, own_xs, y);
            line.set(columns);
            accumulate(line);
            Sum sums[COLUMNS];
            EACH_COLUMN (k)
                sums[k] = line.at(k, stencil.size) - line.at(k, 0);
            if constexpr (sizeof(Sum) == 8) {
                EACH_COLUMN (k)
                    levels[k] =
                        sauvola_level(&stencil, levels[k], (uint32_t)sums[k], sums[k] >> 32);
            } else {
                EACH_COLUMN (k)
                    sums[k] = box_mean(&stencil, sums[k], max);
                if (stencil.finish == FINISH_MEAN)
                    EACH_COLUMN (k)
                        levels[k] = (int)sums[k];
                else
                    EACH_COLUMN (k)
                        levels[k] = threshold_level(&stencil, levels[k], (int)sums[k]);
            }
            strip.store(levels, y);
            EACH_COLUMN (k)
                columns[k] += term_of<Sum>(entering[k]) - term_of<Sum>(leaving[k]);
        }
    });
}

cudaError_t launch_sums(const KernelLaunch *batch, cudaStream_t stream)
{
    const Stencil &stencil = batch->kernel.stencil;
    /* A strip first reads a window's rows, so it should be no lower than that. */
    return launch_strips(stencil.kind == STENCIL_SAUVOLA ? sums_kernel<uint64_t>
                                                         : sums_kernel<uint32_t>,
                         batch, stencil.size, imax(stencil.size, 64), stream);
}
