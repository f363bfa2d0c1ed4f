/* What the parts of the reader share. An object of the wrong type counts as absent. */
#ifndef CODEC_PDF_READER_H
#define CODEC_PDF_READER_H

#include "src/codec/pdf/image.h"
#include "src/codec/pdf/module.h"

enum { PDF_MAX_DEPTH = 64, PDF_MAX_CONTENT = 16 << 20, PDF_MAX_PROFILE = 8 << 20 };

struct PdfReader {
    const PdfModule *lib;
    qpdf_data file;
    Buffer pages;               /* each one's object number and generation, as ints */
    uint64_t content_left;      /* pages may share their contents, so all together have a limit */
    Buffer data, profile, mask; /* of the page in hand */
    Warnings warnings;
};

/* ---- Objects ---- */

/* Fails if any call since the last has. */
imgpipe_status pdf_check(PdfReader *self);

bool pdf_is(const PdfReader *self, qpdf_oh object, enum qpdf_object_type_e type);

/* Of a dictionary or a stream. These two give a null object for what is absent. */
qpdf_oh pdf_key(const PdfReader *self, qpdf_oh object, const char *key);

/* An object that is no array serves as one of one item, and null as one of none. */
qpdf_oh pdf_item(const PdfReader *self, qpdf_oh array, int index);
int pdf_count(const PdfReader *self, qpdf_oh array);

/* A page's own value, or the nearest that is above it in the tree. */
qpdf_oh pdf_inherited(const PdfReader *self, qpdf_oh page, const char *key);

/* With its slash, or "". It lasts until the next call. */
const char *pdf_name(const PdfReader *self, qpdf_oh object);
bool pdf_is_name(const PdfReader *self, qpdf_oh object, const char *name);

double pdf_number(const PdfReader *self, qpdf_oh object, double fallback);
int pdf_integer(const PdfReader *self, qpdf_oh object, const char *key, int fallback);
bool pdf_flag(const PdfReader *self, qpdf_oh object, const char *key);

/* Sets them only if the array has at least so many. */
bool pdf_numbers(const PdfReader *self, qpdf_oh array, int count, double *numbers);

/* ---- Streams ---- */

/* A stream's filters, in the order in which they are undone. */
typedef struct Filters {
    char by_qpdf[48]; /* ASCII, LZW and run lengths */
    int early_change;
    bool is_deflated;
    PdfCoding coding;   /* CODING_RAW unless it is one that only images have */
    qpdf_oh parameters; /* of the last */
} Filters;

imgpipe_status pdf_filters(PdfReader *self, qpdf_oh stream, Filters *filters);

/* Appends the data with every filter undone but for its coding, and Flate if not `is_deflated`. */
imgpipe_status pdf_read_filtered(PdfReader *self, qpdf_oh stream, const Filters *filters,
                                 size_t limit, Buffer *to);

/* The same for a stream that is no image. It fails if `to` would get more than `limit` bytes. */
imgpipe_status pdf_read_stream(PdfReader *self, qpdf_oh stream, size_t limit, Buffer *to);

/* ---- Pages ---- */

/* x' = a x + c y + e and y' = b x + d y + f */
typedef struct PdfMatrix {
    double a, b, c, d, e, f;
} PdfMatrix;

/* The least x and y, and then the greatest. */
typedef struct PdfRect {
    double sides[4];
} PdfRect;

/* What a page's contents draw. Its lengths are in points, with y going down the page as it is
 * shown. */
typedef struct PdfDrawing {
    PdfRect paper, clip;
    qpdf_oh image;
    PdfMatrix matrix;
    uint8_t ink[3];
    bool has_image, has_text;
    bool has_marks_beneath; /* text or paths that show unless the image hides them */
} PdfDrawing;

/* Refuses a page that shows anything on top of its image, or that has none or several. */
imgpipe_status pdf_interpret(PdfReader *reader, qpdf_oh page, PdfDrawing *drawing);

/* Sets the image's coding and colours. `profile`, unless it is NULL, gets its ICC profile. */
imgpipe_status pdf_describe(PdfReader *self, const PdfDrawing *drawing, const Filters *filters,
                            PdfImage *image, Buffer *profile);

/* Sets the rest. */
imgpipe_status pdf_place(const PdfDrawing *drawing, PdfImage *image, Margins *margins,
                         Warnings *warnings);

#endif
