/* The ops as OpenCV computes them. Nothing here shares code with the library, not even parsing. */
#ifndef TESTS_ORACLE_H
#define TESTS_ORACLE_H

#include "imgpipe/imgpipe.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Applies one op, with all its arguments given by position, to a host view with a positive stride.
 * The result goes to the view that `allocate` returns. Gives NULL, or what went wrong.
 */
const char *oracle_apply(const char *op, const imgpipe_view *input,
                         imgpipe_view (*allocate)(imgpipe_shape), imgpipe_view *output);

#ifdef __cplusplus
}
#endif

#endif
