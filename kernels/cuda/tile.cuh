/*
 * Small windows on 8-bit samples. A block loads a tile with its margin into shared memory, as a
 * plane for each channel. A warp then takes a row, and each lane a group of its pixels.
 */
#ifndef KERNELS_CUDA_TILE_CUH
#define KERNELS_CUDA_TILE_CUH

#include "kernels/cuda/groups.cuh"

/* A plane has one more group on either side. */
enum {
    TILE_WIDTH = WARP * GROUP_PIXELS,
    TILE_GROUPS = WARP + 2,
    TILE_PITCH = TILE_GROUPS * GROUP_PIXELS
};

typedef uint32_t GroupWords[GROUP_PIXELS / 4];

/* A group and the four samples on either side. Places count from the group's first. */
struct Vicinity {
    uint32_t words[6];

    MEMBER int level(int at) const
    {
        return byte_of(words, at + 4).value();
    }

    /* The samples `at` and two after it, as the high bytes of the halves. The rest is junk. */
    MEMBER uint32_t rough_pair(int at) const
    {
        const int byte = at + 3;
        return byte < 0 ? words[0] << 8
               : byte % 4 == 0
                   ? words[byte / 4]
                   : __funnelshift_r(words[byte / 4], words[byte / 4 + 1], byte % 4 * 8);
    }
};

/* Four samples, from the rough pairs at the first and at the second. */
DEVICE uint32_t join_pairs(uint32_t even, uint32_t odd)
{
    return __byte_perm(even, odd, 0x7351);
}

/* A group's surroundings in one plane. */
struct Around {
    const uint8_t *group;
    int x, y;

    MEMBER Vicinity span(int dy) const
    {
        const uint32_t *words = (const uint32_t *)(group + dy * TILE_PITCH);
        const uint4 own = *(const uint4 *)words;
        return {{words[-1], own.x, own.y, own.z, own.w, words[4]}};
    }
};

struct Tile {
    int left, top, rows; /* `top` and `rows` include the margin */

    MEMBER uint8_t *row(int plane, int index) const
    {
        return (uint8_t *)dynamic_shared + (plane * rows + index) * TILE_PITCH + GROUP_PIXELS;
    }
};

/* What rides on a tile's loads and stores, in shared memory. */
struct Riders {
    uint8_t before[256], after[256];
    uint32_t counts[256];
};

template <int N>
DEVICE void look_up_near(uint32_t (&words)[N], const uint8_t (&table)[256])
{
    fill_bytes(words, [&](int i) { return table[byte_of(words, i).value()]; });
}

/* A pixel lies in two half words. With doubled weights, its gray is the sum's third byte. */
DEVICE Byte gray_at(const uint32_t *words, int p, const int32_t (&weights)[3])
{
    uint32_t sum = 1 << GRAY_SHIFT;
    UNROLL
    for (int half = 3 * p / 2; half < 3 * p / 2 + 2; half++) {
        const int c = 2 * half - 3 * p;
        const uint32_t two =
            (c < 0 ? 0 : 2 * weights[c]) | (c > 1 ? 0 : (uint32_t)weights[c + 1] << 17);
        sum = add_products<uint16_t>(sum, two, words[half / 2], half % 2);
    }
    return {sum, 2};
}

/* Calls keep(words, plane) for each plane that the kernel sees. */
template <int CHANNELS, typename Keep>
DEVICE void split_planes(const KernelLaunch &launch, VectorRun<CHANNELS> &run, Keep keep)
{
    GroupWords words;
    align_run(run);
    if constexpr (CHANNELS == 1) {
        copy_words(words, run.words);
        keep(words, 0);
    } else if (launch.format != launch.loaded) {
        fill_bytes(words, [&](int p) { return gray_at(run.words, p, launch.gray); });
        keep(words, 0);
    } else {
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            fill_bytes(words, [&](int p) { return byte_of(run.words, p * CHANNELS + c); });
            keep(words, c);
        }
    }
}

