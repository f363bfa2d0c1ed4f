/* Each kernel in obvious C, for the reference. The views must not overlap. */
#ifndef OPS_PLAIN_H
#define OPS_PLAIN_H

#include "kernels/kernel.h"
#include "src/base/view.h"

imgpipe_status plain_stencil(const Stencil *stencil, const imgpipe_view *in,
                             const imgpipe_view *out);
void plain_bilateral(Bilateral filter, const imgpipe_view *in, const imgpipe_view *out);
imgpipe_status plain_canny(Canny canny, const imgpipe_view *in, const imgpipe_view *out);
imgpipe_status plain_clahe(Clahe clahe, const imgpipe_view *in, const imgpipe_view *out);
void plain_resize(Filter filter, const imgpipe_view *in, const imgpipe_view *out);
imgpipe_status plain_resample(Filter filter, const imgpipe_view *in, const imgpipe_view *out);
void plain_tensor(const Tensor *tensor, const imgpipe_view *in, void *element);
void plain_move(const Move *move, Fill fill, const imgpipe_view *in, const imgpipe_view *out);
void plain_warp(const Warping *warp, Fill fill, const imgpipe_view *in, const imgpipe_view *out);
void plain_space(Space space, const imgpipe_view *in, const imgpipe_view *out);
void plain_icc(const IccTables *tables, const imgpipe_view *in, const imgpipe_view *out);
void plain_adjust(const Adjustment *adjustment, const imgpipe_view *in, const imgpipe_view *out);
void plain_overlay(Overlay overlay, const imgpipe_view *in, const imgpipe_view *upper,
                   const imgpipe_view *out);
imgpipe_status plain_skew(int steepest, const imgpipe_view *in, int32_t *slope);
imgpipe_status plain_sieve(Sieve sieve, const imgpipe_view *in, const imgpipe_view *out);
/* Gives a label for each pixel, to be freed even after a failure. The count includes label 0. */
imgpipe_status plain_labels(Sieve sieve, const imgpipe_view *in, uint32_t **labels, size_t *count);
Bounds plain_bounds(int fuzz, const imgpipe_view *in);

/* Here `out` may be one of the others. */
void plain_combine(Combine combine, const imgpipe_view *in, const imgpipe_view *other,
                   const imgpipe_view *out);

#endif
