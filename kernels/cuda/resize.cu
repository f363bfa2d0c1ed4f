/* Resizing. The scratch has the taps of each column, and then those of each row. */
#include "kernels/cuda/pixels.cuh"

/* Resizing waits for its loads, so more blocks are worth a few spills. Turing has room for four. */
#if __CUDA_ARCH__ == 750
#define MOST_BLOCKS 4
#else
#define MOST_BLOCKS 5
#endif

static __global__ void taps_kernel(const KernelLaunch launch)
{
    const KernelJob job = job_of(launch);
    const imgpipe_shape from = job.from.shape, to = job.to.shape;
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (uint32_t)to.width + to.height;
         i += gridDim.x * blockDim.x) {
        const bool is_row = i >= (uint32_t)to.width;
        ((Taps *)job.scratch)[i] = resize_taps(
            job.method, (int)(is_row ? i - to.width : i), is_row ? from.height : from.width,
            is_row ? to.height : to.width, is_row, format_is_16bit(from.format));
    }
}

/* The source pixels of one result. */
template <int CHANNELS, bool IS_16BIT>
struct SourcePatch {
    enum { SIZE = CHANNELS << IS_16BIT, MAX = IS_16BIT ? 65535 : 255 };

    const uint8_t *corner;
    ptrdiff_t stride;
    bool is_inner;
    Taps column, row;

    MEMBER void nearest(int (&levels)[CHANNELS]) const
    {
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            levels[c] = load_sample(corner, c, IS_16BIT);
    }

    template <typename Mix>
    MEMBER void from_corners(int (&levels)[CHANNELS], Mix mix) const
    {
        const uint8_t *below = corner + (row.count > 1 ? stride : 0);
        const auto right_of = [&](const uint8_t *pixel, int c) {
            return column.count > 1 ? load_sample(pixel + SIZE, c, IS_16BIT)
                                    : 0; /* without weight */
        };
        UNROLL
        for (int c = 0; c < CHANNELS; c++) {
            const int corners[2][2] = {{load_sample(corner, c, IS_16BIT), right_of(corner, c)},
                                       {load_sample(below, c, IS_16BIT), right_of(below, c)}};
            levels[c] = mix(corners);
        }
    }

    /* Calls add(x, c, top | level) along a row, which it loads in chunks. */
    template <int CHUNK, typename Add>
    MEMBER void along(int y, uint32_t top, Add add) const
    {
        uintptr_t pixels = (uintptr_t)(corner + y * stride);
#pragma unroll 1
        for (int first = 0; first < column.count; first += CHUNK, pixels += CHUNK * SIZE) {
            const int count = imin(column.count - first, CHUNK);
            uint32_t words[CHUNK * SIZE / 4];
            load_bytes(words, pixels, count * SIZE, is_inner);
            UNROLL
            for (int i = 0; i < CHUNK * CHANNELS; i++) {
                if (i && i / CHANNELS >= count)
                    break;
                add(first + i / CHANNELS, i % CHANNELS, sample_of(words, i, IS_16BIT, top));
            }
        }
    }

    MEMBER void block(int (&levels)[CHANNELS]) const
    {
        uint64_t sums[CHANNELS] = {};
#pragma unroll 1
        for (int y = 0; y < row.count; y++)
            along<4>(y, 0, [&](int, int c, int level) { sums[c] += (uint32_t)level; });
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            levels[c] = block_mean(sums[c], column.count, row.count, MAX);
    }

