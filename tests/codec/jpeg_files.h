/* JPEGs of every kind, made by libjpeg alone. Released when the test ends. */
#ifndef TESTS_CODEC_JPEG_FILES_H
#define TESTS_CODEC_JPEG_FILES_H

#include "tests/codec/coding.h"

typedef struct JpegKind {
    int quality;      /* 0 for 75 */
    int across, down; /* Y's sampling factors; 0 for libjpeg's choice */
    int restart;      /* in MCUs; 0 for none */
    int orientation;  /* 0 for no Exif */
    bool own_tables, progressive;
    uint64_t script; /* the seed of a progressive file's scans; 0 for libjpeg's own */
    int space;       /* a J_COLOR_SPACE; 0 for gray or YCbCr, as the pixels are */
    bool arithmetic, scan_for_each_colour;
    Buffer profile;
} JpegKind;

/* Each colour space and each way of coding. */
enum { JPEG_KIND_COUNT = 11 };
extern const JpegKind JPEG_KINDS[JPEG_KIND_COUNT];

/* What reports call the codec of an ordinary JPEG on this CPU. */
const char *jpeg_cpu_name(void);

/* Of those that the GPU decodes. */
JpegKind jpeg_kind_random(Rng *rng);

/* Progressive, and mostly with a script of its own. */
JpegKind jpeg_kind_progressive(Rng *rng);

/* Anywhere in the shape. */
Box box_random(imgpipe_shape shape, Rng *rng);

/* The pixels in the box. */
imgpipe_view view_within(const imgpipe_view *view, Box box);

/* From pixels of 8 bits. Four channels are inks if the kind's space has inks, and else RGBX. */
Buffer jpeg_file(const imgpipe_view *pixels, JpegKind kind);

/* 37x23 pixels of noise. */
Buffer jpeg_noise(JpegKind kind);

size_t jpeg_find_marker(Buffer file, int code);

/* The new segment comes first. */
Buffer jpeg_with_segment(Buffer file, int code, Buffer content);
Buffer jpeg_with_exif(Buffer file, Buffer exif);

/* Patches of noise, gradients and flat colour, so that blocks are both long and short. */
imgpipe_view view_varied(imgpipe_shape shape, Rng *rng);

#endif
