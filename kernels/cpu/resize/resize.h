/* The CPU's ways to resize, one for each method. */
#ifndef KERNELS_CPU_RESIZE_RESIZE_H
#define KERNELS_CPU_RESIZE_RESIZE_H

#include "kernels/cpu/band.h"

typedef struct Resizer {
    size_t (*scratch_size)(const Pass *pass);
    int (*band_width)(const Pass *pass); /* NULL for BAND_PIXELS */
    BandFunction *resize;
} Resizer;

extern const Resizer PER_ISA(resize_linear), PER_ISA(resize_blocks), PER_ISA(resize_area);

static inline Method pass_method(const Pass *pass)
{
    return resize_method(pass->kernel->filter, pass->from.shape, pass->to.shape);
}

HOST_DEVICE Taps column_taps(const Pass *pass, Method method, int x)
{
    return resize_taps(method, x, pass->from.shape.width, pass->to.shape.width, false,
                       format_is_16bit(pass->to.shape.format));
}

HOST_DEVICE Taps row_taps(const Pass *pass, Method method, int y)
{
    return resize_taps(method, y, pass->from.shape.height, pass->to.shape.height, true,
                       format_is_16bit(pass->to.shape.format));
}

/* The most source columns that one column of a smaller result stands for. */
static inline int shrink_factor(const Pass *pass)
{
    return (int)ceil_div((size_t)pass->from.shape.width, (size_t)pass->to.shape.width);
}

#endif
