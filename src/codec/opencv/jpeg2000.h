/* What OpenCV leaves undone for JPEG 2000: a cheap header, a check for the end, and palettes. */
#ifndef CODEC_OPENCV_JPEG2000_H
#define CODEC_OPENCV_JPEG2000_H

#include "src/codec/codec.h"

typedef struct Jpeg2000 {
    Probe stream;        /* the bare code stream */
    imgpipe_shape shape; /* with the palette applied */
    int bits;            /* of the first component */
    uint64_t scratch;
    Probe palette; /* the entries; `bytes` is NULL if there is none */
    size_t entry_size;
    struct {
        size_t offset; /* in an entry */
        int bits;
    } columns[4]; /* for each channel of the shape */
} Jpeg2000;

imgpipe_status jpeg2000_parse(const Probe *probe, Jpeg2000 *file);

/* `indices` is the decoded code stream of a file that has a palette. */
imgpipe_status jpeg2000_apply_palette(const Jpeg2000 *file, const imgpipe_view *indices,
                                      imgpipe_image *image);

#endif
