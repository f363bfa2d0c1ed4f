/* The one way between encoded bytes and pixels. Any number of threads may use it. */
#ifndef CODEC_CODEC_H
#define CODEC_CODEC_H

#include "src/base/box.h"
#include "src/base/image.h"
#include "src/base/warnings.h"
#include "src/codec/probe.h"

enum { MAX_REDUCTION = 3, DPI_SCALE = -1 };

/* What --keep carries from an input to its outputs. */
enum { KEEP_EXIF = 1, KEEP_GPS = 2, KEEP_XMP = 4, KEEP_IPTC = 8, KEEP_MTIME = 16 };

typedef struct CodecOptions {
    bool only_opencv;  /* --codec opencv */
    bool is_reference; /* libjpeg does what our own JPEG kernels would, so that it can check them */
    bool labels;       /* pixels are class ids, which stay the numbers that they are */
    /* Decoding */
    bool as_stored; /* Exif's orientation is not applied */
    uint64_t max_pixels;
    uint64_t kept_scratch; /* a thread gives a decoder's scratch back if it is larger than this */
    bool draft;            /* the engine chooses each image's reduction */
    int reduction;         /* a JPEG is halved so many times, as by OpenCV's IMREAD_REDUCED_* */
    /* Of the header's shape; empty for all. Pixels outside may be left unset, but are still
     * checked. */
    Box region;
    /* Encoding */
    FileType format; /* FILE_UNKNOWN leaves it to the input, or to the output's name */
    int quality;     /* 0 for the format's default */
    int chroma;      /* 420, 422 or 444; 0 for the format's default */
    bool progressive;
    unsigned keep; /* a set of KEEP_* */
    int dpi;       /* 0 for the input's, or DPI_SCALE */
} CodecOptions;

/* What a page's header tells, before any memory is taken for its pixels. */
typedef struct Header {
    imgpipe_shape shape; /* as decoding will give it, but for the order of the colours */
    int orientation;     /* Exif's, from 1 to 8 */
    int pages;           /* of the whole file; an animation counts as one */
    uint64_t scratch; /* the decoder's memory beside the file and the pixels, if it can be large */
    bool suits_gpu;   /* it is of a kind that one of the GPU's decoders takes */
    /* If so: roughly the nanoseconds that a core takes for a pixel, and the GPU's scratch. */
    double decode_cost;
    uint64_t gpu_scratch;
    int reduction;              /* the options', if the codec can do it */
    imgpipe_shape full;         /* the shape without that */
    bool is_serial;             /* a GPU takes about as long over one such file as over many */
    bool is_lossy, has_palette; /* so the same pixels may take far more bytes in an output */
} Header;

static inline imgpipe_shape header_full_shape(const Header *header)
{
    return header->reduction ? shape_as(header->full, header->shape.format) : header->shape;
}

/* What a decoder has to say beside the pixels. */
typedef struct Remarks {
    const char *decoder; /* the name of the codec that ran */
    Warnings warnings;
    bool is_partial; /* the file has frames, images or bands that were not read */
    bool is_rounded; /* its samples have more precision than 16 bits keep */
    /* These two are needed only of a probe that wants ids. */
    int stored_max; /* if not 0, samples were stretched from 0 to this, up to all levels */
    bool is_signed; /* and yet they come with the bits that were stored */
} Remarks;

/* PNG's decoder copies a file's compressed data, to go faster, unless there is more than this. */
enum { CODEC_MAX_COPY = 64 << 20 };

/* Pages count from 0. The shape is the upright one, and within the options' limits. */
imgpipe_status codec_inspect(const CodecOptions *options, const Probe *probe, int page,
                             Header *header);

static inline imgpipe_shape shape_reduced(imgpipe_shape shape, int reduction)
{
    shape.width = ((shape.width - 1) >> reduction) + 1;
    shape.height = ((shape.height - 1) >> reduction) + 1;
    return shape;
}

/* Brings a header up to date with the options' reduction. */
void codec_reduce(const CodecOptions *options, const Probe *probe, Header *header);

/* The options' region in the pixels as they are stored. It lies inside them, and is not empty. */
Box stored_region(Box region, imgpipe_shape upright, int orientation);

/*
 * Decodes a page that codec_inspect has passed, upright and with its own alpha and depth. Colour
 * comes in the order that costs the codec nothing, RGB or BGR, since ops and encoders take both.
 */
imgpipe_status codec_decode(const CodecOptions *options, const Probe *probe, int page,
                            const Header *header, imgpipe_image *image, Remarks *remarks);

/*
 * Adds an image to `bytes`, flattened or narrowed if the writable type needs it. The bytes must be
 * empty, except that for TIFF they may be a file of earlier pages.
 */
imgpipe_status codec_encode(const CodecOptions *options, const imgpipe_image *image, FileType type,
                            Buffer *bytes, const char **encoder);

/* Tells what encoding as this type loses, beyond what lossy coding does. */
void codec_warn_of_losses(const CodecOptions *options, const imgpipe_image *image, FileType type,
                          Warnings *warnings);

/* Whether an ICC profile's colour space is the image's: a CMYK file's no longer is. */
bool profile_fits(const Buffer *profile, imgpipe_format format);

/* Makes stored pixels upright, and their metadata with them. */
imgpipe_status image_orient(imgpipe_image *image, int orientation);

/* Makes a file's metadata true of its upright pixels, which have this shape. */
void metadata_orient(Metadata *metadata, int orientation, imgpipe_shape shape);

/* ---- What a codec provides ---- */

typedef struct Encoding {
    FileType type;
    int quality;  /* 0 for the default */
    bool bilevel; /* the image is a one-channel mask */
    /* To write: a profile that still fits, and what --keep asks for. */
    const Metadata *metadata;
    const char **encoder; /* or NULL; a codec that has a second encoder names it there */
    bool is_reference;
    int chroma;
    bool progressive;
} Encoding;

/*
 * For an image that goes to the file as `format`. The result points to `kept`, which borrows, and
 * has no Exif, XMP or IPTC: keep.h adds those.
 */
Encoding codec_encoding(const CodecOptions *options, const imgpipe_image *image, FileType type,
                        imgpipe_format format, Metadata *kept);

/* What is wanted of a stored image: a region of it, once it is reduced. */
typedef struct Portion {
    int reduction;
    Box region;
} Portion;

/* A codec gives shapes and pixels as they are stored. Orienting them is not its job. */
typedef struct Codec {
    const char *name;
    unsigned reads, writes; /* sets of 1 << FileType */
    /* The header comes with orientation 1 and one page. */
    imgpipe_status (*inspect)(const Probe *probe, int page, Header *header);
    /* Sets the pixels, the metadata, and is_mask for black and white in one bit. */
    imgpipe_status (*decode)(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks);
    /* Takes the place of decode in a codec that can do less work for less of the image. */
    imgpipe_status (*decode_portion)(const Probe *probe, Portion portion, imgpipe_image *image,
                                     Remarks *remarks);
    /* The layout in which encode wants an image that fits the file type; NULL for any. */
    imgpipe_format (*layout)(imgpipe_format format);
    imgpipe_status (*encode)(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes);
    /* If src/cuda/codecs.c lists functions for its type. Without gpu_encodes, it only decodes. */
    const char *gpu_name;
    bool (*gpu_encodes)(imgpipe_shape shape);
} Codec;

extern const Codec opencv_codec, jpeg_codec, png_codec, tiff_codec, webp_codec, gif_codec,
    pnm_codec, bmp_codec, pdf_codec, avif_codec, heif_codec;

/* NULL for a type that only OpenCV reads. */
const Codec *codec_direct_reader(FileType type);

#endif
