/*
 * A stencil goes down an image in bands of columns, so that the rows of its window stay in the
 * cache however wide the image is. Every method has this form:
 *
 *     scan_keep_rows(scan, count), and scan_alloc for whatever else it needs
 *     while (scan_next(scan))
 *         if (scan_is_ready(scan))
 *             fill scan_target(scan), then scan_finish(scan)
 *
 * A scan without scratch has no rows either. Running a method on one measures its scratch.
 */
#ifndef KERNELS_CPU_STENCIL_SCAN_H
#define KERNELS_CPU_STENCIL_SCAN_H

#include <assert.h>

#include "kernels/cpu/band.h"

/* A ring of the latest rows. Each is listed twice, so that they are always an array, in order. */
typedef struct LineBuffer {
    int count, oldest;
    uint8_t *rows[2 * (MAX_WINDOW + 1)];
} LineBuffer;

/* The band's next rows in the images, which a busy loop can have fetched as it goes. */
typedef struct Ahead {
    const uint8_t *source, *target;
} Ahead;

HOST_DEVICE void fetch_ahead(Ahead ahead, size_t at, size_t size)
{
    for (size_t line = 0; line < size; line += CACHE_LINE) {
        __builtin_prefetch(ahead.source + at + line);
        __builtin_prefetch(ahead.target + at + line);
    }
}

typedef struct StencilScan {
    const Pass *pass;
    const Stencil *stencil;
    imgpipe_format format;
    Band band;
    int y; /* the row whose window ends with the newest of `loaded` */
    /* In bytes: a pixel, a row of results, a row with its margins, and a line of the scratch. */
    size_t pixel, size, span, pitch;
    uint8_t *scratch;
    size_t taken;
    Ahead ahead;
    LineBuffer loaded; /* rows with their margins, from the first sample of the first window */
} StencilScan;

typedef void StencilMethod(StencilScan *scan);

StencilMethod PER_ISA(stencil_gauss), PER_ISA(stencil_float_gauss), PER_ISA(stencil_box),
    PER_ISA(stencil_sauvola), PER_ISA(stencil_conv), PER_ISA(stencil_sobel),
    PER_ISA(stencil_median), PER_ISA(stencil_histogram_median), PER_ISA(stencil_extreme);

#define scan_load PER_ISA(scan_load)
void scan_load(StencilScan *scan);

/* Loads the next row, and returns false after the last. */
static inline bool scan_next(StencilScan *scan)
{
    if (!scan->scratch || ++scan->y == scan->band.bottom)
        return false;
    scan_load(scan);
    return true;
}

/* Does the rest for a row of results: the stencil's finish, alpha, and the map on its stores. */
#define scan_finish PER_ISA(scan_finish)
void scan_finish(const StencilScan *scan);

/* Loops may run on into this many bytes after a line's span, and make nonsense of them. */
enum { LINE_SLACK = 4 * VECTOR_SIZE };

/* `size` must be a multiple of the cache line, as the pitch is. */
static inline void *scan_alloc(StencilScan *scan, size_t size)
{
    scan->taken += size;
    return scan->scratch ? scan->scratch + scan->taken - size : NULL;
}

static inline void *scan_alloc_zeros(StencilScan *scan, size_t size)
{
    void *part = scan_alloc(scan, size);
    return scan->scratch ? memset(part, 0, size) : NULL;
}

static inline void line_buffer_init(LineBuffer *lines, StencilScan *scan, int count, size_t pitch)
{
    assert(count > 0);
    lines->count = count;
    lines->oldest = 0;
    for (int i = 0; i < count; i++)
        lines->rows[i] = lines->rows[count + i] = scan_alloc(scan, pitch);
}

/* Makes the oldest row the newest, and returns it to be filled. */
static inline uint8_t *line_buffer_push(LineBuffer *lines)
{
    uint8_t *row = lines->rows[lines->oldest];
    lines->oldest = lines->oldest + 1 == lines->count ? 0 : lines->oldest + 1;
    return row;
}

/* From the oldest to the newest. */
static inline uint8_t *const *line_buffer_rows(const LineBuffer *lines)
{
    return lines->rows + lines->oldest;
}

static inline uint8_t *line_buffer_newest(const LineBuffer *lines)
{
    return line_buffer_rows(lines)[lines->count - 1];
}

/* A finish looks back to the window's own row, so that one is kept whatever the count. */
static inline void scan_keep_rows(StencilScan *scan, int count)
{
    const int least = scan->stencil->finish ? stencil_after(scan->stencil) + 1 : 1;
    line_buffer_init(&scan->loaded, scan, imax(count, least), scan->pitch);
}

/* The samples that the windows of the present row belong to. */
static inline const uint8_t *scan_own(const StencilScan *scan)
{
    const LineBuffer *loaded = &scan->loaded;
    return line_buffer_rows(loaded)[loaded->count - 1 - stencil_after(scan->stencil)] +
           (size_t)(scan->stencil->size / 2) * scan->pixel;
}

static inline bool scan_is_ready(const StencilScan *scan)
{
    return scan->y >= scan->band.top;
}

/* Has `scan->size` bytes, and no slack. */
static inline void *scan_target(const StencilScan *scan)
{
    return view_pixel(&scan->pass->to, scan->band.left, scan->y);
}

#endif
