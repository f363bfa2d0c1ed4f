/*
 * What is asked of the GPU's codecs. They give the CPU's pixels and bytes, or leave a file undone:
 * whatever is odd about it, the CPU's codec then has the last word.
 */
#ifndef CODEC_GPU_H
#define CODEC_GPU_H

#include "src/codec/codec.h"

struct Decode {
    const Probe *probe; /* whose header suits the GPU */
    imgpipe_view to;    /* of the header's shape, in either order of colours */
    Metadata *metadata; /* empty, to be filled; or NULL */
    Warnings warnings;
    bool is_done;
    int reduction; /* the header's */
    Box region;    /* the options' */
};

struct Encode {
    const imgpipe_image *image;  /* which suits the GPU; its view may be in CUDA memory */
    const CodecOptions *options; /* the same for a whole call */
    FileType type;
    bool is_done;
    Buffer *bytes; /* replaced */
};

bool gpu_suits_decoding(const CodecOptions *options, const Header *header);
bool gpu_suits_encoding(const CodecOptions *options, imgpipe_shape shape, FileType type);

/* For reports. */
const char *gpu_codec_name(FileType type);

#endif
