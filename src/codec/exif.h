/* Exif, as the bytes from its TIFF header on. */
#ifndef CODEC_EXIF_H
#define CODEC_EXIF_H

#include "src/core/buffer.h"

/* From 1 to 8; 1 if the Exif has none, a wrong one, or can't be read. */
int exif_orientation(const uint8_t *exif, size_t size);

/* Sets the orientation to 1, if there is one, and leaves every other byte where it is. */
void exif_mark_upright(Buffer *exif);

#endif
