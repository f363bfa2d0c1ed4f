/* The CPU executor. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "kernels/cpu/isa.h"
#include "src/plan/executor.h"

imgpipe_status cpu_open(Isa isa, int threads, Executor **executor);

#endif
