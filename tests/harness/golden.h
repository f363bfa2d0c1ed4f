/* Pictures in the repository that a chain must still give. */
#ifndef TESTS_HARNESS_GOLDEN_H
#define TESTS_HARNESS_GOLDEN_H

#include "tests/harness/harness.h"

/* Whether this run writes such files anew. */
bool golden_renews(void);

/* Compares with the file as strictly as --verify does. A failure leaves pictures in the folder. */
imgpipe_status golden_check(const char *path, const imgpipe_view *actual, const char *folder);

/* Only the reference renews a picture. It comes first, so the other backends are still checked. */
void assert_golden(Executor *executor, Backend backend, const char *input_path, const char *chain,
                   const char *path);

#endif
