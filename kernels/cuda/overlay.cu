/* Lays one picture over another. In place, tiles that are not covered are left alone. */
#include "kernels/cuda/group_levels.cuh"

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void overlay_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const KernelJob job = job_of(launch);
    const Overlay overlay = launch.kernel.overlay;
    const imgpipe_shape shape = job.to.shape, upper = job.other.shape;
    const Covered columns =
        overlay_covers(overlay.across, overlay.margin, shape.width, upper.width);
    const Covered rows = overlay_covers(overlay.down, overlay.margin, shape.height, upper.height);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const bool is_clear = corner.top >= rows.end || rows.first - corner.top >= size.height ||
                          corner.left - size.slack >= columns.end ||
                          columns.first - corner.left >= size.width;
    if (is_clear && job.from.data == job.to.data && !launch.after.first)
        return;
    make_groups<SIZE>(launch, job, size, WARP, [&](auto &words, int x, int y) {
        GroupLevels<CHANNELS, IS_16BIT> levels;
        levels.load(job.from, x, y);
        if (!is_clear && y >= rows.first && y < rows.end) {
            const uint8_t *row = row_of(job.other, y - rows.first + rows.source);
            EACH_PIXEL (p)
                if (p >= columns.first - x && p < columns.end - x)
                    overlay_pixel(levels.of[p],
                                  row + (size_t)(x + p - columns.first + columns.source) *
                                            format_pixel_size(upper.format),
                                  format_has_alpha(upper.format), overlay.opacity, CHANNELS,
                                  IS_16BIT);
        }
        levels.pack(words);
    });
}

cudaError_t launch_overlay(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(overlay_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, group_tiles(), stream);
}
