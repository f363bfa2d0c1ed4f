/*
 * A page's image apart from its file. A FILE_PDF_PAGE is this struct, its soft mask as a
 * FILE_PDF_PAGE if it has one, a profile, and the data.
 */
#ifndef CODEC_PDF_IMAGE_H
#define CODEC_PDF_IMAGE_H

#include "src/base/error.h"
#include "src/codec/icc/icc.h"
#include "src/codec/pdf/pdf.h"

#define pdf_damaged(...) fail(IMGPIPE_ERROR_DAMAGED, "can't read this PDF: " __VA_ARGS__)
#define pdf_beyond(...) fail(IMGPIPE_ERROR_LIMIT, "can't read this PDF: " __VA_ARGS__)
#define pdf_unsupported(...) fail(IMGPIPE_ERROR_UNSUPPORTED, __VA_ARGS__)

enum { POINTS_PER_INCH = 72, PREDICTOR_TIFF = 2, PREDICTOR_PNG = 10 };

typedef enum PdfCoding { CODING_RAW, CODING_FLATE, CODING_DCT, CODING_CCITT, CODING_JPX } PdfCoding;

typedef struct PdfImage {
    PdfCoding coding;
    int width, height, bits;
    int components;                                /* 0 if JPEG 2000's data is to tell */
    int predictor, predictor_bits, predictor_step; /* the step is a pixel's bytes */
    int fax_k, fax_columns;
    bool is_byte_aligned, black_is_1;
    int colour_transform; /* -1 unless it is given */

    double decode[4][2]; /* what each component's lowest and highest samples stand for */
    int palette_size;    /* if not 0, they stand for its indices, and otherwise for 0 to 1 */
    uint8_t palette[256][3];

    Box shown; /* of the stored pixels */
    int orientation;
    double x_dpi, y_dpi;    /* along the stored axes */
    bool has_guessed_inks;  /* its palette was CMYK, with no sound profile */
    bool has_alpha_in_data; /* of JPEG 2000 */
    size_t mask_size, profile_size;
} PdfImage;

typedef struct PdfPage {
    const PdfImage *image;
    Buffer profile, data; /* borrowed */
} PdfPage;

static inline PdfPage pdf_page_of(const Probe *probe)
{
    const PdfImage *image = (const PdfImage *)probe->bytes;
    uint8_t *profile = (uint8_t *)(image + 1) + image->mask_size;
    uint8_t *data = profile + image->profile_size;
    return (PdfPage){image,
                     {profile, image->profile_size, 0},
                     {data, probe->size - (size_t)(data - probe->bytes), 0}};
}

static inline PdfPage pdf_mask_of(const PdfImage *image)
{
    return pdf_page_of(
        &(Probe){(const uint8_t *)(image + 1), image->mask_size, .type = FILE_PDF_PAGE});
}

static inline size_t pdf_row_size(const PdfImage *image)
{
    return ceil_div((size_t)image->width * (size_t)image->components * (size_t)image->bits, 8);
}

/* The formula of the JPEG and TIFF codecs. 0 is no ink. */
static inline uint8_t level_of_inks(int ink, int black)
{
    return (uint8_t)(255 - black - (ink * (255 - black) >> 8));
}

/* Adds what zlib data holds to `to`, until that has `limit` bytes or the data ends. */
imgpipe_status pdf_inflate(const Buffer *from, size_t limit, Buffer *to);

imgpipe_status pdf_page_inspect(const PdfPage *page, Header *header);
imgpipe_status pdf_page_decode(const PdfPage *page, imgpipe_image *image, Remarks *remarks);

/* ---- From stored rows to pixels ---- */

/* The caller sets all but the last two. */
typedef struct RowMapper {
    const PdfImage *image;
    const imgpipe_view *to;
    int components, step; /* a pixel's samples that make its colour, and all of them */
    int bits, max;
    bool is_native;           /* 16-bit samples are in the processor's order */
    const IccTransform *inks; /* or NULL for the plain formula */
    bool is_plain;
    uint8_t levels[4][256];
} RowMapper;

imgpipe_format pdf_image_format(const PdfImage *image, int components, bool is_16bit);
void row_mapper_init(RowMapper *self);

/* Ignores a row that is not shown. */
void row_mapper_put(const RowMapper *self, const uint8_t *row, int y);

/* ---- JPEG ---- */

/* Takes the size and components from the frame's header, or gives that a height if it lacks one. */
void pdf_jpeg_reconcile(Buffer *jpeg, PdfImage *image);

/* Appends the file, with the page's orientation, resolution and profile in place of its metadata.
 */
imgpipe_status pdf_jpeg_dress(const PdfPage *page, Buffer *to);

/* Appends the file without its metadata. */
imgpipe_status pdf_jpeg_strip(const Buffer *jpeg, Buffer *to);

#endif
