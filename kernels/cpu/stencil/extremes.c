/*
 * The least or greatest sample in a shape that narrows outwards from its middle row. The widest
 * rows are folded into a line, which is spread sideways by as much as they overhang the next
 * widest. Those then join it, and so on: a shape costs its height plus its width at most.
 */
#include "kernels/cpu/samples.h"
#include "kernels/cpu/stencil/scan.h"

/* The most places that one pass spreads a line over, and the tallest rectangle folded row by row.
 */
enum { SPREAD = 5, FEW_ROWS = 5 };

/* `to` may be a source, or lie before one in the same line. */
HOST_DEVICE void fold_vectors(uint8_t *to, uint8_t *const *sources, size_t size, Ahead ahead,
                              bool is_max, bool is_16bit, int count)
{
    enum { AT_ONCE = 4 };
    const uint8_t *from[MAX_WINDOW + SPREAD]; /* which no store can be thought to change */
    memcpy(from, sources, count * sizeof(from[0]));
    for (size_t at = 0; at < size; at += AT_ONCE * sizeof(Vector)) {
        if (ahead.source)
            fetch_ahead(ahead, at, AT_ONCE * sizeof(Vector));
        Vector extremes[AT_ONCE];
        for (size_t v = 0; v < AT_ONCE; v++)
            extremes[v] = vector_load(from[0] + at + v * VECTOR_SIZE);
        for (int i = 1; i < count; i++)
            for (size_t v = 0; v < AT_ONCE; v++)
                extremes[v] = samples_extreme(
                    extremes[v], vector_load(from[i] + at + v * VECTOR_SIZE), is_max, is_16bit);
        for (size_t v = 0; v < AT_ONCE; v++)
            store_within(to, at + v * VECTOR_SIZE, size, extremes[v]);
    }
}

HOST_DEVICE void fold_counted(uint8_t *to, uint8_t *const *sources, int count, size_t size,
                              Ahead ahead, bool is_max, bool is_16bit)
{
    switch (count) {
    case 2:
        return fold_vectors(to, sources, size, ahead, is_max, is_16bit, 2);
    case 3:
        return fold_vectors(to, sources, size, ahead, is_max, is_16bit, 3);
    case 4:
        return fold_vectors(to, sources, size, ahead, is_max, is_16bit, 4);
    case 5:
        return fold_vectors(to, sources, size, ahead, is_max, is_16bit, 5);
    default:
        return fold_vectors(to, sources, size, ahead, is_max, is_16bit, count);
    }
}

static void fold(const StencilScan *scan, uint8_t *to, uint8_t *const *sources, int count,
                 size_t size)
{
    /* Only a row's last fold fetches ahead. */
    const Ahead ahead = to == scan_target(scan) ? scan->ahead : (Ahead){0};
    if (scan->stencil->kind == STENCIL_MAX)
        FOR_SAMPLE_SIZE(scan->format, fold_counted, to, sources, count, size, ahead, true);
    else
        FOR_SAMPLE_SIZE(scan->format, fold_counted, to, sources, count, size, ahead, false);
}

/* Rows whose extreme is still to be taken, over `width` pixels from each place. */
typedef struct Pending {
    uint8_t *line;
    int width, count;
    uint8_t *sources[MAX_WINDOW + SPREAD];
} Pending;

/* Spreads until only `width` pixels are left to take. Each pass builds on the one before. */
static void spread(const StencilScan *scan, Pending *pending, int width)
{
    const int wanted = pending->width - width + 1;
    for (int covered = 1; covered < wanted;) {
        if (pending->count > 1) {
            const size_t size = scan->size + (pending->width - covered) * scan->pixel;
            fold(scan, pending->line, pending->sources, pending->count,
                 round_up(size, VECTOR_SIZE));
            pending->sources[0] = pending->line;
        }
        const int next = imin(covered * SPREAD, wanted);
        pending->count = 1;
        for (int x = covered; x < next; x += covered)
            pending->sources[pending->count++] =
                pending->sources[0] + imin(x, next - covered) * scan->pixel;
        covered = next;
    }
    pending->width = width;
}

static void gather_shape(const StencilScan *scan, Pending *pending)
{
    const Stencil *stencil = scan->stencil;
    const int before = stencil->size / 2, after = stencil_after(stencil);
    for (int i = 0; i < stencil->size; i++) {
        const int row = i % 2 ? before - (i + 1) / 2 : before + i / 2;
        const int reach = stencil->reaches[row];
        spread(scan, pending, reach + 1 + imin(reach, after));
        pending->sources[pending->count++] =
            line_buffer_rows(&scan->loaded)[row] + (before - reach) * scan->pixel;
    }
}

/*
 * Van Herk's way down a tall rectangle. Once in a window's height, each loaded row becomes the
 * extreme of itself and those below it. `fresh` has that of the rows that have come since.
 */
static void gather_rectangle(const StencilScan *scan, Pending *pending, uint8_t *fresh)
{
    const int size = scan->stencil->size, since = (scan->y - scan->band.top) % size;
    const size_t span = round_up(scan->span, VECTOR_SIZE);
    uint8_t *const *rows = line_buffer_rows(&scan->loaded);
    pending->sources[pending->count++] = rows[0];
    if (!since) {
        for (int i = size - 2; i >= 0; i--)
            fold(scan, rows[i], rows + i, 2, span);
        return;
    }
    fold(scan, fresh, (uint8_t *const[]){rows[size - 1], fresh}, since == 1 ? 1 : 2, span);
    pending->sources[pending->count++] = fresh;
}

void PER_ISA(stencil_extreme)(StencilScan *scan)
{
    const Stencil *stencil = scan->stencil;
    Pending pending = {.line = scan_alloc(scan, scan->pitch)};
    uint8_t *fresh = scan_alloc(scan, scan->pitch);
    scan_keep_rows(scan, stencil->size);
    while (scan_next(scan)) {
        if (!scan_is_ready(scan))
            continue;
        pending.width = stencil->size;
        pending.count = 0;
        if (stencil->is_rectangle && stencil->size > FEW_ROWS)
            gather_rectangle(scan, &pending, fresh);
        else
            gather_shape(scan, &pending);
        spread(scan, &pending, 1);
        fold(scan, scan_target(scan), pending.sources, pending.count, scan->size);
        scan_finish(scan);
    }
}
