/* The CPU executor. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "kernels/cpu/rows.h"
#include "src/core/executor.h"

/* Each includes those before it. */
typedef enum Isa { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

/* The best instruction set that this processor has. */
Isa isa_best(void);
const char *isa_name(Isa isa);
const RowKernels *isa_row_kernels(Isa isa);

imgpipe_status cpu_open(Isa isa, int threads, Executor **executor);

#endif
