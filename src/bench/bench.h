/* imgpipe_bench in its two halves: taking the times, and saying what they mean. */
#ifndef BENCH_BENCH_H
#define BENCH_BENCH_H

#include "src/base/buffer.h"
#include "src/base/error.h"
#include "src/plan/executor.h"

enum { BENCH_SIZES = 10 };

/* Seconds for one image. */
typedef struct Timing {
    int width, height;
    double cpu, upload, kernels, download;
} Timing;

typedef struct Timings {
    Timing sizes[BENCH_SIZES]; /* from the smallest up */
    int count;
    double start_up;
    /* Why the smallest and the largest sizes are missing, and why the GPU's times are; or empty. */
    char no_smaller[ERROR_SIZE], no_larger[ERROR_SIZE], no_gpu[ERROR_SIZE];
} Timings;

typedef struct Bench {
    const imgpipe_pipeline *pipeline;
    bool fuse;
    Executor *cpu, *gpu; /* the GPU may be NULL */
    double seconds;      /* a size that would end later than this is left out, unless it is first */
} Bench;

double bench_now(void);

/* Adds the sizes, and the cost of the GPU's first run to `start_up`. Fails if the pixels differ. */
imgpipe_status bench_measure(const Bench *bench, Timings *timings);

/* Appends the table and the verdict. */
imgpipe_status bench_report(const Timings *timings, Buffer *text);

#endif
