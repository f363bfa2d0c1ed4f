/* One stage of one image, as the CPU's kernels see it. */
#ifndef CPU_PASS_H
#define CPU_PASS_H

#include "kernels/cpu/rows.h"
#include "src/core/view.h"
#include "src/plan/plan.h"

struct Pass {
    const RowKernels *kernels;
    const Stage *stage;
    Map map; /* the stage's, with every table in place */
    imgpipe_view from, to, kept;
    uint8_t *work; /* stage_work_size bytes, which all threads share */
    int margin;    /* the rows of `from` above the first of `to`, which only a stencil may have */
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
    const Map *after = &pass->stage->after;
    uint8_t *to = view_pixel(&pass->to, x, y);
    if (after->count)
        map_pixels(pass->kernels, after, to, to, count);
}

#endif
