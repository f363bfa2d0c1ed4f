/* What the ops that scale and the ops that move share. */
#ifndef OPS_GEOMETRY_H
#define OPS_GEOMETRY_H

#include "src/ops/op.h"

enum { MAX_SIDE = 1 << 20 };

/* Of an op whose first parameter is a size. */
static inline imgpipe_shape box_of(const Op *op, imgpipe_format format)
{
    const double *size = op->args[0].items;
    return (imgpipe_shape){(int)size[ITEM_WIDTH], (int)size[ITEM_HEIGHT], format};
}

#define RESULT_SIZE                                                                                \
    {                                                                                              \
        "size", PARAM_BOX, NULL, "of the result", 1, MAX_SIDE, NULL                                \
    }

#define FILL                                                                                       \
    {                                                                                              \
        "colour", PARAM_COLOUR, "clear", "clear is black, or transparent with alpha", 0, 255, NULL \
    }

/* With no colour, it is all zeros: black, and transparent where there is alpha. */
Fill fill_of(const Op *op, int param, imgpipe_format format);
bool is_black_or_white(const Arg *colour);

/* The matrix that `affine` or `perspective` was given, which is for the centres of pixels. */
void warp_matrix(const Op *op, double matrix[3][3]);

#endif
