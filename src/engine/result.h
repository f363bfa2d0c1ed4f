/* What an output takes over from its input. */
#ifndef ENGINE_RESULT_H
#define ENGINE_RESULT_H

#include "src/base/image.h"

/* The metadata and mask flag, for a result that was just reset. */
imgpipe_status image_inherit(imgpipe_image *result, const imgpipe_pipeline *pipeline, int output,
                             const imgpipe_image *input);

/* Then, for --dpi scale: how many of its pixels the run made of one, along each of its axes. */
void image_note_zoom(imgpipe_image *result, double x, double y);

#endif
