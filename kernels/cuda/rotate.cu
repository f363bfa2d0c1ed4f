/* Rotation by any angle. */
#include "kernels/cuda/pixels.cuh"

/* A squarer warp crosses fewer of the source's rows. */
enum { LANES_ACROSS = 16 };

/* The four pixels from (u, v) on, as a list of samples for each of their rows. */
template <int CHANNELS, bool IS_16BIT, bool INNER>
DEVICE void load_corners(int (&rows)[2][2 * CHANNELS], const imgpipe_view &from, const Fill &fill,
                         int u, int v)
{
    enum { SIZE = CHANNELS << IS_16BIT };
    const uintptr_t corner = (uintptr_t)from.data + v * from.stride + (ptrdiff_t)u * SIZE;
    if constexpr (INNER && SIZE > 2) {
        uint32_t words[2][(2 * SIZE + 3) / 4];
        load_bytes(words[0], corner, 2 * SIZE, true);
        load_bytes(words[1], corner + from.stride, 2 * SIZE, true);
        UNROLL
        for (int i = 0; i < 4 * CHANNELS; i++)
            rows[i % 2][i / 2] = sample_of(words[i % 2], i / 2, IS_16BIT);
    } else {
        UNROLL
        for (int i = 0; i < 4 * CHANNELS; i++) {
            const int down = i % 2, sample = i / 2;
            rows[down][sample] =
                INNER || shape_holds(from.shape, u + sample / CHANNELS, v + down)
                    ? load_sample((const uint8_t *)(corner + down * from.stride), sample, IS_16BIT)
                    : fill.samples[sample % CHANNELS];
        }
    }
}

template <int CHANNELS, bool IS_16BIT, bool INNER>
DEVICE void rotate_tile(const KernelLaunch &launch, const KernelJob &job, TileSize size)
{
    const Rotation &rotation = job.numbers.rotation;
    const auto top_of = [&](int x) {
        return rotation_spot(&rotation, job.from.shape, job.to.shape, x, 0);
    };
    const auto descent = [&](int y) {
        return Spot{(int64_t)y * rotation.sin, (int64_t)y * rotation.cos};
    };
    const auto make = [&](int(&levels)[CHANNELS], Spot top, Spot down) {
        const Spot spot = {top.x + down.x, top.y + down.y};
        int rows[2][2 * CHANNELS];
        load_corners<CHANNELS, IS_16BIT, INNER>(rows, job.from, launch.kernel.fill,
                                                (int)(spot.x >> ROTATION_BITS),
                                                (int)(spot.y >> ROTATION_BITS));
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const int corners[2][2] = {{rows[0][c], rows[0][CHANNELS + c]},
                                       {rows[1][c], rows[1][CHANNELS + c]}};
            levels[c] = rotation_level(corners, rotation_share(&rotation, spot.x),
                                       rotation_share(&rotation, spot.y));
        }
    };
    make_pixels<CHANNELS, IS_16BIT>(launch, job, size, LANES_ACROSS, top_of, descent, make);
}

/* A tile that comes from well within the source needs no bounds, and so its loads can overlap. */
template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void rotate_kernel(const KernelLaunch launch,
                                                                      TileSize size)
{
    const KernelJob job = job_of(launch);
    const imgpipe_shape from = job.from.shape;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const Spot centre = rotation_spot(&job.numbers.rotation, from, job.to.shape,
                                      corner.left + size.width / 2, corner.top + size.height / 2);
    const int u = (int)(centre.x >> ROTATION_BITS), v = (int)(centre.y >> ROTATION_BITS);
    const int reach = (size.width + size.height) / 2;
    if (imin(u, v) >= reach && imin(from.width - u, from.height - v) > reach)
        rotate_tile<CHANNELS, IS_16BIT, true>(launch, job, size);
    else
        rotate_tile<CHANNELS, IS_16BIT, false>(launch, job, size);
}

cudaError_t launch_rotate(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(rotate_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, pixel_tiles(batch->format),
                        stream);
}
