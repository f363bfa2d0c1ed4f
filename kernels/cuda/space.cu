/* To and from HSV, Lab and YCrCb. */
#include "kernels/cuda/group_levels.cuh"

template <SpaceChange CHANGE, int CHANNELS>
static __global__ __launch_bounds__(BLOCK_THREADS, 3) void space_kernel(const KernelLaunch launch,
                                                                        TileSize size)
{
    const KernelJob job = job_of(launch);
    if (CHANGE == TO_LAB || CHANGE == FROM_LAB) {
        for (unsigned i = threadIdx.x; i < sizeof(LabTables) / 4; i += BLOCK_THREADS)
            ((uint32_t *)dynamic_shared)[i] =
                __ldg((const uint32_t *)launch.kernel.space.tables + i);
        __syncthreads();
    }
    const bool is_bgr = format_is_bgr(launch.format);
    make_groups<CHANNELS>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        GroupLevels<CHANNELS> levels;
        levels.load(job.from, x, y, is_bgr);
        EACH_PIXEL (p)
            pixel_change_space(levels.of[p], CHANGE, (const LabTables *)dynamic_shared);
        levels.pack(words, is_bgr);
    });
}

template <SpaceChange CHANGE>
static cudaError_t launch_change(const KernelLaunch *batch, cudaStream_t stream)
{
    return launch_tiles(
        format_has_alpha(batch->format) ? space_kernel<CHANGE, 4> : space_kernel<CHANGE, 3>, batch,
        group_tiles(), stream, batch->kernel.space.tables ? sizeof(LabTables) : 0);
}

cudaError_t launch_space(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelLauncher *const changes[SPACE_CHANGES] = {
        launch_change<TO_HSV>,   launch_change<FROM_HSV>, launch_change<TO_LAB>,
        launch_change<FROM_LAB>, launch_change<TO_YCRCB>, launch_change<FROM_YCRCB>};
    return changes[batch->kernel.space.change](batch, stream);
}
