/* Where a run of a warp's result lies in the source. */
#ifndef KERNELS_CPU_GEOMETRY_SPOTS_H
#define KERNELS_CPU_GEOMETRY_SPOTS_H

#include "kernels/cpu/pass.h"

enum { RUN_PIXELS = PERSPECTIVE_BLOCK };

/* What the runs below each other share. The last pixel of a row stands in for those beyond it. */
typedef struct RunColumns {
    _Alignas(CACHE_LINE) int32_t x[RUN_PIXELS];
    int32_t y[RUN_PIXELS];
    float steps[RUN_PIXELS];
    int left, count;
} RunColumns;

/* The spots count from the pixel (left, top), and have a share in their low bytes. */
typedef struct Spots {
    _Alignas(CACHE_LINE) int32_t x[RUN_PIXELS];
    int32_t y[RUN_PIXELS];
    int64_t left, top;
    int across, down; /* their whole parts are no more than this */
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
            columns->steps[i] = (float)imin(i, count - 1);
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

static inline void project_each(Spots *restrict spots, const RunColumns *columns,
                                const Warping *warp, int block, int y)
{
    for (int i = 0, steps = columns->left % block; i < RUN_PIXELS; i++) {
        const int x = columns->left + imin(i, columns->count - 1);
        const FixedPoint place =
            perspective_place(perspective_ray(warp, x - steps, steps, y), warp->is_nearest);
        spots->x[i] = (int32_t)place.x;
        spots->y[i] = (int32_t)place.y;
        if (i + 1 < columns->count)
            steps = steps + 1 < block ? steps + 1 : 0;
    }
    spots->across = spread_places(spots->x, &spots->left);
    spots->down = spread_places(spots->y, &spots->top);
}

/*
 * In perspective, a coordinate is start + slope * t, with t = i / (1 + bend * i). Within a run,
 * floats come so near to that that only spots beside a line of the grid need the exact formula.
 */
enum { ESTIMATE_BITS = 20, ESTIMATE_MAX_SPAN = 1024 };

typedef struct Estimate {
    float start, slope; /* with ESTIMATE_BITS after the point */
    int32_t doubt;      /* the most that it may be off */
} Estimate;

/* Returns how far the spots spread, or -1 if that is too far. `start` has the rounding added. */
HOST_DEVICE int estimate_axis(Estimate *estimate, int64_t *least, double start, double slope,
                              double last_t)
{
    const double span = fabs(slope * last_t), one = 1 << ESTIMATE_BITS, spare = 1.0 / 64;
    if (!(span < ESTIMATE_MAX_SPAN && fabs(start) < WARP_MAX_REACH))
        return -1;
    const double low = floor(start + (slope * last_t - span) / 2 - spare);
    *least = (int64_t)low;
    /* Nine roundings, each of 2^-24 of the span, and a conversion. */
    *estimate = (Estimate){(float)((start - low) * one), (float)(slope * one),
                           (int32_t)(span * 9 / 16) + 4};
    return (int)(start + (slope * last_t + span) / 2 + spare - low);
}

/* Returns bits that differ between the least and the most that the spots could be. */
HOST_DEVICE VecI32 estimate_spots(int32_t *spots, Estimate estimate, VecF32 t, int32_t mask)
{
    const VecI32 guess = __builtin_convertvector(
        multiply_add_f32(t, estimate.slope, (VecF32){0} + estimate.start), VecI32);
    vector_store(spots, (Vector)(guess >> (ESTIMATE_BITS - SHARE_BITS) & mask));
    return (guess - estimate.doubt) ^ (guess + estimate.doubt);
}

/* For a run that is one of OpenCV's blocks. Returns false if the horizon is near. */
HOST_DEVICE bool project_run(Spots *restrict spots, const RunColumns *restrict columns,
                             const Warping *restrict warp, int y, bool is_nearest)
{
    enum { LANES = VECTOR_SIZE / sizeof(float) };
    const double(*m)[3] = warp->inverse;
    const int grid = is_nearest ? 0 : GRID_BITS, last = columns->count - 1;
    const Ray first = perspective_ray(warp, columns->left, 0, y);
    const double scale = 1 / first.w, bend = m[2][0] * scale, rounding = 0.5 / (1 << grid);
    const double u = first.x * scale, v = first.y * scale, last_t = last / (1 + bend * last);
    Estimate across = {0}, down = {0};
    if (!last || !(fabs(bend) < 0.25 / RUN_PIXELS))
        return false;
    spots->across =
        estimate_axis(&across, &spots->left, u + rounding, m[0][0] * scale - u * bend, last_t);
    spots->down =
        estimate_axis(&down, &spots->top, v + rounding, m[1][0] * scale - v * bend, last_t);
    if (spots->across < 0 || spots->down < 0)
        return false;
    const int32_t mask = -(1 << (SHARE_BITS - grid));
    for (int at = 0; at < RUN_PIXELS; at += LANES) {
        const VecF32 steps = (VecF32)vector_load(columns->steps + at);
        const VecF32 t = steps / multiply_add_f32(steps, (float)bend, (VecF32){0} + 1);
        const VecI32 doubts = estimate_spots(spots->x + at, across, t, mask) |
                              estimate_spots(spots->y + at, down, t, mask);
        if (__builtin_expect(!any_bit_set((Vector)(doubts >> (ESTIMATE_BITS - grid))), true))
            continue;
#pragma GCC unroll 1
        for (int i = 0; i < LANES; i++) {
            uint64_t strays = 0;
            const FixedPoint place =
                perspective_divide(perspective_ray(warp, columns->left, columns->steps[at + i], y),
                                   is_nearest, &strays);
            spots->x[at + i] = (int32_t)place.x - (int32_t)spots->left * (1 << SHARE_BITS);
            spots->y[at + i] = (int32_t)place.y - (int32_t)spots->top * (1 << SHARE_BITS);
        }
    }
    return true;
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
        if (block != RUN_PIXELS ||
            !(warp->is_nearest ? project_run(spots, columns, warp, y, true)
                               : project_run(spots, columns, warp, y, false)))
            project_each(spots, columns, warp, block, y);
    }
}

#endif
