/* What `imgpipe info` measures in a page's pixels, which are gray or RGB and on the host. */
#ifndef INFO_FIGURES_H
#define INFO_FIGURES_H

#include "kernels/cpu/moments.h"
#include "src/base/view.h"

ChannelSums channel_sums(const imgpipe_view *view);

/* The variance of OpenCV's Laplacian of the gray image, with levels from 0 to 255. */
imgpipe_status measure_sharpness(const imgpipe_view *view, double *sharpness);

/* Goes on from `*hash`, which is 0 for the first page. docs/stored-formats.md fixes it for good. */
imgpipe_status hash_pixels(const imgpipe_view *view, uint64_t *hash);

#endif
