/* Takes a share's rows in upright bands, so that tables for the columns have a fixed size. */
#ifndef KERNELS_CPU_BAND_H
#define KERNELS_CPU_BAND_H

#include "kernels/cpu/pass.h"

enum { BAND_PIXELS = 4096, BAND_SAMPLES = 4 * BAND_PIXELS };

/* A rectangle of the result. */
typedef struct Band {
    int left, width, top, bottom;
} Band;

typedef void BandFunction(const Pass *pass, Band band, void *scratch);

static inline void each_band(const Pass *pass, Share share, int width, BandFunction *function)
{
    const imgpipe_shape shape = pass->to.shape;
    Band band = {.top = share_start(share, share.index, shape.height),
                 .bottom = share_start(share, share.index + 1, shape.height)};
    for (; band.top < band.bottom && band.left < shape.width; band.left += band.width) {
        band.width = imin(width, shape.width - band.left);
        function(pass, band, share.scratch);
    }
}

#endif
