/* Moving pixels, alpha and all. What no source pixel covers gets a fill. */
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

#endif