    MEMBER void area(int (&levels)[CHANNELS]) const
    {
        float means[CHANNELS] = {};
#pragma unroll 1
        for (int y = 0; y < row.count; y++) {
            float lines[CHANNELS] = {};
            along<SIZE <= 4 ? 8 : 4>(y, FLOAT_OF_LEVEL, [&](int x, int c, int bits) {
                const float weight = taps_weight(column, x); /* times the level, rounded once */
                lines[c] += fmaf(__int_as_float(bits), weight, -0x1p23F * weight);
            });
            UNROLL
            for (int c = 0; c < CHANNELS; c++)
                means[c] += lines[c] * taps_weight(row, y);
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            levels[c] = pixel_round(means[c], MAX);
    }
};

DEVICE Taps load_taps(const Taps *taps)
{
    return {__ldg(&taps->first), __ldg(&taps->count), __ldg(&taps->head), __ldg(&taps->body),
            __ldg(&taps->tail)};
}

template <int CHANNELS, bool IS_16BIT, typename Make>
DEVICE void resample(const KernelLaunch &launch, const KernelJob &job, TileSize size, Make make)
{
    const Taps *columns = (const Taps *)job.scratch, *rows = columns + job.to.shape.width;
    const imgpipe_shape from = job.from.shape;
    make_pixels<CHANNELS, IS_16BIT>(
        launch, job, size, WARP, [&](int x) { return load_taps(columns + x); },
        [&](int y) { return load_taps(rows + y); },
        [&](int(&levels)[CHANNELS], Taps column, Taps row) {
            const uint8_t *corner = row_of(job.from, row.first) +
                                    (size_t)(unsigned)column.first * (CHANNELS << IS_16BIT);
            const bool is_inner =
                row.first > 0 && row.first + row.count < from.height && from.width >= 3;
            make(SourcePatch<CHANNELS, IS_16BIT>{corner, job.from.stride, is_inner, column, row},
                 levels);
        });
}

template <int CHANNELS, bool IS_16BIT>
static __global__ __launch_bounds__(BLOCK_THREADS,
                                    CHANNELS << IS_16BIT <= 3
                                        ? MOST_BLOCKS
                                        : 3) void resize_kernel(const KernelLaunch launch,
                                                                TileSize size)
{
    enum { MAX = IS_16BIT ? 65535 : 255 };
    typedef const int Corners[2][2];
    const KernelJob job = job_of(launch);
    const imgpipe_shape from = job.from.shape, to = job.to.shape;
    if (job.method == METHOD_NEAREST)
        resample<CHANNELS, IS_16BIT>(
            launch, job, size, [](const auto &patch, auto &levels) { patch.nearest(levels); });
    else if (job.method == METHOD_AREA)
        resample<CHANNELS, IS_16BIT>(launch, job, size,
                                     [](const auto &patch, auto &levels) { patch.area(levels); });
    else if (job.method != METHOD_BLOCKS)
        resample<CHANNELS, IS_16BIT>(launch, job, size, [](const auto &patch, auto &levels) {
            patch.from_corners(levels, [&](Corners &at) {
                return linear_level(patch.column, patch.row, at, MAX);
            });
        });
    else if (resize_halves(from, to))
        resample<CHANNELS, IS_16BIT>(launch, job, size, [](const auto &patch, auto &levels) {
            patch.from_corners(levels, [](Corners &at) {
                return block_mean(at[0][0] + at[0][1] + at[1][0] + at[1][1], 2, 2, MAX);
            });
        });
    else
        resample<CHANNELS, IS_16BIT>(launch, job, size,
                                     [](const auto &patch, auto &levels) { patch.block(levels); });
}

cudaError_t launch_resize(const KernelLaunch *batch, cudaStream_t stream)
{
    static KernelFunction *const kernels[2][4] = FOR_EACH_FORMAT(resize_kernel);
    const size_t taps = most_of(batch, [](const KernelJob &job) {
        return (size_t)job.to.shape.width + job.to.shape.height;
    });
    TRY_LAUNCH(taps_kernel, dim3(size_min(ceil_div(taps, BLOCK_THREADS), 256), batch->count),
               BLOCK_THREADS, 0, stream, *batch);
    /* Where each result has much to read, fewer of them make a block's share. */
    const size_t step = most_of(batch, [](const KernelJob &job) {
        return ceil_div(job.from.shape.height, job.to.shape.height);
    });
    const int rows = iclamp((int)(16 / size_max(step, 1)), 1, 8);
    return launch_tiles(kernel_for(kernels, batch->format), batch, pixel_tiles(batch->format, rows),
                        stream);
}
