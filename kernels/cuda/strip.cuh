/*
 * Windows of any size, on any format. A block goes down a strip of one channel, and neighbouring
 * threads have neighbouring columns. It reads as many more columns as its window is wide.
 */
#ifndef KERNELS_CUDA_STRIP_CUH
#define KERNELS_CUDA_STRIP_CUH

#include "kernels/cuda/kernel.cuh"

/* A thread's. It is odd, so that threads with this many neighbouring words each share no bank. */
enum { COLUMNS = 7, STRIP_COLUMNS = COLUMNS * BLOCK_THREADS };

/* NOLINTNEXTLINE(bugprone-macro-parentheses): k is a name to declare */
#define EACH_COLUMN(k) UNROLL for (int k = 0; k < COLUMNS; k++)

typedef int StripColumns[COLUMNS];

/* Where a thread's column lies among the block's. */
DEVICE int place_of(int k)
{
    return k * (int)blockDim.x + (int)threadIdx.x;
}

/* The scratch is a plane for each colour. */
template <typename T>
DEVICE T *scratch_plane(const KernelJob &job, int channel)
{
    return (T *)job.scratch + (size_t)channel * job.to.shape.height * job.to.shape.width;
}

struct Strip {
    const KernelLaunch &launch;
    const KernelJob &job;
    int left, width, top, bottom, channel; /* of the results */

    MEMBER bool has_result(int k) const
    {
        return place_of(k) < width;
    }

    MEMBER bool is_alpha() const
    {
        return channel == format_colours(launch.format);
    }

    MEMBER int row_within(int y) const
    {
        return border_index(y, job.to.shape.height, launch.kernel.stencil.border);
    }

    /* The image's columns, for a block whose first lies `before` to the left of its results. */
    MEMBER void find(StripColumns &xs, int before) const
    {
        EACH_COLUMN (k)
            xs[k] = border_index(left - before + place_of(k), job.to.shape.width,
                                 launch.kernel.stencil.border);
    }

    MEMBER void load(StripColumns &levels, const StripColumns &xs, int y) const
    {
        const uint8_t *row = row_of(job.from, row_within(y));
        const unsigned size = format_pixel_size(launch.loaded);
        const auto pixel = [&](int k) { return row + (size_t)(unsigned)xs[k] * size; };
        if (launch.format != launch.loaded) {
            EACH_COLUMN (k)
                levels[k] = pixel_gray(__ldg(pixel(k)), __ldg(pixel(k) + 1), __ldg(pixel(k) + 2),
                                       launch.gray, 255);
        } else if (format_is_16bit(launch.loaded)) {
            row += 2 * channel;
            EACH_COLUMN (k)
                levels[k] = load_sample(pixel(k), 0, true);
        } else {
            row += channel;
            EACH_COLUMN (k)
                levels[k] = load_sample(pixel(k), 0, false);
        }
        if (launch.before.first)
            EACH_COLUMN (k)
                levels[k] = __ldg(table_of(launch.before) + levels[k]);
    }

    MEMBER void store(StripColumns &levels, int y) const
    {
        const unsigned size = format_pixel_size(launch.format);
        uint8_t *row =
            row_of(job.to, y) + (size_t)left * size + channel * format_sample_size(launch.format);
        if (launch.after.first)
            EACH_COLUMN (k)
                levels[k] = __ldg(launch.after.first + (levels[k] & 255));
        EACH_COLUMN (k) {
            uint8_t *sample = row + (size_t)((unsigned)place_of(k) * size);
            if (has_result(k) && format_is_16bit(launch.format))
                __stwb((uint16_t *)sample, (uint16_t)levels[k]);
            else if (has_result(k))
                __stwb(sample, (uint8_t)levels[k]);
        }
    }

    template <typename T>
    MEMBER T *scratch_row(int y) const
    {
        return scratch_plane<T>(job, channel) + (size_t)y * job.to.shape.width;
    }
};

/* Calls visit(strip) if the block's is of a colour. A stencil's `last` kernel also copies the
 * alpha. */
template <typename Visit>
DEVICE void on_strip(const KernelLaunch &launch, TileSize size, bool last, Visit visit)
{
    const KernelJob job = job_of(launch);
    Corner corner;
    if (!find_tile(&corner, job, size))
        return;
    const Strip strip = {launch,      job,
                         corner.left, imin(size.width, job.to.shape.width - corner.left),
                         corner.top,  imin(corner.top + size.height, job.to.shape.height),
                         corner.layer};
    if (!strip.is_alpha())
        return visit(strip);
    StripColumns xs, levels;
    strip.find(xs, 0);
#pragma unroll 1
    for (int y = corner.top; last && y < strip.bottom; y++) {
        strip.load(levels, xs, y);
        strip.store(levels, y);
    }
}

/* One row of a block's columns in shared memory, with room for reading a window beyond them. */
template <typename T>
struct SharedLine {
    T items[STRIP_COLUMNS + MAX_WINDOW];

    MEMBER void set(const T (&values)[COLUMNS])
    {
        __syncthreads();
        EACH_COLUMN (k)
            items[place_of(k)] = values[k];
        __syncthreads();
    }

    MEMBER T at(int k, int distance) const
    {
        return items[place_of(k) + distance];
    }
};

/* Cuts the widest image into equal strips, with no more threads than those need. */
static inline cudaError_t launch_strips(KernelFunction *kernel, const KernelLaunch *batch,
                                        int margin, int height, cudaStream_t stream)
{
    const size_t widest = most_of(batch, [](const KernelJob &job) { return job.to.shape.width; });
    const size_t strips = size_max(ceil_div(widest, STRIP_COLUMNS - margin), 1);
    const size_t width = ceil_div(widest, strips);
    const int threads = (int)round_up(ceil_div(width + margin, COLUMNS), WARP);
    const TileSize size = {threads * COLUMNS - margin, height, format_channels(batch->format)};
    return launch_tiles(kernel, batch, size, stream, 0, threads);
}

#endif
