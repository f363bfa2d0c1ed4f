/* PNG files put together chunk by chunk, and their reading. Released when the test ends. */
#ifndef TESTS_CODEC_PNG_FILES_H
#define TESTS_CODEC_PNG_FILES_H

#include <png.h>

#include "tests/codec/coding.h"

enum { HEADER_END = 33 }; /* where IHDR ends */

/* An 8-bit gray or palette file that has only its header and its end. */
Buffer bare_png(int width, int height, int type);

Buffer with_chunk(Buffer file, size_t at, const char *name, const void *data, size_t size);
Buffer with_last_chunk(Buffer file, const char *name, const void *data, size_t size);
Buffer with_lines(Buffer file, const void *lines, size_t size);
Buffer deflated(const void *bytes, size_t size, int level);

/* 3x2 samples, from 1 to 6. The palette's entry i is i, 0, 0. The start lacks only the lines. */
extern const uint8_t LINES[8];
Buffer small_png_start(bool palette);
Buffer small_png(bool palette);

imgpipe_image *image_new(void);
imgpipe_status decode_png(Buffer file, bool opencv, imgpipe_image *image, Remarks *remarks);

/* These try both ways of inflating. `warning` is part of the one expected, or NULL for none. */
imgpipe_image *png_decoded(Buffer file, const char *warning);
void assert_damaged_png(Buffer file, const char *cause);

#endif
