/* CLAHE. The scratch has the counts of every tile, and then their tables. */
#include "kernels/cuda/pixels.cuh"
#include "kernels/cuda/together.cuh"

/* A tile is counted by several blocks if it has many times these rows. */
enum { ROWS_PER_BLOCK = 64, MOST_BLOCKS_PER_TILE = 64 };

DEVICE uint32_t *counts_of(const KernelJob &job, int tile)
{
    return (uint32_t *)job.scratch + (size_t)tile * clahe_table_length(job.tiling);
}

DEVICE uint8_t *tables_of(const KernelLaunch &launch, const KernelJob &job)
{
    return (uint8_t *)counts_of(job, launch.kernel.clahe.tiles * launch.kernel.clahe.tiles);
}

template <int CHANNELS, bool IS_16BIT>
DEVICE void load_pixel(int (&levels)[CHANNELS], const uint8_t *row, int x)
{
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        levels[c] = load_sample(row + (size_t)x * (CHANNELS << IS_16BIT), c, IS_16BIT);
}

template <int CHANNELS>
DEVICE int luma_of(const int (&levels)[CHANNELS], bool bgr)
{
    if constexpr (CHANNELS >= 3)
        return pixel_luma(bgr ? levels[2] : levels[0], levels[1], bgr ? levels[0] : levels[2]);
    else
        return levels[0];
}

DEVICE float level_as_float(int level)
{
    return __int_as_float(FLOAT_OF_LEVEL | level) - 0x1p23F;
}

static __global__ void clear_kernel(const KernelLaunch launch)
{
    const KernelJob job = job_of(launch);
    if (clahe_is_sparse(job.tiling))
        return;
    for (int bin = (int)threadIdx.x; bin < job.tiling.bins; bin += BLOCK_THREADS)
        counts_of(job, (int)blockIdx.x)[bin] = 0;
}

/* A warp counts a row at a time. 65536 bins don't fit in shared memory. */
template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void count_kernel(const KernelLaunch launch,
                                                                     int blocks_per_tile)
{
    enum { WARPS = BLOCK_THREADS / WARP, IN_FLIGHT = 8 };
    static_assert(BLOCK_THREADS == 256, "a thread for each level");
    __shared__ uint32_t near[BLOCK_THREADS];
    const KernelJob job = job_of(launch);
    if (IS_16BIT && clahe_is_sparse(job.tiling))
        return;
    const imgpipe_shape shape = job.from.shape;
    const int tile = (int)blockIdx.x / blocks_per_tile, tiles = launch.kernel.clahe.tiles;
    const int left = tile % tiles * job.tiling.width, right = left + job.tiling.width;
    const int top = tile / tiles * job.tiling.height, bottom = top + job.tiling.height;
    near[threadIdx.x] = 0;
    __syncthreads();
    const auto count = [&](const int(&levels)[CHANNELS]) {
        const int luma = luma_of(levels, format_is_bgr(shape.format));
        atomicAdd(IS_16BIT ? &counts_of(job, tile)[luma] : &near[luma], 1);
    };
    for (int y = top + (int)(blockIdx.x % blocks_per_tile * WARPS + threadIdx.x / WARP); y < bottom;
         y += blocks_per_tile * WARPS) {
        const uint8_t *row = row_of(job.from, border_index(y, shape.height, BORDER_REFLECT));
        int x = left + (int)threadIdx.x % WARP, levels[IN_FLIGHT][CHANNELS];
        for (; x + (IN_FLIGHT - 1) * WARP < imin(right, shape.width); x += IN_FLIGHT * WARP) {
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++)
                load_pixel<CHANNELS, IS_16BIT>(levels[i], row + i * WARP * (CHANNELS << IS_16BIT),
                                               x);
            UNROLL
            for (int i = 0; i < IN_FLIGHT; i++)
                count(levels[i]);
        }
        for (; x < right; x += WARP) {
            load_pixel<CHANNELS, IS_16BIT>(levels[0], row,
                                           border_index(x, shape.width, BORDER_REFLECT));
            count(levels[0]);
        }
    }
    __syncthreads();
    if (near[threadIdx.x])
        atomicAdd(&counts_of(job, tile)[threadIdx.x], near[threadIdx.x]);
}

static __global__ void tables_kernel(const KernelLaunch launch)
{
    const KernelJob job = job_of(launch);
    const Tiling tiling = job.tiling;
    if (clahe_is_sparse(tiling))
        return;
    const uint32_t *counts = counts_of(job, (int)blockIdx.x);
    const uint32_t share = tiling.bins / BLOCK_THREADS, first = threadIdx.x * share;
    uint32_t over = 0, own = 0;
    for (uint32_t bin = first; bin < first + share; bin++)
        over += counts[bin] > tiling.limit ? counts[bin] - tiling.limit : 0;
    const uint32_t excess = sum_together(over).total;
    for (uint32_t bin = first; bin < first + share; bin++)
        own += clahe_bin(tiling, bin, counts[bin], excess);
    uint32_t running = sum_together(own).before;
    for (uint32_t bin = first; bin < first + share; bin++) {
        running += clahe_bin(tiling, bin, counts[bin], excess);
        sample_set(tables_of(launch, job), (size_t)blockIdx.x * tiling.bins + bin,
                   format_is_16bit(launch.format), clahe_level(tiling, running));
    }
}

