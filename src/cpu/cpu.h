/* The CPU executor. */
#ifndef CPU_CPU_H
#define CPU_CPU_H

#include "kernels/cpu/rows.h"
#include "src/plan/executor.h"

/* Each includes those before it. */
typedef enum Isa { ISA_PORTABLE, ISA_AVX2, ISA_AVX512, ISA_COUNT } Isa;

/* Fills an array of ISA_COUNT with name_portable and the others that this build has. */
#ifdef __x86_64__
#define EACH_ISA(name)                                                                             \
    {                                                                                              \
        name##_portable, name##_avx2, name##_avx512                                                \
    }
#else
#define EACH_ISA(name)                                                                             \
    {                                                                                              \
        name##_portable                                                                            \
    }
#endif

/* The best instruction set that this processor has. */
Isa isa_best(void);
const char *isa_name(Isa isa);
const RowKernels *isa_row_kernels(Isa isa);

imgpipe_status cpu_open(Isa isa, int threads, Executor **executor);

/* Does work outside any plan, on this thread. It must need no second image or work memory. */
imgpipe_status cpu_run_kernel(const Kernel *kernel, const Numbers *numbers,
                              const imgpipe_view *from, const imgpipe_view *to);

#endif