/* Calls keep(words, plane, row, group) for the tile's groups that begin within the image. */
template <int CHANNELS, typename Keep>
DEVICE void load_tile(const KernelLaunch &launch, const imgpipe_view &from, Tile tile,
                      Border border, Keep keep)
{
    /* Some threads idle, so that each keeps to one column of groups. */
    enum { ROW_STEP = BLOCK_THREADS / TILE_GROUPS, IN_FLIGHT = CHANNELS == 1 ? 5 : 2 };
    const int group = (int)threadIdx.x % TILE_GROUPS - 1, x = tile.left + group * GROUP_PIXELS;
    if (threadIdx.x >= ROW_STEP * TILE_GROUPS || x < 0 || x >= from.shape.width)
        return;
    const auto keep_row = [&](VectorRun<CHANNELS> &run, int row) {
        split_planes(launch, run,
                     [&](GroupWords &words, int plane) { keep(words, plane, row, group); });
    };
    VectorRun<CHANNELS> runs[IN_FLIGHT];
    int row = (int)threadIdx.x / TILE_GROUPS;
    /* With a long enough row before and after it, a tile needs no bounds. */
    if (tile.top < 1 || tile.top + tile.rows >= from.shape.height ||
        from.shape.width < 2 * GROUP_PIXELS) {
#pragma unroll 1
        for (; row < tile.rows; row += ROW_STEP) {
            load_group(runs[0], from, x, border_index(tile.top + row, from.shape.height, border));
            keep_row(runs[0], row);
        }
        return;
    }
    const ptrdiff_t step = ROW_STEP * from.stride;
    const uint8_t *pixels = row_of(from, tile.top + row) + (size_t)x * CHANNELS;
#pragma unroll 1
    for (; row < tile.rows; row += IN_FLIGHT * ROW_STEP, pixels += IN_FLIGHT * step) {
        UNROLL
        for (int i = 0; i < 2 * IN_FLIGHT; i++) {
            if (row + i * ROW_STEP < tile.rows && i < IN_FLIGHT)
                load_run<true>(runs[i], (uintptr_t)(pixels + i * step), {});
            else if (row + i * ROW_STEP < tile.rows)
                prefetch(pixels + i * step);
        }
        UNROLL
        for (int i = 0; i < IN_FLIGHT; i++)
            if (row + i * ROW_STEP < tile.rows)
                keep_row(runs[i], row + i * ROW_STEP);
    }
}

/* Makes the four columns beyond each side of the image from those within it. */
DEVICE void add_borders(Tile tile, int planes, int width, Border border)
{
    const int side = (int)threadIdx.x % 8, x = side < 4 ? side - 4 : width + side - 4;
    if (x < tile.left - 4 || x - tile.left >= TILE_WIDTH + 4)
        return;
    const int from = border_index(x, width, border);
    for (int row = (int)threadIdx.x / 8; row < planes * tile.rows; row += BLOCK_THREADS / 8)
        tile.row(0, row)[x - tile.left] = tile.row(0, row)[from - tile.left];
}

/* Stores the first `size` bytes of the lanes' words. Each passes on what another's vector needs. */
template <int N>
DEVICE void store_across_warp(uintptr_t address, int size, const uint32_t (&words)[4 * N])
{
    const int lane = (int)threadIdx.x % WARP, skew = (int)(address % 16);
    const int start = lane * 16 * N - skew;
    if (!skew)
        return store_run<N>(address + start, words, 0, size - start);
    VectorRun<N> run;
    run.skew = 16 - skew;
    UNROLL
    for (int i = 0; i < 4 * N + 4; i++)
        run.words[i] = i < 4 ? __shfl_up_sync(~0U, words[4 * N - 4 + i], 1) : words[i - 4];
    align_run(run);
    store_run<N>(address + start, run.words, -start, size - start);
    const int last = (WARP * N - 1) * 16;
    if (lane == WARP - 1)
        store_part(address + last, vector_of(words + 4 * N - 4), 16 - skew, size - last);
}

DEVICE void count_group(uint32_t (&counts)[256], const GroupWords &words, int pixels)
{
    if (pixels >= GROUP_PIXELS) {
        EACH_PIXEL (p)
            atomicAdd(&counts[byte_of(words, p).value()], 1);
    } else {
        EACH_PIXEL (p)
            if (p < pixels)
                atomicAdd(&counts[byte_of(words, p).value()], 1);
    }
}

template <int PLANES>
DEVICE void store_planes(const KernelLaunch &launch, const imgpipe_view &to, int left, int y,
                         const GroupWords (&planes)[3], Riders &riders, bool has_curve)
{
    uint32_t words[4 * PLANES];
    if (PLANES == 1)
        copy_words(words, planes[2]);
    else
        fill_bytes(words, [&](int i) { return byte_of(planes[i % 3], i / 3); });
    if (has_curve)
        look_up_near(words, riders.after);
    if constexpr (PLANES == 1)
        if (launch.counts)
            count_group(riders.counts, words,
                        to.shape.width - left - (int)threadIdx.x % WARP * GROUP_PIXELS);
    store_across_warp<PLANES>((uintptr_t)row_of(to, y) + (size_t)left * PLANES,
                              imin(to.shape.width - left, TILE_WIDTH) * PLANES, words);
}

