/* What an output takes over from its input. */
#ifndef ENGINE_RESULT_H
#define ENGINE_RESULT_H

#include "src/base/image.h"

/* The metadata and mask flag, for a result that was just reset. */
imgpipe_status image_inherit(imgpipe_image *result, const imgpipe_pipeline *pipeline, int output,
                             const imgpipe_image *input);

#endif
