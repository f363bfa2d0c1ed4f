/* Where a run of a warp's result lies in the source. */
#ifndef KERNELS_CPU_GEOMETRY_SPOTS_H
#define KERNELS_CPU_GEOMETRY_SPOTS_H

#include "kernels/cpu/pass.h"

enum { RUN_PIXELS = PERSPECTIVE_BLOCK };

/* What the runs below each other share. The last pixel of a row stands in for those beyond it. */
typedef struct RunColumns {
    _Alignas(CACHE_LINE) int32_t x[RUN_PIXELS];
    int32_t y[RUN_PIXELS];
    double steps[RUN_PIXELS];
    int left, count;
} RunColumns;

/* The spots count from the pixel (left, top), and have a share in their low bytes. */
typedef struct Spots {
    _Alignas(CACHE_LINE) int32_t x[RUN_PIXELS];
    int32_t y[RUN_PIXELS];
    int64_t left, top;
    int across, down; /* the most that their whole parts come to */
} Spots;

_Static_assert(SHARE_BITS == 8, "a share must be a byte");

static inline void find_columns(RunColumns *restrict columns, const Warping *warp, int left,
                                int count)
{
    columns->left = left;
    columns->count = count;
    if (warp->kind == WARP_ROTATION) {
        for (int i = 0; i < RUN_PIXELS; i++) {
            columns->x[i] = imin(i, count - 1) * warp->rotation.cos;
            columns->y[i] = imin(i, count - 1) * -warp->rotation.sin;
        }
    } else if (warp->kind == WARP_AFFINE) {
        for (int i = 0; i < RUN_PIXELS; i++) {
            const AffineTerm term = affine_column(warp, left + imin(i, count - 1));
            columns->x[i] = term.x;
            columns->y[i] = term.y;
        }
    } else {
        for (int i = 0; i < RUN_PIXELS; i++)
            columns->steps[i] = imin(i, count - 1);
    }
}

/* One coordinate along a line, whose ends are its extremes. Gives how far it spreads. */
HOST_DEVICE int spread_line(int32_t *restrict spots, int64_t *least,
                            const int32_t *restrict columns, int64_t row, int bits, uint32_t mask)
{
    const int32_t first = columns[0], last = columns[RUN_PIXELS - 1];
    *least = (row + imin(first, last)) >> bits;
    const uint32_t start = (uint32_t)(row - *least * (1 << bits));
    for (int i = 0; i < RUN_PIXELS; i++)
        spots[i] = (int32_t)((start + (uint32_t)columns[i]) >> (bits - SHARE_BITS) &
                             (mask | ~(uint32_t)UINT8_MAX));
    return (int)(((row + imax(first, last)) >> bits) - *least);
}

/* The same for places in any order. */
HOST_DEVICE int spread_places(int32_t *spots, int64_t *least)
{
    int low = INT32_MAX, high = INT32_MIN;
    for (int i = 0; i < RUN_PIXELS; i++)
        low = imin(low, spots[i]), high = imax(high, spots[i]);
    for (int i = 0; i < RUN_PIXELS; i++)
        spots[i] -= low & ~UINT8_MAX;
    *least = low >> SHARE_BITS;
    return (high >> SHARE_BITS) - (low >> SHARE_BITS);
}

HOST_DEVICE void project_run(Spots *restrict spots, const RunColumns *restrict columns,
                             const Warping *restrict warp, int block, int y, bool is_nearest)
{
    uint64_t strays = 0;
    for (int i = 0; i < RUN_PIXELS; i++) {
        const FixedPoint place = perspective_divide(
            perspective_ray(warp, columns->left, columns->steps[i], y), is_nearest, &strays);
        spots->x[i] = (int32_t)place.x;
        spots->y[i] = (int32_t)place.y;
    }
    for (int i = 0; (strays || block != RUN_PIXELS) && i < RUN_PIXELS; i++) {
        const int x = columns->left + imin(i, columns->count - 1);
        const FixedPoint place =
            perspective_place(perspective_ray(warp, x - x % block, x % block, y), is_nearest);
        spots->x[i] = (int32_t)place.x;
        spots->y[i] = (int32_t)place.y;
    }
    spots->across = spread_places(spots->x, &spots->left);
    spots->down = spread_places(spots->y, &spots->top);
}

HOST_DEVICE void follow_line(Spots *restrict spots, const RunColumns *restrict columns,
                             FixedPoint row, int bits, uint32_t mask)
{
    spots->across = spread_line(spots->x, &spots->left, columns->x, row.x, bits, mask);
    spots->down = spread_line(spots->y, &spots->top, columns->y, row.y, bits, mask);
}

static inline void find_spots(Spots *restrict spots, const RunColumns *restrict columns,
                              const Pass *pass, int y)
{
    const Warping *warp = &pass->numbers->warp;
    const uint32_t mask = share_mask(warp->kind, warp->is_nearest);
    if (warp->kind == WARP_ROTATION) {
        follow_line(spots, columns,
                    rotation_place(warp, pass->from.shape, pass->to.shape, columns->left, y),
                    ROTATION_BITS, mask);
    } else if (warp->kind == WARP_AFFINE) {
        follow_line(spots, columns, affine_place((AffineTerm){0}, affine_row(warp, y)), AFFINE_BITS,
                    mask);
    } else {
        const int block = perspective_block_width(pass->to.shape);
        warp->is_nearest ? project_run(spots, columns, warp, block, y, true)
                         : project_run(spots, columns, warp, block, y, false);
    }
}

#endif
