/* Canny's edges, on 8-bit gray: 3x3 Sobel with a replicated border, and strengths of 0 outside. */
#ifndef KERNELS_CANNY_H
#define KERNELS_CANNY_H

#include "kernels/stencil.h"

typedef struct Canny {
    int low, high;
} Canny;

/* A weak pixel becomes an edge if a path of weak ones, with diagonal steps too, joins it to one. */
enum { EDGE_NONE = 0, EDGE_WEAK = 1, EDGE_STRONG = 255 };

typedef struct Across {
    int x, y;
} Across;

/* tan(22.5 degrees) in 15 bits. */
enum { CANNY_TANGENT = 13573 };

/* The step across the edge, rightwards or downwards. */
HOST_DEVICE Across canny_across(int gx, int gy)
{
    const int run = gx < 0 ? -gx : gx, rise = (gy < 0 ? -gy : gy) << 15,
              shallow = CANNY_TANGENT * run;
    const int slant = (gx ^ gy) < 0 ? -1 : 1, steep = rise > shallow + (run << 16) ? 0 : slant;
    const Across step = {rise < shallow ? 1 : steep, rise >= shallow};
    return step;
}

/* `before` and `after` are the strengths one step against `across`, and one step along it. */
HOST_DEVICE int canny_class(Canny canny, Across across, int before, int own, int after)
{
    const bool is_peak = (own > before) & (own > after - (!across.x | !across.y));
    const int kind = own > canny.high ? EDGE_STRONG : EDGE_WEAK;
    return (is_peak & (own > canny.low)) ? kind : EDGE_NONE;
}

/* A CPU keeps a cell for every 64 pixels, an empty one after each row, and empty rows around. */
enum { CANNY_CELL_SIZE = 32 };

HOST_DEVICE size_t canny_cells_per_row(int width)
{
    return ceil_div((size_t)width, 64) + 1;
}

#endif
