/* Medians of large windows, from a histogram that slides along the row. */
#include "kernels/cpu/stencil/scan.h"

/* ---- 8 bits, in constant time (Perreault and Hebert) ---- */

/*
 * Each column has a histogram of its samples' high digits, and for each of those, one of their low
 * digits. A bin counts the digits up to its own, so that finding a rank is one comparison.
 */
enum { DIGITS = 16 };
typedef U8x16 ColumnBins;
typedef U16x16 WindowBins;

typedef struct Columns {
    ColumnBins *high, *low; /* the latter has `pitch` columns for each high digit */
    size_t pitch;
} Columns;

HOST_DEVICE ColumnBins bins_from(int digit)
{
    static const uint8_t step[2 * DIGITS] = {
        [DIGITS] = 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    ColumnBins bins;
    memcpy(&bins, step + DIGITS - digit, sizeof(bins));
    return bins;
}

/* `lost` is NULL while no row has left the window. */
HOST_DEVICE void slide_columns(Columns columns, const uint8_t *gained, const uint8_t *lost,
                               size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const int in = gained[i], out = lost ? lost[i] : 0;
        columns.high[i] += bins_from(in / DIGITS) - bins_from(lost ? out / DIGITS : DIGITS);
        columns.low[in / DIGITS * columns.pitch + i] += bins_from(in % DIGITS);
        if (lost)
            columns.low[out / DIGITS * columns.pitch + i] -= bins_from(out % DIGITS);
    }
}

/* Brings the window at `from` to `to`, or sums it afresh if that is cheaper. */
HOST_DEVICE void slide_window(WindowBins *window, const ColumnBins *columns, ptrdiff_t from,
                              ptrdiff_t to, ptrdiff_t across, ptrdiff_t step)
{
    WindowBins bins = {0};
    if (2 * (to - from) > across) {
        for (ptrdiff_t i = to; i < to + across; i += step)
            add_difference_x16(&bins, columns[i], (ColumnBins){0});
    } else {
        bins = *window;
        for (ptrdiff_t i = from; i < to; i += step)
            add_difference_x16(&bins, columns[i + across], columns[i]);
    }
    *window = bins;
}

/* One channel. The window's low digits are brought up to date only where the median falls. */
static void narrow_medians(uint8_t *to, Columns columns, const StencilScan *scan, ptrdiff_t channel)
{
    const int size = scan->stencil->size, half = size * size / 2;
    const ptrdiff_t step = (ptrdiff_t)scan->pixel, across = size * step, end = scan->size;
    WindowBins high = {0}, low[DIGITS] = {0};
    ptrdiff_t places[DIGITS];
    for (int digit = 0; digit < DIGITS; digit++)
        places[digit] = -across;
    slide_window(&high, columns.high, -across, channel, across, step);
    for (ptrdiff_t i = channel; i < end; i += step) {
        const int digit = first_above_x16(&high, half);
        uint16_t below[1 + DIGITS] = {0};
        memcpy(below + 1, &high, sizeof(high));
        slide_window(&low[digit], columns.low + digit * columns.pitch, places[digit], i, across,
                     step);
        places[digit] = i;
        to[i] = (uint8_t)(digit * DIGITS + first_above_x16(&low[digit], half - below[digit]));
        add_difference_x16(&high, columns.high[i + across], columns.high[i]);
    }
}

static void median_by_columns(StencilScan *scan)
{
    Columns columns = {.pitch = scan->pitch + CACHE_LINE / sizeof(ColumnBins)};
    columns.high = scan_alloc_zeros(scan, columns.pitch * sizeof(ColumnBins));
    columns.low = scan_alloc_zeros(scan, DIGITS * columns.pitch * sizeof(ColumnBins));
    scan_keep_rows(scan, scan->stencil->size + 1);
    while (scan_next(scan)) {
        const uint8_t *gained = line_buffer_newest(&scan->loaded);
        if (scan->y > scan->band.top)
            slide_columns(columns, gained, line_buffer_rows(&scan->loaded)[0], scan->span);
        else
            slide_columns(columns, gained, NULL, scan->span);
        if (!scan_is_ready(scan))
            continue;
        for (int channel = 0; channel < format_colours(scan->format); channel++)
            narrow_medians(scan_target(scan), columns, scan, channel);
        scan_finish(scan);
    }
}

/* ---- 16 bits, where a column's histogram would be too large: in the window's height (Huang) ----
 */

enum { LEVELS = 1 << 16, BLOCK = 64 };

typedef struct WindowHistogram {
    uint16_t levels[LEVELS], blocks[LEVELS / BLOCK];
} WindowHistogram;

/* Where the last search ended, and how many of the window's samples lie below that level. */
typedef struct MedianCursor {
    int level, below;
} MedianCursor;

HOST_DEVICE void count_column(WindowHistogram *restrict histogram, MedianCursor *cursor,
                              const StencilScan *scan, size_t i, int change)
{
    uint8_t *const *rows = line_buffer_rows(&scan->loaded);
    for (int y = 0; y < scan->stencil->size; y++) {
        const unsigned level = (unsigned)sample_get(rows[y], i, true);
        histogram->levels[level] += change;
        histogram->blocks[level / BLOCK] += change;
        cursor->below += (int)level < cursor->level ? change : 0;
    }
}

HOST_DEVICE MedianCursor seek(const WindowHistogram *histogram, MedianCursor at, int rank)
{
    while (at.below > rank && at.level % BLOCK)
        at.below -= histogram->levels[--at.level];
    for (; at.below > rank; at.level -= BLOCK)
        at.below -= histogram->blocks[at.level / BLOCK - 1];
    while (at.below + histogram->levels[at.level] <= rank) {
        const int block = histogram->blocks[at.level / BLOCK];
        const bool skips = at.level % BLOCK == 0 && at.below + block <= rank;
        at.below += skips ? block : histogram->levels[at.level];
        at.level += skips ? BLOCK : 1;
    }
    return at;
}

/* One channel. Leaves the histogram empty, as it finds it. */
static void medians_16bit(uint16_t *to, WindowHistogram *histogram, const StencilScan *scan,
                          size_t channel)
{
    const int size = scan->stencil->size;
    const size_t step = scan->pixel / 2, count = scan->size / 2, last = (size - 1) * step;
    MedianCursor cursor = {0, 0};
    for (size_t i = channel; i < last; i += step)
        count_column(histogram, &cursor, scan, i, 1);
    for (size_t i = channel; i < count; i += step) {
        count_column(histogram, &cursor, scan, i + last, 1);
        cursor = seek(histogram, cursor, size * size / 2);
        to[i] = (uint16_t)cursor.level;
        count_column(histogram, &cursor, scan, i, -1);
    }
    for (size_t i = channel; i < last; i += step)
        count_column(histogram, &cursor, scan, count + i, -1);
}

static void median_by_sliding(StencilScan *scan)
{
    WindowHistogram *histogram = scan_alloc_zeros(scan, sizeof(*histogram));
    scan_keep_rows(scan, scan->stencil->size);
    while (scan_next(scan)) {
        if (!scan_is_ready(scan))
            continue;
        for (int channel = 0; channel < format_colours(scan->format); channel++)
            medians_16bit(scan_target(scan), histogram, scan, (size_t)channel);
        scan_finish(scan);
    }
}

void PER_ISA(stencil_histogram_median)(StencilScan *scan)
{
    if (format_is_16bit(scan->format))
        median_by_sliding(scan);
    else
        median_by_columns(scan);
}
