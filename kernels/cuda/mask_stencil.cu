/*
 * Small minima and maxima of a mask, and openings and closings in one pass. The tile is held as
 * bits, where a minimum is an AND of shifted words. A maximum is the minimum of the negative.
 */
#include "kernels/bits.h"
#include "kernels/cuda/tile.cuh"

/* A row of bits has the tile's groups, and a spare word on either side. */
enum { ROW_WORDS = TILE_GROUPS / 2, BIT_PITCH = ROW_WORDS + 2 };

/* The tile's rows in one of the two buffers. */
struct MaskRows {
    uint32_t *words;

    MEMBER uint16_t &group(int row, int index) const
    {
        return ((uint16_t *)(words + row * BIT_PITCH))[index + 1];
    }
};

/* The bits of the word from `x` on that lie outside the image. */
DEVICE uint32_t outside(int x, int width)
{
    const auto below = [](int count) { return count >= 32 ? ~0U : (1U << imax(count, 0)) - 1; };
    return below(-x) | ~below(width - x);
}

/*
 * Sets `to` to the negative of the minimum. What is outside the image has no say. SIZE is that of a
 * square window, or 0 for any window.
 */
template <int SIZE>
DEVICE void take_minimum(MaskRows to, MaskRows from, const Stencil &stencil, Tile tile,
                         imgpipe_shape shape)
{
    enum { ROW_STEP = BLOCK_THREADS / ROW_WORDS };
    const int word = (int)threadIdx.x % ROW_WORDS, x = tile.left - GROUP_PIXELS + 32 * word;
    const uint32_t ignored[3] = {outside(x - 32, shape.width), outside(x, shape.width),
                                 outside(x + 32, shape.width)};
    const int first = imax(-tile.top, 0), last = imin(tile.rows, shape.height - tile.top) - 1;
    const int size = SIZE ? SIZE : stencil.size;
    if (threadIdx.x >= ROW_STEP * ROW_WORDS)
        return;
#pragma unroll 1
    for (int row = first + (int)threadIdx.x / ROW_WORDS; row <= last; row += ROW_STEP) {
        uint32_t least = ~0U, left = ~0U, own = ~0U, right = ~0U;
#pragma unroll(SIZE ? SIZE : 1)
        for (int i = 0; i < size; i++) {
            const uint32_t *near =
                from.words + iclamp(row + i - size / 2, first, last) * BIT_PITCH + word;
            left &= near[-1], own &= near[0], right &= near[1];
            /* Rows of one reach are shifted together. */
            const int reach = SIZE ? SIZE / 2 : stencil.reaches[i];
            if (i + 1 < size && (SIZE || stencil.reaches[i + 1] == reach))
                continue;
            left |= ignored[0], own |= ignored[1], right |= ignored[2];
            least &= own;
#pragma unroll 1
            for (int dx = 1; dx <= reach; dx++)
                least &= __funnelshift_r(left, own, 32 - dx) &
                         __funnelshift_r(own, right, dx <= (size - 1) / 2 ? dx : 0);
            left = own = right = ~0U;
        }
        to.words[row * BIT_PITCH + word] = ~least;
    }
}

/* Stores the level `clear` for each clear bit, and `set` for the others. */
DEVICE void store_bits(const imgpipe_view &to, int left, int y, uint32_t bits, int clear, int set)
{
    GroupWords words;
    UNROLL
    for (int i = 0; i < 4; i++) {
        const uint32_t ones = spread_four_bits(bits >> 4 * i);
        words[i] = clear * 0x01010101U + ones * (set - clear);
    }
    store_across_warp<1>((uintptr_t)row_of(to, y) + left, imin(to.shape.width - left, TILE_WIDTH),
                         words);
}

HOST_DEVICE int margin_of(const Stencil &stencil)
{
    return stencil.size / 2 * (1 + stencil.and_back);
}

template <int CHANNELS>
static __global__ __launch_bounds__(BLOCK_THREADS, 4) void mask_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    const KernelJob job = job_of(launch);
    const Stencil &stencil = launch.kernel.stencil;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const int margin = margin_of(stencil);
    const Tile tile = {corner.left, corner.top - margin, size.height + 2 * margin};
    const MaskRows even = {(uint32_t *)dynamic_shared + 1},
                   odd = {even.words + tile.rows * BIT_PITCH};
    const bool is_max = stencil.kind == STENCIL_MAX;

    __shared__ uint8_t bit_of[256];
    const int level =
        launch.before.first ? __ldg(table_of(launch.before) + threadIdx.x) : (int)threadIdx.x;
    bit_of[threadIdx.x] = (level != 0) != is_max;
    __syncthreads();
    load_tile<CHANNELS>(launch, job.from, tile, BORDER_REPLICATE,
                        [&](const GroupWords &words, int, int row, int group) {
                            uint32_t bits = 0;
                            EACH_PIXEL (p)
                                bits += (uint32_t)bit_of[byte_of(words, p).value()] << p;
                            even.group(row, group) = (uint16_t)bits;
                        });
    __syncthreads();
#pragma unroll 1
    for (int pass = 0; pass <= stencil.and_back; pass++) {
        const MaskRows to = pass ? even : odd, from = pass ? odd : even;
        if (stencil.is_rectangle && stencil.size == 3)
            take_minimum<3>(to, from, stencil, tile, job.from.shape);
        else
            take_minimum<0>(to, from, stencil, tile, job.from.shape);
        __syncthreads();
    }
    const MaskRows result = stencil.and_back ? even : odd;
    const int set = is_max != stencil.and_back ? 255 : 0;
    const int levels[2] = {level_after(launch, 255 - set), level_after(launch, set)};
    const int rows = imin(size.height, job.to.shape.height - corner.top);
#pragma unroll 1
    for (int row = (int)threadIdx.x / WARP; row < rows; row += BLOCK_THREADS / WARP)
        store_bits(job.to, corner.left, corner.top + row,
                   result.group(margin + row, (int)threadIdx.x % WARP), levels[0], levels[1]);
}

cudaError_t launch_mask_stencil(const KernelLaunch *batch, cudaStream_t stream)
{
    const TileSize size = {TILE_WIDTH, 80};
    const size_t rows = size.height + 2 * margin_of(batch->kernel.stencil);
    return launch_tiles(batch->loaded == batch->format ? mask_kernel<1> : mask_kernel<3>, batch,
                        size, stream, 2 * rows * BIT_PITCH * sizeof(uint32_t));
}
