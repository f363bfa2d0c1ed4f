/* The map kernel: every point op, fused, with the histogram of the result where one is wanted. */
#include "kernels/cuda/steps.cuh"

enum { THREADS = 256 };

/* A block counts 8-bit levels in one column for each lane, so that no two lanes share a bank. */
enum { HISTOGRAM_WORDS = 256 * WARP };

/* Narrow pixels need several groups in flight for each thread, or memory would idle. */
HOST_DEVICE constexpr int groups_in_flight(int pixel_size)
{
    return pixel_size == 1 ? 4 : pixel_size == 2 ? 2 : 1;
}

/* Where a group lies, and which of its pixels are within the row. */
struct Place {
    uintptr_t from, to;
    int first, end;
};

template <bool INNER>
DEVICE Place locate(const MapJob &job, uint32_t group, int from_size, int to_size)
{
    const uint32_t row = INNER ? 0 : group / job.row_groups;
    const uintptr_t from = (uintptr_t)job.from + row * job.from_stride;
    const uintptr_t to = (uintptr_t)job.to + row * job.to_stride;
    const int64_t x =
        (int64_t)(group - row * job.row_groups) * GROUP_PIXELS - pixels_to_alignment(to, to_size);
    if (INNER)
        return {from + x * from_size, to + x * to_size, 0, GROUP_PIXELS};
    const int64_t left = row < job.rows ? job.width - x : 0;
    return {from + x * from_size, to + x * to_size, x < 0 ? (int)-x : 0,
            left >= GROUP_PIXELS ? GROUP_PIXELS : (int)left};
}

DEVICE VectorSource source_of(const MapJob &job, int pixel_size)
{
    return {extent_of(job.from, job.from_stride, job.rows, job.width * pixel_size), job.texture};
}

DEVICE const void *table_of(const MapLaunch &launch, const Step &step)
{
    return step.curve.table ? step.curve.table
                            : launch.tables + blockIdx.y * step_table_size(&step);
}

DEVICE void count_level(uint8_t *column, int level, uint32_t amount)
{
    atomicAdd((uint32_t *)(column + level * (WARP * 4)), amount);
}

template <int CHANNELS, bool IS_16BIT>
DEVICE void count_group(Group<CHANNELS, IS_16BIT> &group, const MapLaunch &launch, Place place)
{
    const imgpipe_format format = launch.map.out;
    imgpipe_format counted = format;
    if (CHANNELS >= 3 && launch.measure == MEASURE_LUMA) {
        group.swap_if_bgr(format);
        EACH_PIXEL (p)
            group.samples[0][p] = group.luma(p);
        counted = IMGPIPE_GRAY8;
    }
    uint8_t *column = (uint8_t *)dynamic_shared + threadIdx.x % WARP * 4;
    group.each_colour(counted, [&](int c) {
        const int *levels = group.samples[c];
        if (IS_16BIT && format_is_16bit(format)) { /* 65536 bins don't fit in shared memory */
            BinCount *counts = launch.counts + (size_t)blockIdx.y * 65536;
            EACH_PIXEL (p)
                if (p >= place.first && p < place.end)
                    atomicAdd(&counts[levels[p]], 1);
        } else if (place.end - place.first == GROUP_PIXELS) {
            EACH_PIXEL (p)
                count_level(column, levels[p], 1);
        } else {
            EACH_PIXEL (p)
                count_level(column, levels[p], p >= place.first && p < place.end);
        }
    });
}

/* A thread sums the columns of one level, each lane starting in its own bank. */
DEVICE void flush_histogram(BinCount *counts)
{
    const uint32_t *row = (const uint32_t *)dynamic_shared + threadIdx.x * WARP;
    BinCount sum = 0;
    for (unsigned i = 0; i < WARP; i++)
        sum += row[(threadIdx.x + i) % WARP];
    if (sum)
        atomicAdd(&counts[threadIdx.x], sum);
}

HOST_DEVICE bool has_histogram(const MapLaunch &launch)
{
    return launch.measure && !format_is_16bit(launch.map.out);
}

/* Keeps memory busy while the block computes, and unlike a load takes no registers. */
DEVICE void prefetch_tile(const MapJob &job, uint32_t tile, unsigned size)
{
    if (threadIdx.x * CACHE_LINE < size)
        prefetch(job.from + (size_t)tile * size + threadIdx.x * CACHE_LINE);
}

/* An INNER tile lies well within a job's only row, so it needs no division and no bounds. */
template <int CHANNELS, bool IS_16BIT, bool MIXES, bool INNER>
DEVICE void map_tile(const MapLaunch &launch, const MapJob &job, const NearTables &tables,
                     uint32_t tile)
{
    typedef Group<CHANNELS, IS_16BIT> Pixels;
    constexpr int SIZE = Pixels::PIXEL_SIZE, IN_FLIGHT = groups_in_flight(SIZE);
    const Map &map = launch.map;
    const int to_size = format_pixel_size(map.out);
    Place places[IN_FLIGHT];
    VectorRun<SIZE> runs[IN_FLIGHT];
#pragma unroll
    for (int g = 0; g < IN_FLIGHT; g++) {
        const uint32_t group = (tile * IN_FLIGHT + g) * THREADS + threadIdx.x;
        places[g] = locate<INNER>(job, group, SIZE, to_size);
        if (places[g].first < places[g].end)
            load_run<INNER>(runs[g], places[g].from, source_of(job, SIZE));
    }
#pragma unroll
    for (int g = 0; g < IN_FLIGHT; g++) {
        if (places[g].first >= places[g].end)
            continue;
        Pixels pixels;
        align_run(runs[g]);
        pixels.unpack(runs[g]);
#pragma unroll 1
        for (int i = 0; i < map.count; i++)
            pixels.template apply<MIXES>(map.steps[i], (const uint8_t *)tables[i],
                                         table_of(launch, map.steps[i]));
        if (launch.store)
            pixels.store(places[g].to, map.out, places[g].first, places[g].end);
        if (launch.measure)
            count_group(pixels, launch, places[g]);
    }
}

