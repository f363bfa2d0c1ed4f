/*
 * From cells to bytes. All tiles at once follow their matches until they meet a literal or leave
 * the tile. One block then goes through a file's tiles in order, and looks each byte up just once.
 */
#include "kernels/lossless/job.cuh"

/* The ring has the 256 literals, and then deflate's window and the tile that is being made. */
enum { LITERALS = 256, WINDOW = 32768, RING = WINDOW + CELL_TILE, RING_TILES = RING / CELL_TILE };

/* A link is a literal, or a place in the window before the tile, or from here on in the tile. */
enum { INSIDE = LITERALS + WINDOW };

/* A thread has a group of cells, and a warp a stretch. */
enum { CELL_GROUP = CELL_STRETCH / WARP, JUMP_THREADS = CELL_TILE / CELL_GROUP };

union CellGroup {
    uint4 vectors[2];
    uint32_t pairs[CELL_GROUP / 2];
};

template <typename Function>
DEVICE void change_cells(CellGroup &group, Function function)
{
#pragma unroll
    for (uint32_t i = 0; i < CELL_GROUP / 2; i++) {
        const uint32_t low = function(group.pairs[i] & 0xffff, 2 * i);
        group.pairs[i] = low | function(group.pairs[i] >> 16, 2 * i + 1) << 16;
    }
}

/* The last in the stretch that is not 0. Past the end of the data there may be none. */
DEVICE uint32_t cell_before(CellGroup group)
{
    const uint32_t lane = threadIdx.x % WARP;
    uint32_t last = 0;
    change_cells(group, [&](uint32_t cell, uint32_t) { return last = cell ? cell : last; });
    last = __shfl_up_sync(~0U, last, 1);
    last = lane ? last : +LITERAL_CELL;
#pragma unroll
    for (uint32_t distance = 1; distance < WARP; distance *= 2) {
        const uint32_t earlier = __shfl_up_sync(~0U, last, distance);
        last = last ? last : earlier;
    }
    return last;
}

/* Leaves each cell as a place in the ring. */
static __global__ __launch_bounds__(JUMP_THREADS) void jump_in_tiles(const LosslessJob *jobs)
{
    __shared__ CellGroup groups[JUMP_THREADS];
    const LosslessJob &job = jobs[blockIdx.y];
    if (blockIdx.x * CELL_TILE >= job.plain_size || *job.irregular)
        return;
    const uint32_t self = threadIdx.x;
    CellGroup *stored = (CellGroup *)job.plain + (size_t)blockIdx.x * JUMP_THREADS + self;
    CellGroup group = *stored;
    uint32_t current = cell_before(group);
    change_cells(group, [&](uint32_t cell, uint32_t i) {
        current = cell ? cell : current;
        return current >= LITERAL_CELL ? current & 0xff : INSIDE + self * CELL_GROUP + i - current;
    });
    groups[self] = group;
    __syncthreads();

    uint16_t *const tile = (uint16_t *)groups;
    jump_together<JUMP_THREADS, CELL_GROUP>(
        tile, CELL_TILE, [](uint32_t link) { return link >= INSIDE; },
        [&](uint32_t link) { return tile[link - INSIDE]; });

    const uint32_t turn = (blockIdx.x + 1) % RING_TILES * CELL_TILE;
    group = groups[self];
    change_cells(group, [&](uint32_t link, uint32_t) {
        return link < LITERALS ? link : link + turn - (link + turn >= LITERALS + RING ? RING : 0);
    });
    *stored = group;
}

enum { SLIDE_THREADS = CELL_TILE / 8, TILES_AHEAD = RING_TILES };

/* The bytes take the place of cells that have been read. */
static __global__ __launch_bounds__(SLIDE_THREADS) void slide_window(const LosslessJob *jobs)
{
    __shared__ __align__(8) uint8_t ring[LITERALS + RING];
    const LosslessJob &job = jobs[blockIdx.y];
    if (*job.irregular)
        return;
    const uint32_t tiles = (job.plain_size + CELL_TILE - 1) / CELL_TILE;
    const uint4 *cells = (const uint4 *)job.plain + threadIdx.x;
    uint2 *bytes = (uint2 *)job.plain + threadIdx.x;
    if (threadIdx.x < LITERALS)
        ring[threadIdx.x] = (uint8_t)threadIdx.x;
    uint4 ahead[TILES_AHEAD] = {};
#pragma unroll
    for (uint32_t i = 0; i < TILES_AHEAD; i++)
        if (i < tiles)
            ahead[i] = cells[(size_t)i * SLIDE_THREADS];
    __syncthreads();

    const auto look_up = [&](uint32_t low, uint32_t high) {
        return ring[low & 0xffff] | ring[low >> 16] << 8 | ring[high & 0xffff] << 16 |
               (uint32_t)ring[high >> 16] << 24;
    };
    for (uint32_t first = 0; first < tiles; first += TILES_AHEAD)
#pragma unroll
        for (uint32_t i = 0; i < TILES_AHEAD; i++) {
            const size_t tile = first + i;
            if (tile >= tiles)
                return;
            const uint2 own =
                make_uint2(look_up(ahead[i].x, ahead[i].y), look_up(ahead[i].z, ahead[i].w));
            if (tile + TILES_AHEAD < tiles)
                ahead[i] = cells[(tile + TILES_AHEAD) * SLIDE_THREADS];
            ((uint2 *)&ring[LITERALS + i * CELL_TILE])[threadIdx.x] = own;
            __syncthreads();
            bytes[tile * SLIDE_THREADS] = own;
        }
}

cudaError_t launch_resolve_matches(const LosslessLaunch *batch)
{
    TRY_ROWS(jump_in_tiles, batch, JUMP_THREADS,
             [](const LosslessJob &job) { return ceil_div(job.plain_size, CELL_TILE); });
    return launch_rows(slide_window, batch, SLIDE_THREADS, [](const LosslessJob &) { return 1; });
}
