/*
 * Undoes PNG's filters along a diagonal. A warp has a band of rows and each lane a row, in which
 * it is one step of four pixels behind the lane above. A band follows the band above likewise.
 */
#include "kernels/lossless/job.cuh"

enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

/* A band tells the next of its progress after so many steps. */
enum { REPORT_STEPS = 16, LARGEST_PIXEL = 8 };

DEVICE uint32_t choose(uint32_t mask, uint32_t a, uint32_t b)
{
    return (a & mask) | (b & ~mask);
}

/* paeth_predict, for the four bytes of a word. */
DEVICE uint32_t paeth_predict4(uint32_t left, uint32_t above, uint32_t corner)
{
    const uint32_t to_left = __vabsdiffu4(above, corner), to_above = __vabsdiffu4(left, corner);
    const uint32_t gap = __vabsdiffu4(to_left, to_above);
    const uint32_t to_corner = gap | __vcmpeq4(gap, __vabsdiffu4(left, above));
    const uint32_t takes_left = __vcmpleu4(to_left, to_above);
    const uint32_t takes_nearer = __vcmpleu4(choose(takes_left, to_left, to_above), to_corner);
    return choose(takes_nearer, choose(takes_left, left, above), corner);
}

/* A row's filter, and the pixels to the left. A word holds up to four bytes of a pixel. */
template <int PIXEL>
struct RowFilter {
    enum { PARTS = (PIXEL + 3) / 4 };
    uint32_t filter;
    uint32_t lefts[PARTS], corners[PARTS];

    MEMBER uint32_t predict(int part, uint32_t above, bool has_paeth) const
    {
        const uint32_t left = lefts[part];
        const uint32_t paeth = has_paeth ? paeth_predict4(left, above, corners[part]) : 0;
        const uint32_t plain =
            (filter == FILTER_SUB ? left : 0) | (filter == FILTER_UP ? above : 0);
        const uint32_t simple = filter == FILTER_AVERAGE ? __vhaddu4(left, above) : plain;
        return filter == FILTER_PAETH ? paeth : simple;
    }

    /* Four pixels are PIXEL words. Each array has one more, whose bytes don't matter. */
    MEMBER void step(uint32_t *to, const uint32_t *from, const uint32_t *aboves, bool has_paeth)
    {
#pragma unroll
        for (int i = 0; i <= PIXEL; i++)
            to[i] = 0;
#pragma unroll
        for (int i = 0; i < UNFILTER_PIXELS * PARTS; i++) {
            const int part = i % PARTS, first = i / PARTS * PIXEL + 4 * part;
            const int word = first / 4, shift = first % 4 * 8, size = imin(PIXEL - 4 * part, 4);
            const uint32_t above = __funnelshift_r(aboves[word], aboves[word + 1], shift);
            lefts[part] = __vadd4(__funnelshift_r(from[word], from[word + 1], shift),
                                  predict(part, above, has_paeth));
            corners[part] = above;
            const uint64_t placed = (uint64_t)(lefts[part] & ~0U >> (32 - 8 * size)) << shift;
            to[word] |= (uint32_t)placed;
            to[word + 1] |= (uint32_t)(placed >> 32);
        }
    }
};

/* The band above was taken earlier, so it is running or done, and it never gives up. */
DEVICE void await_progress(const uint32_t *progress, uint32_t steps)
{
    while (*(const volatile uint32_t *)progress < steps)
        __nanosleep(100);
    __threadfence();
}

