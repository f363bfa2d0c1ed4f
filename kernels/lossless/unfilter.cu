/*
 * Undoes PNG's filters in place, along a diagonal. A block has a band of rows, and up to four bytes
 * of each pixel. In its first warp each lane has a row, and is one pixel behind the lane above. The
 * other warps meanwhile move tiles, slanted to match, between the rows and shared memory.
 */
#include "kernels/lossless/job.cuh"

enum { FILTER_NONE, FILTER_SUB, FILTER_UP, FILTER_AVERAGE, FILTER_PAETH };

enum { MOVING_WARPS = 4, ROWS_EACH = BAND_ROWS / MOVING_WARPS };
enum { BAND_THREADS = (1 + MOVING_WARPS) * WARP };

/* Marks a pixel of a band's last row as handed over. Being in the same word, it needs no fence. */
constexpr uint64_t IS_READY = uint64_t{1} << 32;

struct SlantedTile {
    uint32_t above[WARP];
    uint32_t pixels[BAND_ROWS][WARP + 1]; /* so that a column lies in different banks */
};

struct FilterBand {
    uint8_t *bytes; /* of its first pixel */
    uint32_t pitch, rows, width, pixel_size, part_size;
    volatile uint64_t *edge_above, *edge_below; /* NULL if there is no need */
};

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

/* A lane's row. Before its first pixel there are zeros, which every filter leaves as they are. */
struct RowState {
    uint32_t filter, left, corner;
};

DEVICE void unfilter_tile(const FilterBand &band, SlantedTile &tile, uint32_t index, RowState &row)
{
    const uint32_t lane = threadIdx.x;
    const auto mask_if = [&](uint32_t filter) { return row.filter == filter ? ~0U : 0; };
    const uint32_t is_sub = mask_if(FILTER_SUB), is_up = mask_if(FILTER_UP);
    const uint32_t is_average = mask_if(FILTER_AVERAGE), is_paeth = mask_if(FILTER_PAETH);
    const uint32_t handed_width = band.edge_below && lane == BAND_ROWS - 1 ? band.width : 0;
#pragma unroll 8
    for (uint32_t i = 0; i < WARP; i++) {
        const uint32_t filtered = tile.pixels[lane][i], over_band = tile.above[i];
        const uint32_t left = row.left, neighbour = __shfl_up_sync(~0U, left, 1);
        const uint32_t above = lane ? neighbour : over_band, x = index * WARP + i - lane;
        const uint32_t simple =
            (left & is_sub) | (above & is_up) | (__vhaddu4(left, above) & is_average);
        row.left = __vadd4(filtered, simple | (paeth_predict4(left, above, row.corner) & is_paeth));
        row.corner = above;
        tile.pixels[lane][i] = row.left;
        if (x < handed_width)
            band.edge_below[x] = IS_READY | row.left;
    }
}

/* The band above was taken earlier, so it is running or done, and it never gives up. */
DEVICE uint32_t await_pixel(const volatile uint64_t *edge)
{
    uint64_t word;
    while (!(word = *edge))
        __nanosleep(50);
    return (uint32_t)word;
}

/* The tile that was two before this one goes out, and this one takes its place. */
DEVICE void exchange_tile(const FilterBand &band, SlantedTile &tile, uint32_t index)
{
    const uint32_t lane = threadIdx.x % WARP, top = (threadIdx.x / WARP - 1) * ROWS_EACH;
    const auto each_byte = [&](uint32_t column, auto function) {
#pragma unroll
        for (uint32_t i = 0; i < ROWS_EACH; i++) {
            const uint32_t y = top + i, x = column - y;
            const uint32_t size = y < band.rows && x < band.width ? band.part_size : 0;
            uint8_t *pixel = band.bytes + (size ? y * band.pitch + x * band.pixel_size : 0);
#pragma unroll
            for (uint32_t c = 0; c < 4; c++)
                if (c < size)
                    function(pixel[c], i, c);
        }
    };
    const uint32_t column = index * WARP + lane;
    uint32_t next[ROWS_EACH][4] = {};
    each_byte(column, [&](const uint8_t &byte, uint32_t i, uint32_t c) { next[i][c] = byte; });
    each_byte(column - 2 * WARP, [&](uint8_t &byte, uint32_t i, uint32_t c) {
        byte = (uint8_t)(tile.pixels[top + i][lane] >> 8 * c);
    });
#pragma unroll
    for (uint32_t i = 0; i < ROWS_EACH; i++)
        tile.pixels[top + i][lane] =
            next[i][0] | next[i][1] << 8 | next[i][2] << 16 | next[i][3] << 24;
    if (!top)
        tile.above[lane] =
            band.edge_above && column < band.width ? await_pixel(&band.edge_above[column]) : 0;
}

static __global__ __launch_bounds__(BAND_THREADS) void unfilter(const LosslessJob *jobs)
{
    __shared__ SlantedTile tiles[2];
    __shared__ uint32_t ticket;
    const LosslessJob &job = jobs[blockIdx.y];
    const Raster &raster = job.raster;
    const uint32_t parts = filter_parts(&raster);
    if (blockIdx.x >= filter_bands(&raster) * parts || is_given_up(job))
        return;
    if (!threadIdx.x)
        ticket = atomicAdd(&job.counters->bands, 1U);
    __syncthreads();

    const uint32_t top = ticket / parts * BAND_ROWS, first_byte = ticket % parts * 4;
    const uint32_t rows_left = raster.height - top, pixel_size = filter_pixel_size(&raster);
    const uint32_t width = filter_width(&raster);
    uint8_t *lines = job.plain + (size_t)top * raster.pitch;
    const bool follows = top && *lines >= FILTER_UP;
    const FilterBand band = {lines + 1 + first_byte,
                             raster.pitch,
                             least(rows_left, BAND_ROWS),
                             width,
                             pixel_size,
                             least(pixel_size - first_byte, 4),
                             follows ? job.edges + (size_t)(ticket - parts) * width : nullptr,
                             rows_left > BAND_ROWS ? job.edges + (size_t)ticket * width : nullptr};
    const uint32_t count = (width + band.rows - 1 + WARP - 1) / WARP;
    RowState row = {threadIdx.x < band.rows ? lines[(size_t)threadIdx.x * band.pitch] : 0U, 0, 0};
    if (row.filter > FILTER_PAETH)
        *job.irregular = 1;
    for (uint32_t index = 0; index < count + 2; index++) {
        if (threadIdx.x >= WARP)
            exchange_tile(band, tiles[index % 2], index);
        else if (index - 1 < count)
            unfilter_tile(band, tiles[(index - 1) % 2], index - 1, row);
        __syncthreads();
    }
}

cudaError_t launch_unfilter(const LosslessLaunch *batch)
{
    return launch_rows(unfilter, batch, BAND_THREADS, [](const LosslessJob &job) {
        return filter_bands(&job.raster) * filter_parts(&job.raster);
    });
}