/*
 * An Op has a REACH to either side of at most 4, and op(words, around) makes a group. It is called
 * for ROWS rows in a stretch, so that the compiler can do once what they have in common.
 */
template <typename Op, typename Call>
DEVICE void run_tile(const KernelLaunch &launch, const KernelJob &job, TileSize size, Border border,
                     const uint8_t *after, Call op)
{
    const int planes = format_channels(launch.format), width = job.from.shape.width;
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const Tile tile = {corner.left, corner.top - Op::REACH, size.height + 2 * Op::REACH};
    static_assert(BLOCK_THREADS == 256, "a thread for each level");
    __shared__ Riders riders;
    riders.counts[threadIdx.x] = 0;
    if (after)
        riders.after[threadIdx.x] = __ldg(after + threadIdx.x);
    if (launch.before.first) {
        riders.before[threadIdx.x] = __ldg(table_of(launch.before) + threadIdx.x);
        __syncthreads();
    }
    const auto keep = [&](GroupWords &words, int plane, int row, int group) {
        if (launch.before.first)
            look_up_near(words, riders.before);
        ((uint4 *)tile.row(plane, row))[group] = vector_of(words);
    };
    if (format_channels(launch.loaded) == 1)
        load_tile<1>(launch, job.from, tile, border, keep);
    else
        load_tile<3>(launch, job.from, tile, border, keep);
    __syncthreads();
    if (corner.left == 0 || width - corner.left < TILE_WIDTH + 4) {
        add_borders(tile, planes, width, border);
        __syncthreads();
    }
    const int x = (int)threadIdx.x % WARP * GROUP_PIXELS;
    const int rows = imin(size.height, job.to.shape.height - corner.top);
#pragma unroll 1
    for (int row = (int)threadIdx.x / WARP * Op::ROWS; row < rows;
         row += BLOCK_THREADS / WARP * Op::ROWS) {
        /* Registers can't be indexed, so each plane's results push the earlier ones along. */
        GroupWords results[Op::ROWS][3] = {};
#pragma unroll 1
        for (int plane = 0; plane < planes; plane++) {
            UNROLL
            for (int r = 0; r < Op::ROWS; r++) {
                copy_words(results[r][0], results[r][1]);
                copy_words(results[r][1], results[r][2]);
                op(results[r][2], Around{tile.row(plane, row + Op::REACH) + x + r * TILE_PITCH,
                                         corner.left + x, corner.top + row + r});
            }
        }
        UNROLL
        for (int r = 0; r < Op::ROWS; r++) {
            if (row + r < rows && planes == 1)
                store_planes<1>(launch, job.to, corner.left, corner.top + row + r, results[r],
                                riders, after);
            else if (row + r < rows)
                store_planes<3>(launch, job.to, corner.left, corner.top + row + r, results[r],
                                riders, after);
        }
    }
    if (launch.counts) {
        __syncthreads();
        const size_t copy = (size_t)blockIdx.y * launch.copies + blockIdx.x % launch.copies;
        if (riders.counts[threadIdx.x])
            atomicAdd(&launch.counts[copy * 256 + threadIdx.x],
                      (BinCount)riders.counts[threadIdx.x]);
    }
}

template <typename Function, typename... More>
static cudaError_t launch_on_tiles(Function kernel, int reach, const KernelLaunch *batch,
                                   cudaStream_t stream, More... more)
{
    const int planes = format_channels(batch->format);
    const TileSize size = {TILE_WIDTH, planes == 3 ? 16 : batch->loaded != batch->format ? 32 : 64};
    return launch_tiles(kernel, batch, size, stream,
                        (size_t)planes * (size.height + 2 * reach) * TILE_PITCH, BLOCK_THREADS,
                        more...);
}

/* Sobel's two sums at a place in the middle span. */
DEVICE Across gradient_at(const Vicinity &above, const Vicinity &own, const Vicinity &below, int at)
{
    const auto smooth = [&](int x) { return above.level(x) + 2 * own.level(x) + below.level(x); };
    const auto rise = [&](int x) { return below.level(x) - above.level(x); };
    return {smooth(at + 1) - smooth(at - 1), rise(at - 1) + 2 * rise(at) + rise(at + 1)};
}

#endif
