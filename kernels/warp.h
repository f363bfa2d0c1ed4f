/* Rotation by any angle, and affine and perspective maps. They differ only in finding the spots. */
#ifndef KERNELS_WARP_H
#define KERNELS_WARP_H

#include <string.h>

#include "kernels/pixel.h"

typedef enum WarpKind { WARP_ROTATION, WARP_AFFINE, WARP_PERSPECTIVE, WARP_KINDS } WarpKind;

/* The bits after the point. OpenCV's spots lie on a grid that is coarser than a share. */
enum { ROTATION_BITS = 24, AFFINE_BITS = 10, SHARE_BITS = 8, GRID_BITS = 5 };

/*
 * An affine map's terms must stay within WARP_MAX_REACH pixels, also WARP_OVERHANG pixels beyond
 * the result, where tiles may end. So they fit 32 bits.
 */
enum { WARP_MAX_REACH = 2000000, WARP_OVERHANG = 128 };

/* Clockwise about the centre. */
typedef struct Rotation {
    int32_t cos, sin;
} Rotation;

typedef struct Warping {
    WarpKind kind;
    bool is_nearest; /* spots are rounded to whole pixels, and nothing is blended */
    union {
        Rotation rotation;
        double inverse[3][3]; /* from the centres of the result's pixels to the source's */
    };
} Warping;

/* A place in the source, in fixed point. */
typedef struct FixedPoint {
    int64_t x, y;
} FixedPoint;

/* The first of four pixels to blend, and the shares of those after it. */
typedef struct Spot {
    int x, y;
    uint32_t right, down;
} Spot;

/* The bits of a share that may be set. */
HOST_DEVICE uint32_t share_mask(WarpKind kind, bool is_nearest)
{
    const uint32_t one = 1 << SHARE_BITS;
    return is_nearest ? 0 : kind == WARP_ROTATION ? one - 1 : one - (one >> GRID_BITS);
}

HOST_DEVICE Spot spot_at(FixedPoint place, int bits, uint32_t mask)
{
    const Spot spot = {(int)(place.x >> bits), (int)(place.y >> bits),
                       (uint32_t)(place.x >> (bits - SHARE_BITS)) & mask,
                       (uint32_t)(place.y >> (bits - SHARE_BITS)) & mask};
    return spot;
}

/* ---- Rotation. A step right adds (cos, -sin), and a step down (sin, cos) ---- */

HOST_DEVICE FixedPoint rotation_place(const Warping *warp, imgpipe_shape from, imgpipe_shape to,
                                      int x, int y)
{
    const Rotation turn = warp->rotation;
    /* Twice the distance from the centre, which is a whole number. */
    const int64_t dx = 2 * (int64_t)x - (to.width - 1), dy = 2 * (int64_t)y - (to.height - 1);
    const int64_t one = 1 << ROTATION_BITS, rounding = warp->is_nearest ? one : one >> SHARE_BITS;
    const FixedPoint place = {
        (dx * turn.cos + dy * turn.sin + (from.width - 1) * one + rounding) >> 1,
        (dy * turn.cos - dx * turn.sin + (from.height - 1) * one + rounding) >> 1};
    return place;
}

/* ---- Affine: the sum of a term for the column and one for the row, each rounded ---- */

/* As rint, in two's complement. What is beyond 2^51, or no number, gives something as far out. */
HOST_DEVICE uint64_t nearest_whole(double x)
{
    const double shifted = x + 0x1.8p52;
    uint64_t bits;
    memcpy(&bits, &shifted, sizeof(bits));
    return bits - UINT64_C(0x4338000000000000);
}

typedef struct AffineTerm {
    int32_t x, y;
} AffineTerm;

HOST_DEVICE AffineTerm affine_term(double x, double y, int32_t rounding)
{
    const AffineTerm term = {(int32_t)nearest_whole(x * (1 << AFFINE_BITS)) + rounding,
                             (int32_t)nearest_whole(y * (1 << AFFINE_BITS)) + rounding};
    return term;
}

HOST_DEVICE AffineTerm affine_column(const Warping *warp, int x)
{
    return affine_term(warp->inverse[0][0] * x, warp->inverse[1][0] * x, 0);
}

HOST_DEVICE AffineTerm affine_row(const Warping *warp, int y)
{
    return affine_term(warp->inverse[0][1] * y + warp->inverse[0][2],
                       warp->inverse[1][1] * y + warp->inverse[1][2],
                       1 << (AFFINE_BITS - 1 - (warp->is_nearest ? 0 : GRID_BITS)));
}

HOST_DEVICE FixedPoint affine_place(AffineTerm column, AffineTerm row)
{
    const FixedPoint place = {column.x + row.x, column.y + row.y};
    return place;
}

