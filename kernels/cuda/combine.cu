/* Arithmetic on two images. */
#include "kernels/cuda/groups.cuh"

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void combine_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const KernelJob job = job_of(launch);
    const Combine combine = launch.kernel.combine;
    make_groups<SIZE>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        VectorRun<SIZE> a, b;
        load_group(a, job.from, x, y);
        load_group(b, job.other, x, y);
        align_run(a);
        align_run(b);
        uint32_t colours[4 * SIZE];
        fill_bytes(colours, [](int i) {
            return CHANNELS % 2 || (i >> IS_16BIT) % CHANNELS < CHANNELS - 1 ? 255 : 0;
        });
        const auto less = [](uint32_t p, uint32_t q) {
            return IS_16BIT ? __vsubus2(p, q) : __vsubus4(p, q);
        };
        UNROLL
        for (int i = 0; i < 4 * SIZE; i++) {
            const uint32_t levels =
                (combine != COMBINE_SUBTRACT_FROM ? less(a.words[i], b.words[i]) : 0) |
                (combine != COMBINE_SUBTRACT ? less(b.words[i], a.words[i]) : 0);
            words[i] = (levels & colours[i]) | (a.words[i] & ~colours[i]);
        }
    });
}

cudaError_t launch_combine(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(combine_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, group_tiles(), stream);
}