template <int PIXEL>
DEVICE void unfilter_band(const LosslessJob &job, uint32_t band, uint32_t *row_above)
{
    const Raster raster = job.raster;
    const uint32_t lane = threadIdx.x, top = band * UNFILTER_ROWS;
    const bool has_row = top + lane < (uint32_t)raster.height;
    const uint32_t y = has_row ? top + lane : top, steps = raster.pitch / (4 * PIXEL);
    const uint32_t start = y * (job.plain_size / raster.height) + 1;
    const uint32_t *from = (const uint32_t *)job.plain + start / 4;
    uint32_t *to = (uint32_t *)(raster.rows + (size_t)y * raster.pitch);
    uint32_t *progress = &job.band_progress[band];
    RowFilter<PIXEL> row = {job.plain[start - 1], {}, {}};
    if (row.filter > FILTER_PAETH)
        *job.irregular = 1;
    const bool has_paeth = __syncthreads_or(row.filter == FILTER_PAETH);
    const bool follows = __syncthreads_or(band && !lane && row.filter >= FILTER_UP);

    uint32_t ahead[PIXEL + 1], made[PIXEL + 1] = {};
#pragma unroll
    for (int i = 0; i <= PIXEL; i++)
        ahead[i] = from[i];
    for (uint32_t step = 0; step < steps + UNFILTER_ROWS - 1; step++) {
        if (follows && step % REPORT_STEPS == 0 && step < steps) {
            const uint32_t end = least(step + REPORT_STEPS, steps);
            const volatile uint32_t *last_row =
                (const uint32_t *)(raster.rows + (size_t)(top - 1) * raster.pitch);
            await_progress(progress - 1, end);
            __syncthreads();
            for (uint32_t i = lane; i < (end - step) * PIXEL; i += WARP)
                row_above[i] = last_row[step * PIXEL + i];
            __syncthreads();
        }
        uint32_t aboves[PIXEL + 1] = {}, filtered[PIXEL + 1] = {};
#pragma unroll
        for (int i = 0; i < PIXEL; i++) {
            const uint32_t handed = __shfl_up_sync(~0U, made[i], 1);
            aboves[i] = lane ? handed : follows ? row_above[step % REPORT_STEPS * PIXEL + i] : 0;
        }
        const uint32_t x = step - lane;
        if (!has_row || x >= steps)
            continue;
#pragma unroll
        for (int i = 0; i < PIXEL; i++)
            filtered[i] = __funnelshift_r(ahead[i], ahead[i + 1], start % 4 * 8);
        ahead[0] = ahead[PIXEL];
        from += PIXEL;
#pragma unroll
        for (int i = 1; i <= PIXEL; i++)
            ahead[i] = from[i];
        if (x + REPORT_STEPS < steps)
            prefetch(from + REPORT_STEPS / 2 * PIXEL);
        row.step(made, filtered, aboves, has_paeth);
#pragma unroll
        for (int i = 0; i < PIXEL; i++)
            to[x * PIXEL + i] = made[i];
        if (lane == UNFILTER_ROWS - 1 && ((x + 1) % REPORT_STEPS == 0 || x + 1 == steps)) {
            __threadfence();
            *(volatile uint32_t *)progress = x + 1;
        }
    }
}

static __global__ __launch_bounds__(UNFILTER_ROWS) void unfilter(const LosslessJob *jobs)
{
    __shared__ uint32_t band, row_above[REPORT_STEPS * LARGEST_PIXEL];
    const LosslessJob &job = jobs[blockIdx.y];
    if (blockIdx.x * UNFILTER_ROWS >= (uint32_t)job.raster.height || is_given_up(job))
        return;
    if (!threadIdx.x)
        band = atomicAdd(&job.counters->bands, 1U);
    __syncthreads();
    switch (job.raster.bits * job.raster.samples / 8) {
    case 2:
        return unfilter_band<2>(job, band, row_above);
    case 3:
        return unfilter_band<3>(job, band, row_above);
    case 4:
        return unfilter_band<4>(job, band, row_above);
    case 6:
        return unfilter_band<6>(job, band, row_above);
    case LARGEST_PIXEL:
        return unfilter_band<LARGEST_PIXEL>(job, band, row_above);
    default:
        return unfilter_band<1>(job, band, row_above);
    }
}

cudaError_t launch_unfilter(const LosslessLaunch *batch)
{
    return launch_rows(unfilter, batch, UNFILTER_ROWS, [](const LosslessJob &job) {
        return ceil_div(job.raster.height, UNFILTER_ROWS);
    });
}
