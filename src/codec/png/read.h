/* The parts of the PNG reader. */
#ifndef CODEC_PNG_READ_H
#define CODEC_PNG_READ_H

#include "kernels/cpu/isa.h"
#include "src/base/error.h"
#include "src/codec/codec.h"

#define refuse_png(status, ...) fail(status, "can't read this PNG: " __VA_ARGS__)
#define damaged_png(...) refuse_png(IMGPIPE_ERROR_DAMAGED, __VA_ARGS__)

/* A chunk's data, in the file. Its length and name come before, and its CRC after. */
typedef struct PngChunk {
    const uint8_t *data; /* NULL if there is no such chunk */
    size_t size;
} PngChunk;

typedef struct PngFile {
    imgpipe_shape shape;   /* of the decoded pixels */
    int depth, pixel_bits; /* as stored */
    bool is_interlaced, is_mask, is_indexed;
    bool is_muddled; /* its PLTE or tRNS chunks are out of order, or there are two of a kind */
    bool is_plain;   /* stored row by row, as whole samples or as a mask */
    PngChunk palette, transparency;
    PngChunk first_data, resolution, profile, exif;
    PngChunk raw_exif, raw_app1, raw_profile, raw_iptc, raw_xmp, xmp; /* text chunks */
    ColourTags colour;
    size_t data_size, data_chunks; /* of all the IDAT chunks, which follow each other */
    bool may_copy_data, has_more_frames;
    Warnings warnings;
} PngFile;

/* Without its filter byte, and if it is not interlaced. */
static inline size_t png_row_size(const PngFile *file)
{
    return ceil_div((size_t)file->shape.width * (size_t)file->pixel_bits, 8);
}

enum { ZLIB_HEAD_SIZE = 2, ADLER_SIZE = 4 };

/* Whether a zlib stream has a sound header, and room for its checksum. */
bool png_has_zlib_frame(const uint8_t *stream, size_t size);

/* Goes through the chunks up to IEND, and checks the CRCs of all but the image data. */
imgpipe_status png_file_parse(const Probe *probe, PngFile *file);

/* The IDAT chunk after this one, if there is one. */
PngChunk png_next_data(PngChunk chunk);

/* Checks the rest of the CRCs. */
imgpipe_status png_file_check_data(const PngFile *file);

/* Resets the buffer, and puts the checked, still filtered lines in it after `offset` bytes. */
imgpipe_status png_inflate_lines(PngFile *file, Buffer *buffer, size_t offset);

/* These three leave the buffer empty if the data is damaged, or inflates to more than 16 MiB. */
imgpipe_status png_inflate_metadata(PngChunk stream, Buffer *bytes);
imgpipe_status png_read_text(PngChunk chunk, Buffer *text);
imgpipe_status png_read_raw_profile(PngChunk chunk, Buffer *bytes);

/* Decodes any form of PNG with libpng, into a view of the file's shape. */
imgpipe_status png_decode_rare(const Probe *probe, const imgpipe_view *image);

/* Whether its pixels follow from the standard alone, with no need of libpng's judgement. */
bool png_suits_gpu(const PngFile *file);

/* Into empty metadata. It may add to the file's warnings. */
imgpipe_status png_read_metadata(PngFile *file, Metadata *metadata);

imgpipe_status png_inspect(const Probe *probe, int page, Header *header);
imgpipe_status png_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks);
imgpipe_status png_decode_with(Isa isa, const Probe *probe, imgpipe_image *image, Remarks *remarks);

#endif
