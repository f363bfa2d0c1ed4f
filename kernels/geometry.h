/* Moving and rotating pixels, alpha and all. What no source pixel covers gets a fill. */
#ifndef KERNELS_GEOMETRY_H
#define KERNELS_GEOMETRY_H

#include "kernels/orientation.h"

typedef struct Fill {
    uint16_t samples[4]; /* in the order that they have in memory */
} Fill;

/* Crop, pad, flip and right angles: the source is oriented, and the result is a window on that. */
typedef struct Move {
    int orientation; /* as in Exif */
    int x, y;        /* where the window begins, or one of the following */
} Move;

/* With an odd number of pixels to spare, the second rounds a crop's start to even. */
enum { MOVE_CENTRE = -1, MOVE_CENTRE_TO_EVEN = -2 };

/* What a move is sure to do at most, whatever its numbers. A resample can take on all but the
 * first. */
typedef enum Framing {
    FRAMING_TURNS,
    FRAMING_CROPS,
    FRAMING_MIRRORS,
    FRAMING_CROPS_OR_PADS
} Framing;

/* The result's (x, y) is the oriented source's (x + left, y + top), if that is within its size. */
typedef struct Window {
    Placing oriented;
    int width, height, left, top;
} Window;

HOST_DEVICE int move_start(int given, int from, int to)
{
    const int spare = from - to;
    return given < 0 ? spare / 2 + (given == MOVE_CENTRE_TO_EVEN && spare % 4 == 3) : given;
}

HOST_DEVICE Window move_window(const Move *move, const imgpipe_view *from, imgpipe_shape to)
{
    const int undoing = move->orientation == 6 ? 8 : move->orientation == 8 ? 6 : move->orientation;
    const imgpipe_shape oriented = shape_upright(from->shape, move->orientation);
    const Window window = {orientation_placing(undoing, from), oriented.width, oriented.height,
                           move_start(move->x, oriented.width, to.width),
                           move_start(move->y, oriented.height, to.height)};
    return window;
}

/* Any other angle: clockwise about the centre, in fixed point, with bilinear weights of 8 bits. */
enum { ROTATION_BITS = 24, ROTATION_WEIGHT_BITS = 8 };

typedef struct Rotation {
    int32_t cos, sin;
    bool is_nearest; /* spots are rounded to whole pixels, and nothing is blended */
} Rotation;

/* Where the result's (x, y) lies in the source. A step right adds (cos, -sin). */
typedef struct Spot {
    int64_t x, y;
} Spot;

HOST_DEVICE Spot rotation_spot(const Rotation *rotation, imgpipe_shape from, imgpipe_shape to,
                               int x, int y)
{
    /* Twice the distance from the centre, which is a whole number. */
    const int64_t dx = 2 * (int64_t)x - (to.width - 1), dy = 2 * (int64_t)y - (to.height - 1);
    const int64_t one = 1 << ROTATION_BITS,
                  rounding = rotation->is_nearest ? one : one >> ROTATION_WEIGHT_BITS;
    const Spot spot = {
        (dx * rotation->cos + dy * rotation->sin + (from.width - 1) * one + rounding) >> 1,
        (dy * rotation->cos - dx * rotation->sin + (from.height - 1) * one + rounding) >> 1};
    return spot;
}

/* The share of the pixel after `place >> ROTATION_BITS`. */
HOST_DEVICE uint32_t rotation_share(const Rotation *rotation, int64_t place)
{
    return (uint32_t)(place >> (ROTATION_BITS - ROTATION_WEIGHT_BITS)) &
           (rotation->is_nearest ? 0 : (1 << ROTATION_WEIGHT_BITS) - 1);
}

HOST_DEVICE int rotation_level(const int corners[2][2], uint32_t right, uint32_t down)
{
    const uint32_t one = 1 << ROTATION_WEIGHT_BITS;
    const uint32_t above =
        (uint32_t)corners[0][0] * (one - right) + (uint32_t)corners[0][1] * right;
    const uint32_t below =
        (uint32_t)corners[1][0] * (one - right) + (uint32_t)corners[1][1] * right;
    return (int)((above * (one - down) + below * down + one * one / 2) >> 2 * ROTATION_WEIGHT_BITS);
}

#endif
