/* Holds an executor to the oracle. */
#ifndef TESTS_OPS_LIKE_OPENCV_H
#define TESTS_OPS_LIKE_OPENCV_H

#include "tests/harness/harness.h"

/*
 * The op has all its arguments, by position. Where the oracle allows some slack, the result must
 * lie within it, and also be the reference's.
 */
void assert_like_opencv(Executor *executor, const char *op, const imgpipe_view *input);

#endif
