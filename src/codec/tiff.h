/* TIFF through libtiff. */
#ifndef CODEC_TIFF_H
#define CODEC_TIFF_H

#include <tiffio.h>

#include "src/codec/codec.h"
#include "src/core/error.h"

#define tiff_refuse(status, ...) fail(status, "can't read this TIFF: " __VA_ARGS__)
#define tiff_cut_short() tiff_refuse(IMGPIPE_ERROR_DAMAGED, "the file is cut short")

/* ---- libtiff's handle on bytes in memory ---- */

typedef struct TiffFile {
    TIFF *tiff;
    Buffer *bytes;
    uint64_t position;
    bool writing, out_of_memory;
    bool strict;         /* warnings count too, unless they are known to be harmless */
    char complaint[200]; /* the first that libtiff made, or empty */
} TiffFile;

/* The file must stay where it is, and be closed even if this fails. */
imgpipe_status tiff_open(TiffFile *file, Buffer *bytes, const char *mode);

/* Writes nothing more. */
void tiff_close(TiffFile *file);

/* The status after a call that failed or complained. */
imgpipe_status tiff_failure(const TiffFile *file);

/* ---- Reading ---- */

enum { TIFF_NO_ALPHA = -1 };

/* One page. A block is a strip or a tile. */
typedef struct TiffReader {
    TiffFile file;
    Buffer bytes;
    uint64_t directory;
    Header header;
    bool is_reduced;
    uint16_t bits, sample_format, samples, compression;
    uint16_t photometric; /* of what libtiff's decompression gives */
    int colours;          /* how many of the samples make the colour */
    int alpha;            /* which of the samples it is */
    bool premultiplied, planar, bilevel;
    bool needs_depth; /* an integer sample has been met that 16 unsigned bits can't hold */
    bool as_16_bits;  /* deeper integers are taken as they are, and not scaled */
    uint32_t block_width, block_height;
    int band;           /* rows that are stored together, as they share their chroma */
    uint16_t *map[3];   /* a palette's red, green and blue */
    int map_shift;      /* from those to the image's samples */
    TIFFRGBAImage rgba; /* libtiff's conversion of YCbCr and Lab, if `tif` is set */
} TiffReader;

imgpipe_status tiff_inspect(const Probe *probe, int page, Header *header);
imgpipe_status tiff_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks);

/* Refuses blocks that are missing or absurdly large, before memory is taken for them. */
imgpipe_status tiff_check_blocks(TiffReader *reader);
imgpipe_status tiff_read_blocks(TiffReader *reader, const imgpipe_view *image);

/* Whether stored rows have the image's layout. */
bool tiff_is_direct(const TiffReader *reader);

/* Takes one stored band of one plane to its part of the image. */
imgpipe_status tiff_place(TiffReader *reader, uint8_t *stored, int plane, const imgpipe_view *part,
                          Buffer *scratch);

/* Does what needs all the planes. */
void tiff_finish(const TiffReader *reader, const imgpipe_view *image);

/* ---- Writing ---- */

imgpipe_status tiff_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);

#endif
