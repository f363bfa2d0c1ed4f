/* Finding a cheaper form for a table, whichever ops made it. */
#ifndef PLAN_CURVE_H
#define PLAN_CURVE_H

#include "kernels/map.h"

typedef struct Affine {
    float gain, offset;
} Affine;

/* Sets the form of the step's curve from its table. `line`, if not NULL, is what made it. */
void curve_classify(Step *step, const Affine *line);

#endif
