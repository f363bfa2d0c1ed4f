/*
 * Resizing by tables of weights. A block makes a tile of the result: it takes the source rows that
 * the tile needs a chunk at a time, resizes them into lines in shared memory, and sums down those.
 */
#include <type_traits>

#include "kernels/cuda/resample.cuh"

enum {
    WARPS = BLOCK_THREADS / WARP,
    OWN_ROWS = 4, /* of the tile, for each thread */
    CHUNK_LINES = 64,
};

/* Whose arithmetic. */
enum Scheme { SCHEME_PILLOW, SCHEME_CUBIC = CUBIC_TAPS, SCHEME_LANCZOS4 = LANCZOS4_TAPS };

static __global__ void weights_kernel(const KernelLaunch launch)
{
    const ResampleJob job = job_of(launch).resample;
    const Axis x = job.resampling.x.axis, y = job.resampling.y.axis;
    for (uint32_t i = blockIdx.x * blockDim.x + threadIdx.x; i < (uint32_t)x.count + y.count;
         i += gridDim.x * blockDim.x) {
        const bool is_row = i >= (uint32_t)x.count;
        const Axis axis = is_row ? y : x;
        weights_make_one(weights_at(is_row ? job.rows : job.columns, &axis), &axis,
                         (int)(is_row ? i - x.count : i));
    }
}

template <int CHANNELS, bool IS_16BIT, Scheme SCHEME>
struct Resampled {
    enum { SIZE = CHANNELS << IS_16BIT, TAPS = SCHEME };
    static constexpr bool IS_PILLOWS = SCHEME == SCHEME_PILLOW;
    using Sum = std::conditional_t<IS_16BIT, std::conditional_t<IS_PILLOWS, double, float>, int>;
    using Line = std::conditional_t<IS_PILLOWS, uint16_t, Sum>;
    using Lines = Line[CHUNK_LINES][CHANNELS][WARP];

    const KernelJob &job;
    int x, top; /* the thread's column, and the tile's first row */
    Mixture column;
    Sum sums[OWN_ROWS][CHANNELS] = {}; /* or levels, where one step makes them */

    MEMBER Resampled(const KernelJob &of, Corner corner)
        : job(of), x(corner.left + (int)(threadIdx.x % WARP)), top(corner.top),
          column(of.resample.columns, of.resample.resampling.x, x)
    {
    }

    MEMBER int own_row(int i) const
    {
        return top + (int)(threadIdx.x / WARP) + i * WARPS;
    }

    MEMBER Mixture row_at(int y) const
    {
        return {job.resample.rows, job.resample.resampling.y, y};
    }

    MEMBER static int rounded(Sum sum)
    {
        return !IS_PILLOWS ? (int)sum : IS_16BIT ? real_level(sum) : fixed_level((int)sum);
    }

