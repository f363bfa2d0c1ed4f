/* What an output takes over from its input. */
#ifndef ENGINE_RESULT_H
#define ENGINE_RESULT_H

#include "src/base/image.h"

/* Readies `result` to take the pipeline's pixels: its shape, metadata and mask flag. */
imgpipe_status image_reset_as_result(imgpipe_image *result, const imgpipe_pipeline *pipeline,
                                     const imgpipe_image *input, uint8_t *reserved);

/* The metadata and mask flag alone, for a result that was just reset. */
imgpipe_status image_inherit(imgpipe_image *result, const imgpipe_pipeline *pipeline,
                             const imgpipe_image *input);

#endif
