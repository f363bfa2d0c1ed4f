/* Which pixels a bound plan's stages read. */
#ifndef PLAN_REGIONS_H
#define PLAN_REGIONS_H

#include "src/plan/binding.h"

/* From `first` up to `end`. */
typedef struct Interval {
    int first, end;
} Interval;

typedef struct Region {
    Interval x, y;
} Region;

static inline Region region_whole(imgpipe_shape shape)
{
    return (Region){{0, shape.width}, {0, shape.height}};
}

/* The box of the input on which the outputs depend, for a plan of one phase. It is never empty. */
imgpipe_status binding_input_region(const Binding *binding, Region *region);

#endif
