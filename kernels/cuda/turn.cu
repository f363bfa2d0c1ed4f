/* Rotation by any angle. */
#include "kernels/cuda/pixels.cuh"

/* A squarer warp crosses fewer of the source's rows. */
enum { LANES_ACROSS = 16 };

/* The four pixels from (u, v) on, as a list of samples for each of their rows. */
template <int CHANNELS, bool WIDE, bool INNER>
DEVICE void load_corners(int (&rows)[2][2 * CHANNELS], const imgpipe_view &from, const Fill &fill,
                         int u, int v)
{
    enum { SIZE = CHANNELS << WIDE };
    const uintptr_t corner = (uintptr_t)from.data + v * from.stride + (ptrdiff_t)u * SIZE;
    if constexpr (INNER && SIZE > 2) {
        uint32_t words[2][(2 * SIZE + 3) / 4];
        load_bytes(words[0], corner, 2 * SIZE, true);
        load_bytes(words[1], corner + from.stride, 2 * SIZE, true);
        UNROLL
        for (int i = 0; i < 4 * CHANNELS; i++)
            rows[i % 2][i / 2] = sample_of(words[i % 2], i / 2, WIDE);
    } else {
        UNROLL
        for (int i = 0; i < 4 * CHANNELS; i++) {
            const int down = i % 2, sample = i / 2;
            rows[down][sample] =
                INNER || shape_holds(from.shape, u + sample / CHANNELS, v + down)
                    ? load_sample((const uint8_t *)(corner + down * from.stride), sample, WIDE)
                    : fill.samples[sample % CHANNELS];
        }
    }
}

template <int CHANNELS, bool WIDE, bool INNER>
DEVICE void turn_tile(const WorkLaunch &launch, const WorkJob &job, TileSize size)
{
    const Turn &turn = job.numbers.turn;
    const auto top_of = [&](int x) { return turn_spot(&turn, job.from.shape, job.to.shape, x, 0); };
    const auto descent = [&](int y) { return Spot{(int64_t)y * turn.sin, (int64_t)y * turn.cos}; };
    const auto make = [&](int(&levels)[CHANNELS], Spot top, Spot down) {
        const Spot spot = {top.x + down.x, top.y + down.y};
        int rows[2][2 * CHANNELS];
        load_corners<CHANNELS, WIDE, INNER>(rows, job.from, launch.work.fill,
                                            (int)(spot.x >> TURN_BITS), (int)(spot.y >> TURN_BITS));
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const int corners[2][2] = {{rows[0][c], rows[0][CHANNELS + c]},
                                       {rows[1][c], rows[1][CHANNELS + c]}};
            levels[c] = turn_level(corners, turn_share(spot.x), turn_share(spot.y));
        }
    };
    make_pixels<CHANNELS, WIDE>(launch, job, size, LANES_ACROSS, top_of, descent, make);
}

/* A tile that comes from well within the source needs no bounds, and so its loads can overlap. */
template <int CHANNELS, bool WIDE>
static __global__ __launch_bounds__(WORK_THREADS) void turn_kernel(const WorkLaunch launch,
                                                                   TileSize size)
{
    const WorkJob job = job_of(launch);
    const imgpipe_shape from = job.from.shape;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const Spot centre = turn_spot(&job.numbers.turn, from, job.to.shape,
                                  corner.left + size.width / 2, corner.top + size.height / 2);
    const int u = (int)(centre.x >> TURN_BITS), v = (int)(centre.y >> TURN_BITS);
    const int reach = (size.width + size.height) / 2;
    if (imin(u, v) >= reach && imin(from.width - u, from.height - v) > reach)
        turn_tile<CHANNELS, WIDE, true>(launch, job, size);
    else
        turn_tile<CHANNELS, WIDE, false>(launch, job, size);
}

cudaError_t launch_turn(const WorkLaunch *batch, cudaStream_t stream)
{
    static WorkKernel *const kernels[2][4] = FOR_EACH_FORMAT(turn_kernel);
    return launch_tiles(kernel_for(kernels, batch->format), batch, pixel_tiles(batch->format),
                        stream);
}
