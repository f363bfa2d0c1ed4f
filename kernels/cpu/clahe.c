/* CLAHE: first a table for each tile, and then each pixel from the four tables around it. */
#include <stdlib.h>

#include "kernels/cpu/band.h"

/* Curves are applied to whole vectors, which may go beyond a band. */
typedef struct LevelRow {
    _Alignas(CACHE_LINE) uint16_t samples[BAND_PIXELS + VECTOR_SIZE];
} LevelRow;

/* Neighbouring columns that lie between the same two tiles. */
typedef struct TileSpan {
    int first, second, end;
} TileSpan;

typedef struct ClaheScratch {
    LevelRow luma, corners[4], result;
    float shares[BAND_PIXELS];
    TileSpan spans[BAND_PIXELS];
    uint32_t histogram[HISTOGRAM_SIZE];
} ClaheScratch;

static imgpipe_format luma_format(const Pass *pass)
{
    return format_make(1, format_is_16bit(pass->from.shape.format));
}

static uint8_t *table_of(const Pass *pass, Tiling tiling, int column, int row)
{
    const size_t size = clahe_table_length(tiling) * format_sample_size(luma_format(pass));
    return pass->shared_scratch + ((size_t)row * pass->kernel->clahe.tiles + column) * size;
}

/* ---- The tables ---- */

static void count_pixels(ClaheScratch *scratch, const Pass *pass, int x, int y, int count)
{
    const imgpipe_format format = pass->from.shape.format;
    const void *levels = view_pixel(&pass->from, x, y);
    if (format_channels(format) > 1) {
        PER_ISA(row_luma)(&scratch->luma, levels, (size_t)count, format);
        levels = &scratch->luma;
    }
    PER_ISA(row_count_levels)(scratch->histogram, levels, (size_t)count, luma_format(pass));
}

static void count_tile(ClaheScratch *scratch, const Pass *pass, Tiling tiling, int column, int row)
{
    const imgpipe_shape shape = pass->from.shape;
    const size_t bins = (size_t)tiling.bins;
    const int left = column * tiling.width, right = left + tiling.width;
    const int inside = imin(right, shape.width);
    memset(scratch->histogram, 0, histogram_span(bins) * sizeof(scratch->histogram[0]));
    for (int i = 0; i < tiling.height; i++) {
        const int y = border_index(row * tiling.height + i, shape.height, BORDER_REFLECT);
        for (int x = left, count; x < right; x += count) {
            count = iclamp(inside - x, 1, BAND_PIXELS);
            count_pixels(scratch, pass, border_index(x, shape.width, BORDER_REFLECT), y, count);
        }
    }
    histogram_fold(scratch->histogram, bins);
}

/* As clahe_bin, but it steps to the bins that get the rest of the excess, and spares a division. */
HOST_DEVICE void make_table(void *restrict table, uint32_t *restrict counts, Tiling tiling,
                            bool is_16bit)
{
    const uint32_t bins = is_16bit ? 65536 : 256;
    uint32_t excess = 0;
    for (uint32_t i = 0; i < bins; i++) {
        const uint32_t kept = counts[i] < tiling.limit ? counts[i] : tiling.limit;
        excess += counts[i] - kept;
        counts[i] = kept;
    }
    for (uint32_t rest = excess % bins, i = 0; i < rest; i++)
        counts[i * (bins / rest)]++;
    for (uint32_t running = 0, i = 0; i < bins; i++)
        counts[i] = running += counts[i] + excess / bins;
    for (size_t i = 0; i < bins; i++)
        sample_set(table, i, is_16bit, clahe_level(tiling, counts[i]));
}

static int compare_levels(const void *a, const void *b)
{
    return *(const uint16_t *)a - *(const uint16_t *)b;
}

static void make_sparse_table(uint16_t *table, const Pass *pass, Tiling tiling, int column, int row)
{
    const imgpipe_shape shape = pass->from.shape;
    const int area = tiling.width * tiling.height;
    uint16_t *samples = table + 1;
    for (int i = 0; i < area; i++) {
        const int x =
            border_index(column * tiling.width + i % tiling.width, shape.width, BORDER_REFLECT);
        const int y =
            border_index(row * tiling.height + i / tiling.width, shape.height, BORDER_REFLECT);
        PER_ISA(row_luma)(&samples[i], view_pixel(&pass->from, x, y), 1, shape.format);
    }
    qsort(samples, (size_t)area, sizeof(*samples), compare_levels);
    uint32_t kept = 0;
    for (int i = 0; i < area; i++)
        if (kept < tiling.limit || samples[kept - tiling.limit] != samples[i])
            samples[kept++] = samples[i];
    table[0] = (uint16_t)kept;
}

