/* Fitting an image to the layout that a codec or a caller wants. */
#ifndef CODEC_CONVERT_H
#define CODEC_CONVERT_H

#include "src/base/image.h"

/*
 * Copies an image into another layout. Alpha that has no place is flattened onto white, and 16
 * bits are scaled to 8. It adds neither alpha nor depth, and only colour that is gray already can
 * become gray.
 */
imgpipe_status image_convert(imgpipe_image *to, const imgpipe_image *from, imgpipe_format format);

/* The same, in place. On failure the image is unchanged. */
imgpipe_status image_set_format(imgpipe_image *image, imgpipe_format format);

/* Makes a file's premultiplied colours straight, to the nearest level. */
void view_divide_by_alpha(imgpipe_view view);

#endif
