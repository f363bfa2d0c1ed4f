/* TIFF files of any layout, written by libtiff alone. */
#ifndef TESTS_CODEC_TIFF_FILES_H
#define TESTS_CODEC_TIFF_FILES_H

#include <tiffio.h>

#include "tests/codec/coding.h"

/* Short names for the values of PhotometricInterpretation and of ExtraSamples. */
enum { WHITE, BLACK, RGB, PALETTE, CMYK = 5, YCBCR, LAB = 8 };
enum { SPARE, PREMULTIPLIED, STRAIGHT };

enum { HAS_64_BIT_PREDICTOR = TIFFLIB_VERSION >= 20220520 }; /* libtiff 4.4 */

/* What a field means at 0 is in brackets. */
typedef struct TiffLayout {
    int photometric, samples, bits;
    int extras, extra_kinds[2]; /* the ExtraSamples tag [none] */
    int sample_format, compression, predictor, fill_order, orientation; /* [no tag] */
    int subfile_type;
    bool planar;
    int tile, strip_rows; /* [strips], [one strip] */
    int width, height;    /* [37], [23] */
    const uint16_t *map;  /* all the reds, then the greens, then the blues */
    uint64_t (*stored)(int x, int y, int sample, int bits); /* [tiff_noise] */
} TiffLayout;

uint64_t tiff_noise(int x, int y, int sample, int bits);

TIFF *tiff_begin(const char *mode);

/* Leaves the directory open for more tags. */
void tiff_set_layout(TIFF *tiff, TiffLayout layout);
void tiff_add_page(TIFF *tiff, TiffLayout layout);
Buffer tiff_end(TIFF *tiff);
Buffer tiff_file(const char *mode, TiffLayout layout);

/* These take a little-endian file that is not BigTIFF. The value is one in the first directory. */
uint8_t *tiff_value(Buffer file, int tag);
uint8_t *tiff_link(Buffer file, int directory);
uint32_t tiff_get32(const uint8_t *at);
void tiff_set32(uint8_t *at, uint32_t value);

#endif