static void make_tables(const Pass *pass, Share share)
{
    ClaheScratch *scratch = (ClaheScratch *)share.scratch;
    const Tiling tiling = clahe_tiling(pass->kernel->clahe, pass->from.shape);
    const int tiles = pass->kernel->clahe.tiles;
    for (int i = share_start(share, share.index, tiles * tiles);
         i < share_start(share, share.index + 1, tiles * tiles); i++) {
        uint8_t *table = table_of(pass, tiling, i % tiles, i / tiles);
        if (clahe_is_sparse(tiling)) {
            make_sparse_table((uint16_t *)table, pass, tiling, i % tiles, i / tiles);
            continue;
        }
        count_tile(scratch, pass, tiling, i % tiles, i / tiles);
        if (format_is_16bit(pass->from.shape.format))
            make_table(table, scratch->histogram, tiling, true);
        else
            make_table(table, scratch->histogram, tiling, false);
    }
}

/* ---- The pixels ---- */

static void plan_columns(ClaheScratch *scratch, Band band, int tile_width, int tiles)
{
    TileSpan *span = scratch->spans;
    for (int x = 0; x < band.width; x++) {
        const Between columns = clahe_between(band.left + x, 1 / (float)tile_width, tiles);
        span += x && (columns.first != span->first || columns.second != span->second);
        *span = (TileSpan){columns.first, columns.second, x + 1};
        scratch->shares[x] = columns.share;
    }
}

static void look_up_corners(ClaheScratch *scratch, const Pass *pass, Tiling tiling, Between rows,
                            int width)
{
    const imgpipe_format format = luma_format(pass);
    Step curve = {.kind = STEP_CURVE, .in = format, .out = format};
    const TileSpan *span = scratch->spans;
    for (int x = 0; x < width; x = span++->end) {
        const size_t offset = (size_t)x * format_sample_size(format);
        const size_t count =
            round_up((size_t)(span->end - x), format_is_16bit(format) ? 1 : VECTOR_SIZE);
        for (int i = 0; i < 4; i++) {
            curve.curve.table = table_of(pass, tiling, i % 2 ? span->second : span->first,
                                         i / 2 ? rows.second : rows.first);
            uint8_t *to = (uint8_t *)&scratch->corners[i] + offset;
            if (!clahe_is_sparse(tiling))
                PER_ISA(row_curve)(to, (uint8_t *)&scratch->luma + offset, count, &curve);
            else
                for (int at = x; at < span->end; at++)
                    scratch->corners[i].samples[at] = (uint16_t)clahe_sparse_level(
                        tiling, curve.curve.table, scratch->luma.samples[at]);
        }
    }
}

HOST_DEVICE void blend(void *restrict to, const ClaheScratch *scratch, float down, size_t count,
                       bool is_16bit)
{
    for (size_t i = 0; i < count; i++) {
        const float above =
            clahe_mix((float)sample_get(&scratch->corners[0], i, is_16bit),
                      (float)sample_get(&scratch->corners[1], i, is_16bit), scratch->shares[i]);
        const float below =
            clahe_mix((float)sample_get(&scratch->corners[2], i, is_16bit),
                      (float)sample_get(&scratch->corners[3], i, is_16bit), scratch->shares[i]);
        sample_set(to, i, is_16bit,
                   pixel_round(clahe_mix(above, below, down), is_16bit ? UINT16_MAX : UINT8_MAX));
    }
}

static void equalize_band(const Pass *pass, Band band, void *memory)
{
    ClaheScratch *scratch = memory;
    const imgpipe_format format = pass->from.shape.format;
    const Clahe clahe = pass->kernel->clahe;
    const Tiling tiling = clahe_tiling(clahe, pass->from.shape);
    const size_t count = (size_t)band.width;
    plan_columns(scratch, band, tiling.width, clahe.tiles);
    for (int y = band.top; y < band.bottom; y++) {
        const Between rows = clahe_between(y, 1 / (float)tiling.height, clahe.tiles);
        const uint8_t *from = view_pixel(&pass->from, band.left, y);
        uint8_t *to = view_pixel(&pass->to, band.left, y);
        void *result = format_channels(format) > 1 ? (void *)&scratch->result : to;
        PER_ISA(row_luma)(&scratch->luma, from, count, format);
        look_up_corners(scratch, pass, tiling, rows, band.width);
        if (format_is_16bit(format))
            blend(result, scratch, rows.share, count, true);
        else
            blend(result, scratch, rows.share, count, false);
        if (result != to)
            PER_ISA(row_set_luma)(to, from, count, format, &scratch->luma, result);
        pass_stored(pass, band.left, y, count);
    }
}

static void equalize(const Pass *pass, Share share)
{
    each_band(pass, share, BAND_PIXELS, equalize_band);
}

static size_t scratch_size(const Pass *pass)
{
    (void)pass;
    return sizeof(ClaheScratch);
}

const CpuKernel PER_ISA(cpu_clahe) = {scratch_size, {make_tables, equalize}};
