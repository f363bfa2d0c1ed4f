/* Rotation by any angle. */
#include "kernels/cuda/pixels.cuh"

/* A squarer warp crosses fewer of the source's rows. */
enum { LANES_ACROSS = 16 };

template <int CHANNELS, bool WIDE>
static __global__ __launch_bounds__(WORK_THREADS) void turn_kernel(const WorkLaunch launch,
                                                                   TileSize size)
{
    enum { SIZE = CHANNELS << WIDE };
    const WorkJob job = job_of(launch);
    const Turn &turn = launch.work.turn;
    const imgpipe_shape from = job.from.shape;
    const auto top_of = [&](int x) { return turn_spot(&turn, from, job.to.shape, x, 0); };
    const auto descent = [&](int y) { return Spot{(int64_t)y * turn.sin, (int64_t)y * turn.cos}; };
    make_pixels<CHANNELS, WIDE>(
        launch, job, size, LANES_ACROSS, top_of, descent,
        [&](int(&levels)[CHANNELS], Spot top, Spot down) {
            const Spot spot = {top.x + down.x, top.y + down.y};
            const int u = (int)(spot.x >> TURN_BITS), v = (int)(spot.y >> TURN_BITS);
            const uintptr_t corner =
                (uintptr_t)job.from.data + v * job.from.stride + (ptrdiff_t)u * SIZE;
            UNROLL
            for (int c = 0; c < CHANNELS; c++) {
                int corners[2][2];
                UNROLL
                for (int i = 0; i < 4; i++) {
                    const bool is_inside = (unsigned)u + i % 2 < (unsigned)from.width &&
                                           (unsigned)v + i / 2 < (unsigned)from.height;
                    const uintptr_t pixel = corner + i / 2 * job.from.stride + i % 2 * SIZE;
                    corners[i / 2][i % 2] = is_inside ? load_sample((const uint8_t *)pixel, c, WIDE)
                                                      : turn.fill.samples[c];
                }
                levels[c] = turn_level(corners, turn_share(spot.x), turn_share(spot.y));
            }
        });
}

cudaError_t launch_turn(const WorkLaunch *batch, cudaStream_t stream)
{
    static WorkKernel *const kernels[2][4] = FOR_EACH_FORMAT(turn_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, pixel_tiles(batch->format),
                        stream);
}
