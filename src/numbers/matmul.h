/* The ways to multiply matrices. */
#ifndef NUMBERS_MATMUL_H
#define NUMBERS_MATMUL_H

#include "src/base/view.h"
#include "src/cpu/threads.h"
#include "src/plan/executor.h"

/* Does nothing and gives false if there is no BLAS, or it can't take these matrices. */
bool matmul_by_blas(const Matmul *matmul);

imgpipe_status matmul_by_tiles(CpuThreads *threads, const Matmul *matmul);

imgpipe_status matmul_check(const imgpipe_view *a, const imgpipe_view *b,
                            const imgpipe_view *product);
imgpipe_status matmul_run(Executor *executor, DeviceKind kind, const Matmul *matmul, void *stream);

#endif
