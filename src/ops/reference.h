/* The executor that the others are checked against: op by op, in plain C, without the planner. */
#ifndef OPS_REFERENCE_H
#define OPS_REFERENCE_H

#include "src/core/executor.h"

imgpipe_status reference_open(Executor **executor);

#endif
