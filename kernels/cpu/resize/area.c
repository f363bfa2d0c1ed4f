/*
 * Shrinking by fractions. Float sums must run along the rows first, and in order, which leaves
 * nothing for a vector to do within a row. So a vector holds one column of a group of rows.
 */
#include "kernels/cpu/resize/resize.h"
#include "kernels/cpu/transpose.h"

enum { CELL_SIZE = sizeof(float), GROUP_ROWS = VECTOR_SIZE / CELL_SIZE };

/* A band stands for this many source columns at most, unless one of its pixels stands for more. */
enum { AREA_PIXELS = 1024, AREA_SAMPLES = 4 * AREA_PIXELS };

typedef struct Area {
    VecF32 across[AREA_SAMPLES];                        /* the sums along the group's rows */
    float lines[GROUP_ROWS][AREA_SAMPLES + GROUP_ROWS]; /* the same, transposed */
    float sums[AREA_SAMPLES];
    Taps columns[AREA_PIXELS]; /* counted from the band's first source column */
    VecI32 source[];           /* four bytes of each row, then the next four */
} Area;

/* Returns the rows taken. */
static int load_group(Area *area, const imgpipe_view *from, int left, int width, int top)
{
    const int rows = imin(GROUP_ROWS, from->shape.height - top);
    const size_t size = (size_t)width * format_pixel_size(from->shape.format);
    const size_t cells = size / CELL_SIZE;
    const Grid group = {view_pixel(from, left, top), from->stride};
    PER_ISA(transpose)((Grid){(uint8_t *)area->source, VECTOR_SIZE}, group, cells, rows, CELL_SIZE);
    uint8_t *last = (uint8_t *)&area->source[cells];
    for (size_t i = 0; i < size % CELL_SIZE; i++)
        for (int y = 0; y < rows; y++)
            last[y * CELL_SIZE + i] = group.data[y * group.stride + cells * CELL_SIZE + i];
    return rows;
}

HOST_DEVICE VecF32 column_at(const Area *area, size_t sample, bool is_16bit)
{
    const size_t byte = sample << is_16bit;
    const VecI32 cells = area->source[byte / CELL_SIZE] >> (int)(byte % CELL_SIZE * 8);
    return __builtin_convertvector(cells & (is_16bit ? UINT16_MAX : UINT8_MAX), VecF32);
}

HOST_DEVICE void sum_across(Area *area, int width, size_t channels, bool is_16bit)
{
    for (int x = 0; x < width; x++) {
        const Taps taps = area->columns[x];
        const size_t last = (size_t)(taps.first + taps.count - 1) * channels;
        size_t at = (size_t)taps.first * channels;
        VecF32 sums[4];
        for (size_t c = 0; c < channels; c++)
            sums[c] = column_at(area, at + c, is_16bit) * taps.head;
        for (at += channels; at < last; at += channels)
            for (size_t c = 0; c < channels; c++)
                sums[c] += column_at(area, at + c, is_16bit) * taps.body;
        for (size_t c = 0; c < channels; c++)
            area->across[x * channels + c] =
                taps.count > 1 ? sums[c] + column_at(area, last + c, is_16bit) * taps.tail
                               : sums[c];
    }
}

static void make_lines(Area *area, int width, imgpipe_format format)
{
    FOR_ANY_FORMAT(format, sum_across, area, width);
    const Grid lines = {(uint8_t *)area->lines, sizeof(area->lines[0])};
    const Grid across = {(uint8_t *)area->across, sizeof(VecF32)};
    const size_t count = (size_t)width * format_channels(format);
    PER_ISA(transpose)(lines, across, GROUP_ROWS, count, CELL_SIZE);
}

static void add_line(float *restrict sums, const float *line, float weight, size_t count,
                     bool is_first)
{
    for (size_t i = 0; i < count; i++)
        sums[i] = is_first ? line[i] * weight : sums[i] + line[i] * weight;
}

HOST_DEVICE void store_levels(void *restrict to, const float *sums, size_t count, bool is_16bit)
{
    for (size_t i = 0; i < count; i++)
        sample_set(to, i, is_16bit, pixel_round(sums[i], is_16bit ? UINT16_MAX : UINT8_MAX));
}

static void area_band(const Pass *pass, Band band, void *scratch)
{
    Area *area = scratch;
    const imgpipe_format format = pass->to.shape.format;
    const size_t count = (size_t)band.width * format_channels(format);
    const int left = column_taps(pass, METHOD_AREA, band.left).first;
    int width = 0;
    for (int x = 0; x < band.width; x++) {
        Taps *taps = &area->columns[x];
        *taps = column_taps(pass, METHOD_AREA, band.left + x);
        taps->first -= left;
        width = imax(width, taps->first + taps->count);
    }
    for (int y = band.top, top = 0, rows = 0; y < band.bottom; y++) {
        const Taps taps = row_taps(pass, METHOD_AREA, y);
        for (int i = 0; i < taps.count; i++) {
            const int row = taps.first + i;
            if (row >= top + rows) {
                top = row;
                rows = load_group(area, &pass->from, left, width, top);
                make_lines(area, band.width, format);
            }
            add_line(area->sums, area->lines[row - top], taps_weight(taps, i), count, i == 0);
        }
        uint8_t *to = view_pixel(&pass->to, band.left, y);
        if (format_is_16bit(format))
            store_levels(to, area->sums, count, true);
        else
            store_levels(to, area->sums, count, false);
        pass_stored(pass, band.left, y, (size_t)band.width);
    }
}

static int band_width(const Pass *pass)
{
    return imax(AREA_PIXELS / shrink_factor(pass), 1);
}

/* A band may touch a part of one more column on either side. */
static size_t scratch_size(const Pass *pass)
{
    const size_t width = (size_t)imax(AREA_PIXELS, shrink_factor(pass)) + 2;
    return sizeof(Area) +
           ceil_div(width * format_pixel_size(pass->to.shape.format), CELL_SIZE) * sizeof(VecI32);
}

const Resizer PER_ISA(resize_area) = {scratch_size, band_width, area_band};