/* ---- Perspective. OpenCV sums from the left of each of its blocks, which decides ties ---- */

enum { PERSPECTIVE_BLOCK = 64, PERSPECTIVE_BLOCK_AREA = 1024 };

/* Homogeneous coordinates. */
typedef struct Ray {
    double x, y, w;
} Ray;

HOST_DEVICE int perspective_block_width(imgpipe_shape to)
{
    return to.height >= PERSPECTIVE_BLOCK_AREA / PERSPECTIVE_BLOCK
               ? PERSPECTIVE_BLOCK
               : PERSPECTIVE_BLOCK_AREA / to.height;
}

/* Of the pixel that lies `steps` to the right of a block's (left, y). */
HOST_DEVICE Ray perspective_ray(const Warping *warp, double left, double steps, double y)
{
    const double(*m)[3] = warp->inverse;
    const Ray ray = {m[0][0] * left + m[0][1] * y + m[0][2] + m[0][0] * steps,
                     m[1][0] * left + m[1][1] * y + m[1][2] + m[1][0] * steps,
                     m[2][0] * left + m[2][1] * y + m[2][2] + m[2][0] * steps};
    return ray;
}

/* Gives a place of SHARE_BITS. If it sets a bit of `strays`, the place is far out, and garbled. */
HOST_DEVICE FixedPoint perspective_divide(Ray ray, bool is_nearest, uint64_t *strays)
{
    const int bits = is_nearest ? 0 : GRID_BITS;
    const uint64_t reach = UINT64_C(1) << (21 + bits);
    const double scale = (1 << bits) / ray.w;
    const uint64_t x = nearest_whole(ray.x * scale), y = nearest_whole(ray.y * scale);
    *strays |= ((x + reach) | (y + reach)) & -(2 * reach);
    const FixedPoint place = {(int32_t)((uint32_t)x << (SHARE_BITS - bits)),
                              (int32_t)((uint32_t)y << (SHARE_BITS - bits))};
    return place;
}

/* Just on the horizon, OpenCV takes the first pixel. */
HOST_DEVICE FixedPoint perspective_place(Ray ray, bool is_nearest)
{
    uint64_t strays = 0;
    const FixedPoint place = perspective_divide(ray, is_nearest, &strays);
    const int64_t elsewhere = ray.w == 0 ? 0 : -(2 << SHARE_BITS);
    const FixedPoint safe = {strays ? elsewhere : place.x, strays ? elsewhere : place.y};
    return safe;
}

/* ---- Any kind ---- */

HOST_DEVICE Spot warp_spot(const Warping *warp, WarpKind kind, imgpipe_shape from, imgpipe_shape to,
                           int x, int y)
{
    const uint32_t mask = share_mask(kind, warp->is_nearest);
    if (kind == WARP_ROTATION)
        return spot_at(rotation_place(warp, from, to, x, y), ROTATION_BITS, mask);
    if (kind == WARP_AFFINE)
        return spot_at(affine_place(affine_column(warp, x), affine_row(warp, y)), AFFINE_BITS,
                       mask);
    const int steps = x % perspective_block_width(to);
    return spot_at(perspective_place(perspective_ray(warp, x - steps, steps, y), warp->is_nearest),
                   SHARE_BITS, mask);
}

/* The second half of a blend. Both levels have SHARE_BITS after the point. */
HOST_DEVICE int warp_level_down(uint32_t above, uint32_t below, uint32_t down)
{
    const uint32_t one = 1 << SHARE_BITS;
    return (int)((above * (one - down) + below * down + one * one / 2) >> 2 * SHARE_BITS);
}

/* OpenCV blends 16 bits in float. */
HOST_DEVICE bool warp_blends_floats(WarpKind kind, bool is_16bit)
{
    return is_16bit && kind != WARP_ROTATION;
}

HOST_DEVICE int warp_level(const int corners[2][2], uint32_t right, uint32_t down, bool in_floats)
{
    const uint32_t one = 1 << SHARE_BITS, left = one - right, up = one - down;
    if (!in_floats)
        return warp_level_down((uint32_t)corners[0][0] * left + (uint32_t)corners[0][1] * right,
                               (uint32_t)corners[1][0] * left + (uint32_t)corners[1][1] * right,
                               down);
    const float sum = (float)corners[0][0] * (float)(int)(left * up) +
                      (float)corners[0][1] * (float)(int)(right * up) +
                      (float)corners[1][0] * (float)(int)(left * down) +
                      (float)corners[1][1] * (float)(int)(right * down);
    return pixel_round(sum / (float)(one * one), UINT16_MAX);
}

#endif