/*
 * The bounds give the common formats as many blocks as fit without spilling much. A matrix takes
 * many registers, so 8-bit colour has an instance without it.
 */
template <int CHANNELS, bool IS_16BIT, bool MIXES = IS_16BIT || CHANNELS == 4>
static __global__ __launch_bounds__(THREADS, IS_16BIT ? 1
                                             : MIXES  ? 2
                                                      : 3) void map_kernel(const MapLaunch launch,
                                                                          unsigned least_share)
{
    constexpr int SIZE = Group<CHANNELS, IS_16BIT>::PIXEL_SIZE, IN_FLIGHT = groups_in_flight(SIZE);
    static_assert(THREADS == 256, "a thread for each level");
    __shared__ NearTables tables;

    const Map &map = launch.map;
    const MapJob job = launch.count == 1 ? launch.only_job : launch.jobs[blockIdx.y];
    const uint32_t tiles =
        (uint32_t)ceil_div((size_t)job.rows * job.row_groups, THREADS * IN_FLIGHT);
    const uint32_t share = (uint32_t)imax(least_share, (tiles + gridDim.x - 1) / gridDim.x);
    const uint32_t first = blockIdx.x * share, end = imin(first + share, tiles);
    if (first >= tiles)
        return;
    const auto is_inner = [&](uint32_t tile) {
        return job.rows == 1 && tile > 0 && tile + 2 < tiles;
    };
    if (is_inner(first))
        prefetch_tile(job, first, THREADS * IN_FLIGHT * GROUP_PIXELS * SIZE);
#pragma unroll 1
    for (int i = 0; i < map.count; i++)
        if (threadIdx.x < NEAR_WORDS && step_has_near_table(&map.steps[i]))
            tables[i][threadIdx.x] =
                map.steps[i].curve.table
                    ? launch.near_tables[i][threadIdx.x]
                    : ((const uint32_t *)table_of(launch, map.steps[i]))[threadIdx.x];
    if (has_histogram(launch))
        for (unsigned i = threadIdx.x; i < HISTOGRAM_WORDS / 4; i += THREADS)
            dynamic_shared[i] = make_uint4(0, 0, 0, 0);
    __syncthreads();

    for (uint32_t tile = first; tile < end; tile++) {
        if (tile + 1 < end && is_inner(tile + 1))
            prefetch_tile(job, tile + 1, THREADS * IN_FLIGHT * GROUP_PIXELS * SIZE);
        if (!IS_16BIT && is_inner(tile))
            map_tile<CHANNELS, IS_16BIT, MIXES, true>(launch, job, tables, tile);
        else
            map_tile<CHANNELS, IS_16BIT, MIXES, false>(launch, job, tables, tile);
    }

    if (has_histogram(launch)) {
        __syncthreads();
        flush_histogram(launch.counts + (size_t)blockIdx.y * 256);
    }
}

/* Enough tiles to pay for a block's tables and histogram. With more, memory is read too far apart.
 */
static size_t tiles_per_block(const MapLaunch *launch, size_t tiles)
{
    const size_t enough_blocks = (size_t)launch->processors * (has_histogram(*launch) ? 6 : 16);
    const size_t most = format_pixel_size(launch->map.in) == 3 ? 5 : 3; /* those tiles are small */
    return size_min(ceil_div(tiles, enough_blocks), has_histogram(*launch) ? 256 : most);
}

cudaError_t launch_map(const MapLaunch *batch, cudaStream_t stream)
{
    static void (*const kernels[2][4])(MapLaunch, unsigned) = FOR_EACH_FORMAT(map_kernel);
    const imgpipe_format format = batch->map.in;
    const size_t tile = (size_t)THREADS * groups_in_flight(format_pixel_size(format));
    const size_t tiles = ceil_div(batch->total_groups, tile), share = tiles_per_block(batch, tiles);
    /* One huge image must not give each of a thousand small ones a row of idle blocks. */
    const size_t blocks = size_min(ceil_div(batch->most_groups, tile * share),
                                   size_max(4 * tiles / share / batch->count, 256));
    const bool mixes =
        map_has_step(&batch->map, STEP_MIX_FIXED) || map_has_step(&batch->map, STEP_MIX_FLOAT);
    return launch(mixes && format_pixel_size(format) == 3 ? map_kernel<3, false, true>
                                                          : kernel_for(kernels, format),
                  dim3((unsigned)blocks, batch->count), THREADS,
                  has_histogram(*batch) ? HISTOGRAM_WORDS * sizeof(uint32_t) : 0, stream, *batch,
                  (unsigned)share);
}
