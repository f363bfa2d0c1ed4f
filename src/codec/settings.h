/* Which outputs the encoders' options bear on, and what they cost. */
#ifndef CODEC_SETTINGS_H
#define CODEC_SETTINGS_H

#include "src/codec/codec.h"

/* Sets of 1 << FileType. A PDF or a tar file may hold JPEGs. */
enum {
    PROGRESSIVE_TYPES = 1 << FILE_JPEG | 1 << FILE_PDF | 1 << FILE_TAR,
    CHROMA_TYPES = PROGRESSIVE_TYPES | 1 << FILE_AVIF,
    QUALITY_TYPES = CHROMA_TYPES | 1 << FILE_WEBP,
};

/* An encoder's memory beside the pixels and the file, if it can be large. */
static inline uint64_t encoding_scratch(const CodecOptions *options, FileType type,
                                        imgpipe_shape shape)
{
    enum { AVIF_COPIES = 16 }; /* libaom takes a little less */
    const uint64_t size = shape_size(shape);
    if (type == FILE_AVIF)
        return AVIF_COPIES * size;
    return type == FILE_JPEG && options->progressive ? sizeof(int16_t) * size : 0;
}

#endif
