/* The ops as OpenCV computes them. Nothing here shares code with the library, not even parsing. */
#ifndef TESTS_ORACLE_ORACLE_H
#define TESTS_ORACLE_ORACLE_H

#include "imgpipe/imgpipe.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct Answer {
    imgpipe_view pixels;
    imgpipe_view slack; /* how far off each pixel may be, as 16-bit gray; no data if none may */
} Answer;

/*
 * Applies one op, with all its arguments given by position, to a host view with a positive stride.
 * The answer's views come from `allocate`. Gives NULL, or what went wrong.
 */
const char *oracle_apply(const char *op, const imgpipe_view *input,
                         imgpipe_view (*allocate)(imgpipe_shape), Answer *answer);

/* `affine` and `perspective` are OpenCV 4's, and OpenCV 5 rounds in another way. */
int oracle_has_our_warps(void);

/* cv::calcHist of each channel, and cv::gemm, on such views. They answer in the same way. */
const char *oracle_histogram(const imgpipe_view *view, float low, float high, int bins,
                             uint64_t *counts);
const char *oracle_matmul(const imgpipe_view *a, const imgpipe_view *b,
                          const imgpipe_view *product);

#ifdef __cplusplus
}
#endif

#endif
