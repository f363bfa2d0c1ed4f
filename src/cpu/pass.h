/* One stage of one image, as the CPU's kernels see it. */
#ifndef CPU_PASS_H
#define CPU_PASS_H

#include "kernels/cpu/rows.h"
#include "src/base/view.h"

struct Pass {
    const RowKernels *kernels;
    const Kernel *kernel;
    const Numbers *numbers;
    Findings *findings;
    Map map; /* on its loads, with every table in place */
    const Map *after;
    Measure measure;
    imgpipe_view from, other, to;
    uint8_t *scratch; /* which all threads share */
    int margin; /* the rows of `from` above the first of `to`, which only a stencil may have */
};

/* Runs a map on `count` neighbouring pixels. `to` may be `from` if the map keeps the format. */
void map_pixels(const RowKernels *kernels, const Map *map, uint8_t *to, const uint8_t *from,
                size_t count);

/* Pixels from (x, y) as the work is to see them: where they lie, or in `room` if a map rides. */
static inline const uint8_t *pass_load(const Pass *pass, int x, int y, size_t count, uint8_t *room)
{
    const uint8_t *from = view_pixel(&pass->from, x, y);
    if (!pass->map.count)
        return from;
    map_pixels(pass->kernels, &pass->map, room, from, count);
    return room;
}

/* Work calls this for the pixels that it has just written, while they are in the cache. */
static inline void pass_stored(const Pass *pass, int x, int y, size_t count)
{
    const Map *after = pass->after;
    uint8_t *to = view_pixel(&pass->to, x, y);
    if (after->count)
        map_pixels(pass->kernels, after, to, to, count);
}

#endif
