/* Steps of one family's ops that another's are made of. */
#ifndef OPS_STEPS_H
#define OPS_STEPS_H

#include "src/ops/op.h"

Kernel blur_kernel(int size, double sigma, imgpipe_format format);

/* STENCIL_MIN or STENCIL_MAX. */
Kernel square_kernel(StencilKind kind, int size);

/* The reference for planner_reduce. `out` may be `in`. */
imgpipe_status plain_rule(Rule rule, const imgpipe_view *in, const imgpipe_view *out);

#endif
