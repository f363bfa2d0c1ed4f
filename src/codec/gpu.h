/*
 * What is asked of the GPU's codecs. They give the CPU's pixels and bytes, or leave a file undone:
 * whatever is odd about it, the CPU's codec then has the last word.
 */
#ifndef CODEC_GPU_H
#define CODEC_GPU_H

#include "src/codec/codec.h"

/* For PNG and TIFF. Their kernels count coded bits, and decompressed bytes, in 32 bits. */
enum { GPU_MAX_CODED_SIZE = 1 << 28, GPU_MAX_PLAIN_SIZE = 1 << 30 };

/* Filters and predictors go along a side in order, which a core does faster. */
enum { GPU_MAX_SIDE = 1 << 17 };

/* What a file that is compressed without loss asks of either device. */
typedef struct LosslessLoad {
    size_t coded_size, plain_size;
    double coded_cost, plain_cost; /* a core's nanoseconds for a byte of each */
    bool is_deflated;
} LosslessLoad;

/* Marks a header, which has its shape, as one that suits the GPU. */
void header_mark_for_gpu(Header *header, LosslessLoad load);

struct Decode {
    const Probe *probe; /* whose header suits the GPU */
    imgpipe_view to;    /* of the header's shape, in either order of colours */
    Metadata *metadata; /* empty, to be filled */
    Warnings warnings;
    bool is_done;
    int reduction; /* the header's */
    Box region;    /* the options' */
    int page;
    bool is_mask; /* as the CPU's decoder would say */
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