/* Sorts by rank: a sample's place is the number of kept ones that come before it. */
static __global__ void sparse_tables_kernel(const KernelLaunch launch)
{
    __shared__ uint16_t samples[CLAHE_SPARSE_AREA];
    __shared__ bool is_kept[CLAHE_SPARSE_AREA];
    const KernelJob job = job_of(launch);
    const Tiling tiling = job.tiling;
    if (!clahe_is_sparse(tiling))
        return;
    const imgpipe_shape shape = job.from.shape;
    const int tile = (int)blockIdx.x, tiles = launch.kernel.clahe.tiles;
    const int area = tiling.width * tiling.height;
    for (int i = (int)threadIdx.x; i < area; i += BLOCK_THREADS) {
        const int x = border_index(tile % tiles * tiling.width + i % tiling.width, shape.width,
                                   BORDER_REFLECT);
        const int y = border_index(tile / tiles * tiling.height + i / tiling.width, shape.height,
                                   BORDER_REFLECT);
        const uint8_t *pixel = row_of(job.from, y) + (size_t)x * format_pixel_size(shape.format);
        int levels[3];
        for (int c = 0; c < 3; c++)
            levels[c] = load_sample(pixel, c % format_colours(shape.format), true);
        samples[i] = (uint16_t)luma_of(levels, format_is_bgr(shape.format));
    }
    __syncthreads();
    uint32_t kept = 0;
    for (int i = (int)threadIdx.x; i < area; i += BLOCK_THREADS) {
        uint32_t equal = 0;
        for (int j = 0; j < i; j++)
            equal += samples[j] == samples[i];
        kept += is_kept[i] = equal < tiling.limit;
    }
    __syncthreads();
    uint16_t *table = (uint16_t *)tables_of(launch, job) + tile * clahe_table_length(tiling);
    kept = sum_together(kept).total;
    if (!threadIdx.x)
        table[0] = (uint16_t)kept;
    for (int i = (int)threadIdx.x; i < area; i += BLOCK_THREADS) {
        int rank = 0;
        for (int j = 0; j < area; j++)
            rank += is_kept[j] && samples[j] < samples[i] + (j < i);
        if (is_kept[i])
            table[1 + rank] = samples[i];
    }
}

struct Coordinate {
    int at;
    Between between;
};

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS) void blend_kernel(const KernelLaunch launch,
                                                                     TileSize size)
{
    enum { BINS = IS_16BIT ? 65536 : 256 };
    const KernelJob job = job_of(launch);
    const int tiles = launch.kernel.clahe.tiles;
    const bool bgr = format_is_bgr(launch.format);
    const uint8_t *tables = tables_of(launch, job);
    const float per_width = 1 / (float)job.tiling.width, per_height = 1 / (float)job.tiling.height;
    const auto column_at = [&](int x) { return Coordinate{x, clahe_between(x, per_width, tiles)}; };
    const auto row_at = [&](int y) { return Coordinate{y, clahe_between(y, per_height, tiles)}; };
    make_pixels<CHANNELS, IS_16BIT>(
        launch, job, size, WARP, column_at, row_at,
        [&](int(&levels)[CHANNELS], Coordinate x, Coordinate y) {
            const Between columns = x.between, rows = y.between;
            load_pixel<CHANNELS, IS_16BIT>(levels, row_of(job.from, y.at), x.at);
            const int luma = luma_of(levels, bgr);
            const auto entry = [&](int row, int column) {
                const int tile = row * tiles + column;
                if (IS_16BIT && clahe_is_sparse(job.tiling))
                    return level_as_float(clahe_sparse_level(
                        job.tiling,
                        (const uint16_t *)tables + tile * clahe_table_length(job.tiling), luma));
                return level_as_float(load_sample(tables, tile * BINS + luma, IS_16BIT));
            };
            const auto across = [&](int row) {
                return clahe_mix(entry(row, columns.first), entry(row, columns.second),
                                 columns.share);
            };
            const int level = pixel_round(
                clahe_mix(across(rows.first), across(rows.second), rows.share), BINS - 1);
            if constexpr (CHANNELS >= 3) {
                swap_if(bgr, levels[0], levels[2]);
                pixel_set_luma(&levels[0], &levels[1], &levels[2], luma, level, BINS - 1);
                swap_if(bgr, levels[0], levels[2]);
            } else {
                levels[0] = level;
            }
        });
}

cudaError_t launch_clahe(const KernelLaunch *batch, cudaStream_t stream)
{
    static void (*const counters[2][4])(KernelLaunch, int) = FOR_EACH_FORMAT(count_kernel);
    static KernelFunction *const blenders[2][4] = FOR_EACH_FORMAT(blend_kernel);
    const int tiles = batch->kernel.clahe.tiles * batch->kernel.clahe.tiles;
    const size_t tallest = most_of(batch, [](const KernelJob &job) { return job.tiling.height; });
    const int blocks_per_tile = iclamp((int)(tallest / ROWS_PER_BLOCK), 1, MOST_BLOCKS_PER_TILE);
    TRY_LAUNCH(clear_kernel, dim3(tiles, batch->count), BLOCK_THREADS, 0, stream, *batch);
    TRY_LAUNCH(kernel_for(counters, batch->format), dim3(tiles * blocks_per_tile, batch->count),
               BLOCK_THREADS, 0, stream, *batch, blocks_per_tile);
    TRY_LAUNCH(tables_kernel, dim3(tiles, batch->count), BLOCK_THREADS, 0, stream, *batch);
    if (most_of(batch, [](const KernelJob &job) { return clahe_is_sparse(job.tiling); }))
        TRY_LAUNCH(sparse_tables_kernel, dim3(tiles, batch->count), BLOCK_THREADS, 0, stream,
                   *batch);
    return launch_tiles(kernel_for(blenders, batch->format), batch, pixel_tiles(batch->format),
                        stream);
}
