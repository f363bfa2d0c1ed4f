/* What the parts of the test program share. Tests need only harness.h. */
#ifndef TESTS_HARNESS_RUNNER_H
#define TESTS_HARNESS_RUNNER_H

#include <stdio.h>
#include <stdlib.h>

#include "tests/harness/harness.h"

#ifdef CUDA_SIM
enum { SIMULATED = true };
#else
enum { SIMULATED = false };
#endif

enum { ANY_GPU = NEED_GPU | NEED_REAL_GPU };

static inline void require(bool condition, const char *what)
{
    if (!condition) {
        perror(what);
        exit(2);
    }
}

/* ---- needs.c ---- */

/* The set of Need that this machine meets. */
unsigned needs_met(bool tell_why_no_gpu);

/* Why a test is skipped that lacks this set of Need. */
const char *skip_reason(unsigned lacking);

/* ---- folders.c ---- */

bool find_shared_folder(void);

const char *temporary_folder(void);

/* The run's scratch folder holds one for each case, and that holds one for each row. */
void open_run_folder(void);
void close_run_folder(void);
void open_case_folder(void);
void close_case_folder(void);
void open_row_folder(void);

/* ---- workers.c ---- */

/* A test on one backend. */
typedef struct Case {
    const Test *test;
    Backend backend;
    unsigned needs, lacking;
    bool is_light;
    char name[160];
    pid_t worker; /* while it runs, */
    int row;      /* and the _i in hand */
    int failures;
    double seconds;
} Case;

static inline bool is_on_real_gpu(const Case *c)
{
    return !SIMULATED && (c->needs & ANY_GPU);
}

/* Zeroed memory that the workers share with this process. */
void *shared_memory(size_t size);

/* `cases` is in shared memory. Returns false if a worker ended badly. */
bool run_cases(Case *cases, size_t count, int jobs);

#endif
