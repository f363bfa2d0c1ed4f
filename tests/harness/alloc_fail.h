/* Fails one host allocation. Only the project's own calls count, not those inside libraries. */
#ifndef TESTS_HARNESS_ALLOC_FAIL_H
#define TESTS_HARNESS_ALLOC_FAIL_H

#include "tests/harness/harness.h"

/* A job must use no helper of the harness that allocates. It sets `digest` from all its results. */
typedef imgpipe_status AllocatingJob(const void *user, uint64_t *digest);

/*
 * Runs the job with its first allocation failing, then its second, and so on. Each run must fail
 * for memory or give the digest of an undisturbed one. The sanitizers see what it leaks.
 */
void assert_survives_failed_allocations(AllocatingJob *job, const void *user);

#endif
