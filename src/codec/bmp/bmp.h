/* BMP. OpenCV misreads 16-bit pixels, bit fields, OS/2 colour and jumps in 4-bit runs. */
#ifndef CODEC_BMP_BMP_H
#define CODEC_BMP_BMP_H

#include "src/codec/codec.h"

/* Where the fields lie in a file with a Windows header. All are little-endian. */
enum {
    BMP_FILE_SIZE = 2,
    BMP_DATA_START = 10,
    BMP_HEADER = 14, /* starts with its own size */
    BMP_WIDTH = 18,
    BMP_HEIGHT = 22, /* negative if the top row comes first */
    BMP_PLANES = 26,
    BMP_BITS = 28,
    BMP_COMPRESSION = 30,
    BMP_X_DENSITY = 38, /* pixels a metre */
    BMP_Y_DENSITY = 42,
    BMP_COLOURS = 46,
    BMP_MASKS = 54, /* where the shortest Windows header ends */
    BMP_COLOUR_SPACE = 70,
    BMP_PROFILE_START = 126, /* counted from BMP_HEADER */
    BMP_PROFILE_SIZE = 130,
};

static inline size_t bmp_row_size(int width, int bits)
{
    return ceil_div((size_t)width * bits, 32) * 4;
}

imgpipe_status bmp_inspect(const Probe *probe, int page, Header *header);
imgpipe_status bmp_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks);

#endif
