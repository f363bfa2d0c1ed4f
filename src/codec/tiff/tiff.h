/* TIFF through libtiff. */
#ifndef CODEC_TIFF_TIFF_H
#define CODEC_TIFF_TIFF_H

#include <tiffio.h>

#include "src/base/error.h"
#include "src/codec/codec.h"
#include "src/codec/icc/icc.h"

#define tiff_refuse(status, ...) fail(status, "can't read this TIFF: " __VA_ARGS__)
#define tiff_cut_short() tiff_refuse(IMGPIPE_ERROR_DAMAGED, "the file is cut short")

/* ---- libtiff's handle on bytes in memory ---- */

enum { TIFF_MESSAGE_SIZE = 200 };

/* What libtiff said of one strip or tile that may yet have every pixel. */
typedef struct TiffFlaws {
    int bad_lines;                   /* of a fax */
    long line;                       /* the last of them */
    bool is_short, is_empty;         /* that line */
    bool has_padding;                /* before a JPEG's end marker */
    char of_jpeg[TIFF_MESSAGE_SIZE]; /* anything else from libjpeg */
} TiffFlaws;

typedef struct TiffFile {
    TIFF *tiff;
    Buffer *bytes;
    uint64_t position;
    bool writing, out_of_memory;
    bool strict; /* warnings count too, unless they are known to be harmless */
    char complaint[TIFF_MESSAGE_SIZE]; /* the first that libtiff made, or empty */
    TiffFlaws flaws;                   /* these are not complaints */
} TiffFile;

/* The file must stay where it is, and be closed even if this fails. One at a time on a thread. */
imgpipe_status tiff_open(TiffFile *file, Buffer *bytes, const char *mode);

/* Writes nothing more. */
void tiff_close(TiffFile *file);

/* The status after a call that failed or complained. */
imgpipe_status tiff_failure(const TiffFile *file);

typedef struct TiffIo {
    TIFFReadWriteProc read, write;
    TIFFSeekProc seek;
    TIFFCloseProc close;
    TIFFSizeProc size;
    TIFFMapFileProc map;
} TiffIo;

/* Sets `tiff` if it can. From then until it is detached, libtiff's messages go to tiff_hear. */
void tiff_attach(TiffFile *file, const char *mode, const TiffIo *io);
void tiff_detach(TiffFile *file);
__attribute__((format(printf, 4, 0))) void
tiff_hear(TiffFile *file, bool is_error, const char *module, const char *format, va_list args);

/* ---- Reading ---- */

/* For tags of 16 bits. */
static inline uint16_t tiff_tag_or(TIFF *tiff, ttag_t tag, uint16_t otherwise)
{
    TIFFGetField(tiff, tag, &otherwise);
    return otherwise;
}

enum { TIFF_NO_ALPHA = -1 };

/* How far a block may reach beyond the image: a small one may well lie in an ordinary tile. */
enum { TIFF_OVERHANG = 64 << 20 };

/* The most that one byte of Deflate can give. */
enum { TIFF_DEFLATE_RATIO = 1032 };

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
    bool wants_ids, has_signed_ids;
    bool needs_depth; /* an integer sample has been met that 16 unsigned bits can't hold */
    bool as_16_bits;  /* deeper integers are taken as they are, and not scaled */
    uint32_t block_width, block_height;
    int band;           /* rows that are stored together, as they share their chroma */
    uint16_t *map[3];   /* a palette's red, green and blue */
    int map_shift;      /* from those to the image's samples */
    TIFFRGBAImage rgba; /* libtiff's conversion of YCbCr, if `tif` is set */
    size_t bad_lines;   /* of a fax */
    Warnings *warnings;
    const IccTransform *icc; /* for CMYK or Lab, unless the plain formula must do */
    const uint8_t *pixels;   /* the image's, which has room for only three inks */
    Buffer black;            /* so the fourth waits here for `icc`, as uint16_t */
} TiffReader;

static inline bool tiff_is_lab(const TiffReader *reader)
{
    return reader->photometric == PHOTOMETRIC_CIELAB || reader->photometric == PHOTOMETRIC_ICCLAB;
}

static inline bool tiff_is_fax(const TiffReader *reader)
{
    return (reader->compression >= COMPRESSION_CCITTRLE &&
            reader->compression <= COMPRESSION_CCITTFAX4) ||
           reader->compression == COMPRESSION_CCITTRLEW;
}

static inline bool tiff_is_deflate(const TiffReader *reader)
{
    return reader->compression == COMPRESSION_ADOBE_DEFLATE ||
           reader->compression == COMPRESSION_DEFLATE;
}

/* The reader must be closed even if this fails. */
imgpipe_status tiff_open_page(TiffReader *reader, const Probe *probe, int number);
void tiff_close_page(TiffReader *reader);

imgpipe_status tiff_read_metadata(const TiffReader *reader, Metadata *metadata);

imgpipe_status tiff_inspect(const Probe *probe, int page, Header *header);
imgpipe_status tiff_decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks);

/* Refuses blocks that are missing or absurdly large, before memory is taken for them. */
imgpipe_status tiff_check_blocks(TiffReader *reader);
imgpipe_status tiff_read_blocks(TiffReader *reader, const imgpipe_view *image);

/* The most memory that tiff_read_blocks takes. */
uint64_t tiff_scratch_size(const TiffReader *reader);

/* After libtiff was asked for `rows` of a block. `done` is its own verdict. */
imgpipe_status tiff_judge_block(TiffReader *reader, uint32_t block, int rows, bool done,
                                bool has_last_row);

/* Whether stored rows have the image's layout. */
bool tiff_is_direct(const TiffReader *reader);

/* Takes one stored band of one plane to its part of the image. */
imgpipe_status tiff_place(TiffReader *reader, uint8_t *stored, int plane, const imgpipe_view *part,
                          Buffer *scratch);

/* Does what needs all the planes. */
void tiff_finish(const TiffReader *reader, const imgpipe_view *image);

/* In place, from the samples as they were stored. */
void tiff_convert_lab(const TiffReader *reader, imgpipe_view image);

/* Before the blocks are read: takes the profile of CMYK or Lab. After: converts in place by it. */
imgpipe_status tiff_take_profile(TiffReader *reader, imgpipe_image *image);
void tiff_apply_profile(const TiffReader *reader, const imgpipe_view *image);

/* ---- Writing ---- */

imgpipe_status tiff_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);

#endif
