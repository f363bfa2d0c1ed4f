/*
 * A stencil goes down an image in bands of columns, so that the rows of its window stay in the
 * cache however wide the image is. Every method has this form:
 *
 *     sweep_keep_rows(sweep, count), and sweep_take for whatever else it needs
 *     while (sweep_next(sweep))
 *         if (sweep_is_ready(sweep))
 *             fill sweep_target(sweep), then sweep_finish(sweep)
 *
 * A sweep without a room has no rows either. Running a method on one measures the room it takes.
 */
#ifndef KERNELS_CPU_SWEEP_H
#define KERNELS_CPU_SWEEP_H

#include <assert.h>

#include "kernels/cpu/band.h"

/* The latest rows of something. Each is listed twice, so that any turn of the ring is an array. */
typedef struct Ring {
    int count, oldest;
    uint8_t *rows[2 * (MAX_WINDOW + 1)];
} Ring;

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

typedef struct Sweep {
    const Pass *pass;
    const Stencil *stencil;
    imgpipe_format format;
    Band band;
    int y; /* the row whose window ends with the newest of `loaded` */
    /* In bytes: a pixel, a row of results, a row with its margins, and a line of the room. */
    size_t pixel, size, span, pitch;
    uint8_t *room;
    size_t taken;
    Ahead ahead;
    Ring loaded; /* rows with their margins, from the first sample of the first window */
} Sweep;

typedef void StencilMethod(Sweep *sweep);

StencilMethod PER_ISA(stencil_gauss), PER_ISA(stencil_float_gauss), PER_ISA(stencil_box),
    PER_ISA(stencil_sauvola), PER_ISA(stencil_conv), PER_ISA(stencil_sobel),
    PER_ISA(stencil_median), PER_ISA(stencil_histogram_median), PER_ISA(stencil_extreme);

#define sweep_load PER_ISA(sweep_load)
void sweep_load(Sweep *sweep);

/* Loads the next row, and returns false after the last. */
static inline bool sweep_next(Sweep *sweep)
{
    if (!sweep->room || ++sweep->y == sweep->band.bottom)
        return false;
    sweep_load(sweep);
    return true;
}

/* Does the rest for a row of results: the stencil's finish, alpha, and the map on its stores. */
#define sweep_finish PER_ISA(sweep_finish)
void sweep_finish(const Sweep *sweep);

#define copy_alpha PER_ISA(copy_alpha)
void copy_alpha(uint8_t *to, const uint8_t *from, size_t size, imgpipe_format format);

/* Loops may run on into this many bytes after a line's span, and make nonsense of them. */
enum { LINE_SLACK = 4 * VECTOR_SIZE };

/* `size` must be a multiple of the cache line, as the pitch is. */
static inline void *sweep_take(Sweep *sweep, size_t size)
{
    sweep->taken += size;
    return sweep->room ? sweep->room + sweep->taken - size : NULL;
}

static inline void *sweep_take_zeros(Sweep *sweep, size_t size)
{
    void *part = sweep_take(sweep, size);
    return sweep->room ? memset(part, 0, size) : NULL;
}

static inline void ring_start(Ring *ring, Sweep *sweep, int count, size_t pitch)
{
    assert(count > 0);
    ring->count = count;
    ring->oldest = 0;
    for (int i = 0; i < count; i++)
        ring->rows[i] = ring->rows[count + i] = sweep_take(sweep, pitch);
}

/* Makes the oldest row the newest, and returns it to be filled. */
static inline uint8_t *ring_turn(Ring *ring)
{
    uint8_t *row = ring->rows[ring->oldest];
    ring->oldest = ring->oldest + 1 == ring->count ? 0 : ring->oldest + 1;
    return row;
}

/* From the oldest to the newest. */
static inline uint8_t *const *ring_rows(const Ring *ring)
{
    return ring->rows + ring->oldest;
}

static inline uint8_t *ring_newest(const Ring *ring)
{
    return ring_rows(ring)[ring->count - 1];
}

/* A finish looks back to the window's own row, so that one is kept whatever the count. */
static inline void sweep_keep_rows(Sweep *sweep, int count)
{
    const int least = sweep->stencil->finish ? stencil_after(sweep->stencil) + 1 : 1;
    ring_start(&sweep->loaded, sweep, imax(count, least), sweep->pitch);
}

/* The samples that the windows of the present row belong to. */
static inline const uint8_t *sweep_own(const Sweep *sweep)
{
    const Ring *loaded = &sweep->loaded;
    return ring_rows(loaded)[loaded->count - 1 - stencil_after(sweep->stencil)] +
           (size_t)(sweep->stencil->size / 2) * sweep->pixel;
}

static inline bool sweep_is_ready(const Sweep *sweep)
{
    return sweep->y >= sweep->band.top;
}

/* Has `sweep->size` bytes, and no slack. */
static inline void *sweep_target(const Sweep *sweep)
{
    return view_pixel(&sweep->pass->to, sweep->band.left, sweep->y);
}

#endif
