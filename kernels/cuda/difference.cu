/* The saturated difference of an image and the one that an earlier stage has kept. */
#include "kernels/cuda/groups.cuh"

template <int CHANNELS, bool WIDE>
static __global__ __launch_bounds__(WORK_THREADS) void difference_kernel(const WorkLaunch launch,
                                                                         TileSize size)
{
    enum { SIZE = CHANNELS << WIDE };
    const WorkJob job = job_of(launch);
    const imgpipe_view plus = launch.work.subtracts_kept ? job.from : job.kept;
    const imgpipe_view minus = launch.work.subtracts_kept ? job.kept : job.from;
    make_groups<SIZE>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        /* In place, the kept image is the result. A thread uses only bytes that it alone writes. */
        Run<SIZE> a, b;
        load_group(a, plus, x, y);
        load_group(b, minus, x, y);
        align_run(a);
        align_run(b);
        /* Both images have the same alpha, so it stays if nothing is taken from it. */
        uint32_t colours[4 * SIZE];
        fill_bytes(colours, [](int i) {
            return CHANNELS % 2 || (i >> WIDE) % CHANNELS < CHANNELS - 1 ? 255 : 0;
        });
        UNROLL
        for (int i = 0; i < 4 * SIZE; i++)
            words[i] = WIDE ? __vsubus2(a.words[i], b.words[i] & colours[i])
                            : __vsubus4(a.words[i], b.words[i] & colours[i]);
    });
}

cudaError_t launch_difference(const WorkLaunch *batch, cudaStream_t stream)
{
    static WorkKernel *const kernels[2][4] = FOR_EACH_FORMAT(difference_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, group_tiles(), stream);
}
