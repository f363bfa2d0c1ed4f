/* The one way between encoded bytes and pixels. Any number of threads may use it. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "src/codec/probe.h"
#include "src/core/image.h"
#include "src/core/options.h"

/*
 * Decodes a page, counting from 0, upright and with its own alpha and depth. Colour comes in the
 * order that costs the codec nothing, RGB or BGR, since ops and encoders take both.
 * `decoder` gets the name of the codec that ran.
 */
imgpipe_status codec_decode(const Probe *probe, int page, imgpipe_image *image,
                            const char **decoder);

/* Replaces `bytes` with a file of a writable type, flattened or narrowed if the type needs it. */
imgpipe_status codec_encode(const Options *options, const imgpipe_image *image, FileType type,
                            Buffer *bytes, const char **encoder);

/* ---- What a codec provides ---- */

typedef struct Encoding {
    FileType type;
    int quality;  /* 0 for the default */
    bool bilevel; /* the image is a one-channel mask */
} Encoding;

typedef struct Codec {
    const char *name;
    unsigned reads, writes; /* sets of 1 << FileType */
    imgpipe_status (*decode)(const Probe *probe, int page, imgpipe_image *image);
    /* The layout in which encode wants an image that fits the file type. */
    imgpipe_format (*layout)(imgpipe_format format);
    imgpipe_status (*encode)(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);
} Codec;

extern const Codec opencv_codec;

#endif
