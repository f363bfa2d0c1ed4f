/* Whether a batch's outputs share bytes with its other views. */
#ifndef API_OVERLAP_H
#define API_OVERLAP_H

#include "src/base/view.h"

typedef enum Overlap {
    OVERLAP_NONE,
    OVERLAP_INPUT,  /* an output and an input, unless that is its own and the very same view */
    OVERLAP_OUTPUTS /* two outputs */
} Overlap;

/* The worst that there is, among checked views. Tiles side by side in one image do not overlap. */
imgpipe_status overlap_find(const imgpipe_view *inputs, const imgpipe_view *outputs, size_t count,
                            Overlap *overlap);

#endif
