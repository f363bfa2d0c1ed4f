/* Medians of small windows, a vector of them at a time. */
#include "kernels/cpu/samples.h"
#include "kernels/cpu/stencil/scan.h"

/* ---- Sizes 3 and 5, by sorting networks. The compiler drops what no result needs ---- */

enum { MAX_SORTED = 5 };

HOST_DEVICE void order(Vector *items, int a, int b, bool is_16bit)
{
    const Vector least = samples_min(items[a], items[b], is_16bit);
    items[b] = samples_max(items[a], items[b], is_16bit);
    items[a] = least;
}

HOST_DEVICE void sort(Vector *items, int count, bool is_16bit)
{
    static const uint8_t three[][2] = {{0, 1}, {1, 2}, {0, 1}};
    static const uint8_t five[][2] = {{0, 1}, {3, 4}, {2, 4}, {2, 3}, {0, 3},
                                      {0, 2}, {1, 4}, {1, 3}, {1, 2}};
    const uint8_t(*pairs)[2] = count == 3 ? three : five;
    const size_t steps = count == 3 ? COUNT_OF(three) : COUNT_OF(five);
#pragma GCC unroll 9
    for (size_t i = 0; i < steps; i++)
        order(items, pairs[i][0], pairs[i][1], is_16bit);
}

/* A square that is sorted both ways has its median on or beside its rising diagonal. */
HOST_DEVICE Vector square_median(Vector square[MAX_SORTED][MAX_SORTED], int size, bool is_16bit)
{
    Vector diagonal[MAX_SORTED];
#pragma GCC unroll 5
    for (int i = 0; i < size; i++) {
        sort(square[i], size, is_16bit);
        diagonal[i] = square[i][size - 1 - i];
    }
    sort(diagonal, size, is_16bit);
    if (size == 3)
        return diagonal[1];
    Vector last[3] = {square[0][3], diagonal[2], square[1][4]};
#pragma GCC unroll 3
    for (int i = 1; i < 4; i++) {
        last[0] = samples_max(last[0], square[i][3 - i], is_16bit);
        last[2] = samples_min(last[2], square[i + 1][4 - i], is_16bit);
    }
    sort(last, 3, is_16bit);
    return last[1];
}

/* Each row of a window is sorted once, as it enters, and is kept for the windows below. */
HOST_DEVICE void median_by_sorting(StencilScan *scan, int size, bool is_16bit)
{
    const size_t bytes = scan->size, pixel = scan->pixel;
    LineBuffer sorted;
    line_buffer_init(&sorted, scan, size - 1, size * scan->pitch);
    scan_keep_rows(scan, 1);
    while (scan_next(scan)) {
        const uint8_t *row = line_buffer_newest(&scan->loaded);
        uint8_t *above[MAX_SORTED - 1], *to = scan_is_ready(scan) ? scan_target(scan) : NULL;
        memcpy(above, line_buffer_rows(&sorted), (size - 1) * sizeof(above[0]));
        line_buffer_push(&sorted);
        const Ahead ahead = scan->ahead;
        for (size_t at = 0; at < bytes; at += VECTOR_SIZE) {
            fetch_ahead(ahead, at, VECTOR_SIZE);
            Vector entering[MAX_SORTED], square[MAX_SORTED][MAX_SORTED];
#pragma GCC unroll 5
            for (int x = 0; x < size; x++)
                entering[x] = vector_load(row + at + x * pixel);
            sort(entering, size, is_16bit);
#pragma GCC unroll 5
            for (int rank = 0; rank < size; rank++) {
                const size_t place = at * size + rank * sizeof(Vector);
#pragma GCC unroll 4
                for (int y = 0; y < size - 1; y++)
                    square[rank][y] = vector_load(above[y] + place);
                vector_store(above[0] + place, square[rank][size - 1] = entering[rank]);
            }
            if (to)
                store_within(to, at, bytes, square_median(square, size, is_16bit));
        }
        if (to)
            scan_finish(scan);
    }
}

/* ---- Other sizes, bit by bit. A lane must be able to count the window's samples ---- */

HOST_DEVICE Vector count_below(Vector count, Vector sample, Vector level, bool is_16bit)
{
    return is_16bit ? count_below_u16(count, sample, level) : count_below_u8(count, sample, level);
}

/* The highest level that at most half of the window lies below. */
HOST_DEVICE void select_medians(uint8_t *to, const StencilScan *scan, bool is_16bit)
{
    enum { AT_ONCE = 4 };
    const int size = scan->stencil->size;
    const Vector half = samples_repeat(size * size / 2, is_16bit);
    uint8_t *const *rows = line_buffer_rows(&scan->loaded);
    for (size_t at = 0; at < scan->size; at += AT_ONCE * sizeof(Vector)) {
        Vector levels[AT_ONCE] = {0};
        for (int bit = is_16bit ? 1 << 15 : 1 << 7; bit; bit /= 2) {
            const Vector tried = samples_repeat(bit, is_16bit);
            Vector counts[AT_ONCE] = {0};
            for (int y = 0; y < size; y++)
                for (size_t x = at; x < at + size * scan->pixel; x += scan->pixel)
                    for (size_t v = 0; v < AT_ONCE; v++)
                        counts[v] =
                            count_below(counts[v], vector_load(rows[y] + x + v * VECTOR_SIZE),
                                        levels[v] | tried, is_16bit);
            for (size_t v = 0; v < AT_ONCE; v++)
                levels[v] |= tried & ~samples_below(half, counts[v], is_16bit);
        }
        for (size_t v = 0; v < AT_ONCE; v++)
            store_within(to, at + v * VECTOR_SIZE, scan->size, levels[v]);
    }
}

static void median_by_counting(StencilScan *scan)
{
    scan_keep_rows(scan, scan->stencil->size);
    while (scan_next(scan)) {
        if (!scan_is_ready(scan))
            continue;
        FOR_SAMPLE_SIZE(scan->format, select_medians, scan_target(scan), scan);
        scan_finish(scan);
    }
}

void PER_ISA(stencil_median)(StencilScan *scan)
{
    if (scan->stencil->size == 3)
        FOR_SAMPLE_SIZE(scan->format, median_by_sorting, scan, 3);
    else if (scan->stencil->size == 5)
        FOR_SAMPLE_SIZE(scan->format, median_by_sorting, scan, 5);
    else
        median_by_counting(scan);
}
