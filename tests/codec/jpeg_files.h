/* JPEGs of every kind that the GPU decodes, made by libjpeg. Released when the test ends. */
#ifndef TESTS_CODEC_JPEG_FILES_H
#define TESTS_CODEC_JPEG_FILES_H

#include "tests/codec/coding.h"

typedef struct JpegKind {
    int quality;
    int across, down; /* Y's sampling factors */
    int restart;      /* in MCUs; 0 for none */
    int orientation;  /* 0 for no Exif */
    bool own_tables, progressive;
    uint64_t script; /* the seed of a progressive file's scans; 0 for libjpeg's own */
} JpegKind;

/* What reports call the codec of an ordinary JPEG on this CPU. */
const char *jpeg_cpu_name(void);

JpegKind jpeg_kind_random(Rng *rng);

/* Progressive, and mostly with a script of its own. */
JpegKind jpeg_kind_progressive(Rng *rng);

/* Anywhere in the shape. */
Box box_random(imgpipe_shape shape, Rng *rng);

/* The pixels in the box. */
imgpipe_view view_within(const imgpipe_view *view, Box box);

/* From gray or RGB pixels of 8 bits. */
Buffer jpeg_file(const imgpipe_view *pixels, JpegKind kind);

/* Patches of noise, gradients and flat colour, so that blocks are both long and short. */
imgpipe_view view_varied(imgpipe_shape shape, Rng *rng);

#endif
