/* What the rest of the library may ask of a parsed chain. */
#ifndef OPS_PIPELINE_H
#define OPS_PIPELINE_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

/* One spelling for all chains that mean the same: "gray:0.299:0.587:0.114,thresh:127:binary". */
const char *pipeline_text(const imgpipe_pipeline *pipeline);

/* Whether every output sample is sure to be 0 or 255. `from_mask` says so of the input. */
bool pipeline_makes_mask(const imgpipe_pipeline *pipeline, imgpipe_format input, bool from_mask);

#endif
