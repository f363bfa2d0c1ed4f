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

#endif
