/* A CPU executor's threads, each with its scratch. Histograms and matrices use them too. */
#ifndef CPU_THREADS_H
#define CPU_THREADS_H

#include "kernels/cpu/rows.h"
#include "src/base/buffer.h"
#include "src/base/pool.h"
#include "src/cpu/cpu.h"

typedef struct CpuThreads {
    Isa isa;
    int count;
    Pool *pool;
    Buffer *scratch;
} CpuThreads;

/* Even after a failure, they are to be closed. */
imgpipe_status threads_open(CpuThreads *threads, Isa isa, int count);
void threads_rest(CpuThreads *threads); /* frees the scratch */
void threads_close(CpuThreads *threads);

/* Gives scratch to the first `count` threads. It is aligned for any vector, and not cleared. */
imgpipe_status threads_reserve_scratch(CpuThreads *threads, size_t count, size_t size);
uint8_t *threads_scratch(const CpuThreads *threads, size_t index);

/* Of an executor from cpu_open. */
CpuThreads *cpu_threads(Executor *executor);

#endif
