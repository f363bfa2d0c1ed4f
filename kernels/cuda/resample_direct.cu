/* Nearest and cubic by tables of weights. A thread reads each result's few sources itself. */
#include "kernels/cuda/pixels.cuh"
#include "kernels/cuda/resample.cuh"

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS, 4) void pick_kernel(const KernelLaunch launch,
                                                                       TileSize size)
{
    const KernelJob job = job_of(launch);
    const ResampleJob &tables = job.resample;
    make_pixels<CHANNELS, IS_16BIT>(
        launch, job, size, WARP,
        [&](int x) { return Mixture(tables.columns, tables.resampling.x, x).support; },
        [&](int y) { return Mixture(tables.rows, tables.resampling.y, y).support; },
        [&](int(&levels)[CHANNELS], Support column, Support row) {
            const uint8_t *pixel = row_of(job.from, row.first) +
                                   (size_t)(unsigned)column.first * (CHANNELS << IS_16BIT);
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                levels[c] = column.count && row.count ? load_sample(pixel, c, IS_16BIT)
                                                      : launch.kernel.resample.fill.samples[c];
        });
}

/* Its four pixels lie within the row: a tap beyond the edge adds its weight to the edge's. */
struct CubicColumn {
    int first;                      /* -1 where the fill lies */
    uint32_t pairs[CUBIC_TAPS / 2]; /* of weights */
    unsigned vector_channels;       /* a bit for each that cubic_is_vector */
};

template <int CHANNELS>
DEVICE CubicColumn cubic_column(const KernelJob &job, int x)
{
    const PlacedAxis &placed = job.resample.resampling.x;
    const Mixture mixture(job.resample.columns, placed, x);
    if (!mixture.support.count)
        return {-1, {}, 0};
    const int width = job.from.shape.width;
    CubicColumn column = {iclamp(mixture.support.first, 0, width - CUBIC_TAPS), {}, 0};
    uint32_t weights[CUBIC_TAPS] = {};
    UNROLL
    for (int k = 0; k < CUBIC_TAPS; k++) {
        const int weight = mixture.weight<int>(k);
        const int place = iclamp(mixture.support.first + k, 0, width - 1) - column.first;
        UNROLL
        for (int i = 0; i < CUBIC_TAPS; i++)
            weights[i] += place == i ? weight : 0;
    }
    column.pairs[0] = (weights[0] & UINT16_MAX) | weights[1] << 16;
    column.pairs[1] = (weights[2] & UINT16_MAX) | weights[3] << 16;
    UNROLL
    for (int c = 0; c < CHANNELS; c++)
        column.vector_channels |=
            (unsigned)cubic_is_vector(&placed.axis, job.from.shape.format,
                                      placed.axis.start + placed_index(&placed, x), c)
            << c;
    return column;
}

struct CubicRow {
    const uint8_t *sources[CUBIC_TAPS];
    Weight weights[CUBIC_TAPS];
    bool is_fill, is_inner;
};

DEVICE CubicRow cubic_row(const KernelJob &job, int y)
{
    const Mixture mixture(job.resample.rows, job.resample.resampling.y, y);
    const int first = mixture.support.first, height = job.from.shape.height;
    CubicRow row;
    row.is_fill = !mixture.support.count;
    row.is_inner = first > 0 && first + CUBIC_TAPS < height;
    UNROLL
    for (int k = 0; k < CUBIC_TAPS; k++) {
        row.sources[k] = row_of(job.from, iclamp(first + k, 0, height - 1));
        row.weights[k].fixed = row.is_fill ? 0 : mixture.weight<int>(k);
    }
    return row;
}

/* One channel's sum over four pixels. */
template <int CHANNELS>
DEVICE int cubic_across(const uint32_t (&words)[CHANNELS], int channel, const CubicColumn &column)
{
    uint32_t sum = 0;
    UNROLL
    for (int i = 0; i < CUBIC_TAPS / 2; i++) {
        const Byte left = byte_of(words, 2 * i * CHANNELS + channel),
                   right = byte_of(words, (2 * i + 1) * CHANNELS + channel);
        const uint32_t both =
            __byte_perm(left.word, right.word, left.index | (4 + right.index) << 4);
        sum = add_products<int16_t>(sum, column.pairs[i], both, false);
    }
    return (int)sum;
}

template <int CHANNELS>
static __global__ __launch_bounds__(BLOCK_THREADS, 3) void cubic_kernel(const KernelLaunch launch,
                                                                        TileSize size)
{
    const KernelJob job = job_of(launch);
    make_pixels<CHANNELS, false>(
        launch, job, size, WARP, [&](int x) { return cubic_column<CHANNELS>(job, x); },
        [&](int y) { return cubic_row(job, y); },
        [&](int(&levels)[CHANNELS], const CubicColumn &column, const CubicRow &row) {
            uint32_t words[CUBIC_TAPS][CHANNELS];
            const auto load = [&](bool is_inner) {
                const size_t offset = (size_t)(unsigned)imax(column.first, 0) * CHANNELS;
                UNROLL
                for (int k = 0; k < CUBIC_TAPS; k++)
                    load_bytes(words[k], (uintptr_t)row.sources[k] + offset, CUBIC_TAPS * CHANNELS,
                               is_inner);
            };
            /* With one branch for them all, the rows' loads overlap. */
            if (row.is_inner)
                load(true);
            else
                load(false);
            UNROLL
            for (int c = 0; c < CHANNELS; c++) {
                RowSum sums[CUBIC_TAPS];
                UNROLL
                for (int k = 0; k < CUBIC_TAPS; k++)
                    sums[k].fixed = cubic_across(words[k], c, column);
                const int as_vector = opencv_level(sums, row.weights, CUBIC_TAPS, false, true),
                          as_scalar = opencv_level(sums, row.weights, CUBIC_TAPS, false, false);
                const int level = column.vector_channels >> c & 1 ? as_vector : as_scalar;
                levels[c] = row.is_fill || column.first < 0 ? launch.kernel.resample.fill.samples[c]
                                                            : level;
            }
        });
}

bool suits_direct_resample(const KernelLaunch *batch)
{
    const Resample &resample = batch->kernel.resample;
    const auto is_narrow = [](const KernelJob &job) { return job.from.shape.width < CUBIC_TAPS; };
    return !resample.to_tensor && (filter_picks(resample.filter) ||
                                   (resample.filter == FILTER_CUBIC &&
                                    !format_is_16bit(batch->format) && !most_of(batch, is_narrow)));
}

cudaError_t launch_direct_resample(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const pickers[2][4] = FOR_EACH_FORMAT(pick_kernel);
    static KernelFunction *const cubics[] = {cubic_kernel<1>, cubic_kernel<2>, cubic_kernel<3>,
                                             cubic_kernel<4>};
    KernelFunction *const kernel = batch->kernel.resample.filter == FILTER_CUBIC
                                       ? cubics[format_channels(batch->format) - 1]
                                       : kernel_for(pickers, batch->format);
    return launch_tiles(kernel, batch, pixel_tiles(batch->format), stream);
}