    MEMBER void make_line(Line (&line)[CHANNELS][WARP], int row) const
    {
        enum { PIXELS = 4 }; /* are loaded together */
        const imgpipe_shape shape = job.from.shape;
        const uint8_t *pixels = row_of(job.from, iclamp(row, 0, shape.height - 1));
        const bool is_inner = row > 0 && row < shape.height - 1 && shape.width >= 3;
        const Support support = column.support;
        Sum across[CHANNELS] = {};
        if (support.first < 0 || support.first + support.count > shape.width) {
#pragma unroll 1
            for (int k = 0; k < support.count; k++) {
                const size_t at = (size_t)iclamp(support.first + k, 0, shape.width - 1) * SIZE;
                UNROLL
                for (int c = 0; c < CHANNELS; c++)
                    across[c] += (Sum)load_sample(pixels + at, c, IS_16BIT) * column.weight<Sum>(k);
            }
        } else {
#pragma unroll 1
            for (int k = 0; k < support.count; k += PIXELS) {
                const int count = imin(support.count - k, PIXELS);
                uint32_t words[PIXELS * SIZE / 4];
                load_bytes(words, (uintptr_t)pixels + (size_t)(support.first + k) * SIZE,
                           count * SIZE, is_inner);
                UNROLL
                for (int i = 0; i < PIXELS; i++) {
                    const Sum weight = i < count ? column.weight<Sum>(k + i) : 0;
                    UNROLL
                    for (int c = 0; c < CHANNELS; c++)
                        across[c] += (Sum)sample_of(words, i * CHANNELS + c, IS_16BIT) * weight;
                }
            }
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            line[c][threadIdx.x % WARP] = IS_PILLOWS ? (Line)rounded(across[c]) : (Line)across[c];
    }

    /* Pillow's sums go on from chunk to chunk. OpenCV's are made in a chunk that has all the taps.
     */
    MEMBER void add_lines(Sum (&own)[CHANNELS], Mixture row, const Lines &lines, int first,
                          int end) const
    {
        const int lane = (int)(threadIdx.x % WARP), skew = row.support.first - first;
        if constexpr (IS_PILLOWS) {
            for (int k = imax(-skew, 0); k < imin(row.support.count, end - first - skew); k++) {
                const Sum weight = row.weight<Sum>(k);
                UNROLL
                for (int c = 0; c < CHANNELS; c++)
                    own[c] += lines[skew + k][c][lane] * weight;
            }
        } else if (row.support.count && skew >= 0 && skew + TAPS <= end - first) {
            const PlacedAxis &columns = job.resample.resampling.x;
            const auto number = [](auto &either) -> Sum & {
                if constexpr (IS_16BIT)
                    return either.single;
                else
                    return either.fixed;
            };
            Weight weights[TAPS];
            UNROLL
            for (int k = 0; k < TAPS; k++)
                number(weights[k]) = row.weight<Sum>(k);
            UNROLL
            for (int c = 0; c < CHANNELS; c++) {
                RowSum taps[TAPS];
                UNROLL
                for (int k = 0; k < TAPS; k++)
                    number(taps[k]) = lines[skew + k][c][lane];
                const bool is_vector =
                    SCHEME == SCHEME_CUBIC &&
                    cubic_is_vector(&columns.axis, job.from.shape.format,
                                    columns.axis.start + placed_index(&columns, x), c);
                own[c] = (Sum)(is_vector ? opencv_level(taps, weights, TAPS, IS_16BIT, true)
                                         : opencv_level(taps, weights, TAPS, IS_16BIT, false));
            }
        }
    }

    /* All of a block's threads come here. */
    MEMBER void mix(Lines &lines)
    {
        const PlacedAxis &rows = job.resample.resampling.y;
        const int upper = imax(top, rows.offset);
        const int lower = imin(top + OWN_ROWS * WARPS, rows.offset + rows.axis.count) - 1;
        if (upper > lower)
            return;
        const Support last = row_at(rows.is_mirrored ? upper : lower).support;
        for (int first = row_at(rows.is_mirrored ? lower : upper).support.first;;
             first += CHUNK_LINES - TAPS) {
            const int end = imin(first + CHUNK_LINES, last.first + last.count);
#pragma unroll 2
            for (int row = first + (int)(threadIdx.x / WARP); row < end; row += WARPS)
                make_line(lines[row - first], row);
            __syncthreads();
            UNROLL
            for (int i = 0; i < OWN_ROWS; i++)
                add_lines(sums[i], row_at(own_row(i)), lines, first, end);
            if (end == last.first + last.count)
                return;
            __syncthreads();
        }
    }

    MEMBER int level(const Fill &fill, int i, int c, bool picks) const
    {
        const Support row = row_at(own_row(i)).support;
        if (!row.count || !column.support.count)
            return fill.samples[c];
        return picks
                   ? load_sample(row_of(job.from, row.first) + (size_t)column.support.first * SIZE,
                                 c, IS_16BIT)
                   : rounded(sums[i][c]);
    }
};

template <int CHANNELS>
DEVICE void store_numbers(const Tensor &tensor, const TensorTable &numbers, const imgpipe_view &to,
                          int x, int y, int (&levels)[CHANNELS])
{
    swap_if(format_is_bgr(to.shape.format), levels[0], levels[CHANNELS - 1]);
    UNROLL
    for (int rgb = 0; rgb < 3; rgb++)
        tensor_set(to.data, tensor_index(&tensor, to.shape, x, y, rgb), tensor_number_size(&tensor),
                   numbers[rgb][levels[rgb % CHANNELS]]);
}

template <int CHANNELS, bool IS_16BIT, Scheme SCHEME>
static __global__
__launch_bounds__(BLOCK_THREADS, IS_16BIT ? 2 : 4) void resample_kernel(const KernelLaunch launch,
                                                                        TileSize size)
{
    using Own = Resampled<CHANNELS, IS_16BIT, SCHEME>;
    __shared__ typename Own::Lines lines;
    __shared__ TensorTable numbers;
    const KernelJob job = job_of(launch);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const bool to_tensor = Own::SIZE % 2 && launch.kernel.resample.to_tensor;
    if (to_tensor) {
        static_assert(BLOCK_THREADS == 256, "a thread for each level");
        UNROLL
        for (int rgb = 0; rgb < 3; rgb++)
            numbers[rgb][threadIdx.x] = tensor_bits(&launch.tensor, rgb, (int)threadIdx.x);
        __syncthreads();
    }
    Own own(job, corner);
    const bool picks = resampling_picks(&job.resample.resampling);
    if (!picks)
        own.mix(lines);
    UNROLL
    for (int i = 0; i < OWN_ROWS; i++) {
        const int y = own.own_row(i);
        if (!shape_holds(job.to.shape, own.x, y))
            return;
        int levels[CHANNELS];
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            levels[c] = level_after(launch, own.level(launch.kernel.resample.fill, i, c, picks));
        if (to_tensor) {
            store_numbers(launch.tensor, numbers, job.to, own.x, y, levels);
            continue;
        }
        UNROLL
        for (int c = 0; c < CHANNELS; c++)
            store_sample(row_of(job.to, y) + (size_t)own.x * Own::SIZE, c, IS_16BIT, levels[c]);
    }
}

template <Scheme SCHEME>
static KernelFunction *kernel_of(imgpipe_format format)
{
    static KernelFunction *const kernels[2][4] = {
        {resample_kernel<1, false, SCHEME>, resample_kernel<2, false, SCHEME>,
         resample_kernel<3, false, SCHEME>, resample_kernel<4, false, SCHEME>},
        {resample_kernel<1, true, SCHEME>, resample_kernel<2, true, SCHEME>,
         resample_kernel<3, true, SCHEME>, resample_kernel<4, true, SCHEME>}};
    return kernel_for(kernels, format);
}

cudaError_t launch_resample(const KernelLaunch *batch, cudaStream_t stream)
{
    const size_t results = most_of(batch, [](const KernelJob &job) {
        return (size_t)job.resample.resampling.x.axis.count + job.resample.resampling.y.axis.count;
    });
    if (results && !weights_need_host(&batch->only_job.resample.resampling.x.axis))
        TRY_LAUNCH(weights_kernel,
                   dim3(size_min(ceil_div(results, BLOCK_THREADS), 256), batch->count),
                   BLOCK_THREADS, 0, stream, *batch);
    if (suits_direct_resample(batch))
        return launch_direct_resample(batch, stream);
    const Filter filter = batch->kernel.resample.filter;
    KernelFunction *const kernel = filter == FILTER_CUBIC ? kernel_of<SCHEME_CUBIC>(batch->format)
                                   : filter == FILTER_LANCZOS4
                                       ? kernel_of<SCHEME_LANCZOS4>(batch->format)
                                       : kernel_of<SCHEME_PILLOW>(batch->format);
    return launch_tiles(kernel, batch, {WARP, OWN_ROWS * WARPS}, stream);
}
