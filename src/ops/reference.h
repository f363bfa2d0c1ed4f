/* The reference: plain C, one op at a time, and no planner. */
#ifndef OPS_REFERENCE_H
#define OPS_REFERENCE_H

#include "src/ops/run.h"

imgpipe_status reference_open(Executor **executor);
imgpipe_status reference_run(const Run *run);

#endif
