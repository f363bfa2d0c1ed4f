/*
 * Scanned PDF. A page is taken out of its file as a JPEG where it can be one, and otherwise as a
 * FILE_PDF_PAGE, so any thread or the GPU can decode it. Pages are put into a file in the same
 * forms.
 */
#ifndef CODEC_PDF_PDF_H
#define CODEC_PDF_PDF_H

#include "src/base/file.h"
#include "src/codec/codec.h"

enum { PDF_PAGE_LIMIT = 65535 };

/* The paper around a page's upright image, in points: left, top, right and bottom. */
typedef struct Margins {
    double sides[4];
} Margins;

/* ---- Reading: one thread at a time ---- */

typedef struct PdfReader PdfReader;

/* Reads the file as it is needed or, with no path, borrows the bytes. Close it even if this fails.
 */
imgpipe_status pdf_open(const char *path, const Probe *bytes, PdfReader **reader);
void pdf_close(PdfReader *self); /* accepts NULL */

int pdf_page_count(const PdfReader *self);

/*
 * Refuses the file unless every page is a scan. `losses` hears of what it has beside the images,
 * and `info` gets its title and the like, for pdf_finish.
 */
imgpipe_status pdf_survey(PdfReader *self, Warnings *losses, Buffer *info);

/* The probe borrows the bytes. */
imgpipe_status pdf_extract(PdfReader *self, int page, Buffer *bytes, Probe *probe,
                           Margins *margins);

/* What was wrong with the file or the pages read so far, and yet let them be read. */
const Warnings *pdf_warnings(const PdfReader *self);

/* Whether a file or an extracted page has JPEG's coding. */
bool pdf_is_jpeg(const Probe *probe);

/* ---- Writing ---- */

/* The first two are set, and the rest zeroed. It keeps 28 bytes for each page. */
typedef struct PdfWriter {
    Consumer *output;
    void *owner;
    uint64_t size;
    Buffer offsets, pages; /* of each object; the pages' numbers as objects */
    Buffer profile;        /* the last one, which later pages may share */
    size_t profile_object;
    Buffer text, data;
} PdfWriter;

typedef struct PdfSheet {
    Probe image;         /* a JPEG or a FILE_PDF_PAGE */
    double x_dpi, y_dpi; /* 0 if not known */
    Margins margins;
} PdfSheet;

/* Whether a JPEG can be a page as it is. */
bool pdf_takes_jpeg(const Probe *jpeg);

imgpipe_status pdf_add_page(PdfWriter *self, const PdfSheet *sheet);

/* `info` is from pdf_survey, or empty. */
imgpipe_status pdf_finish(PdfWriter *self, const Buffer *info);
void pdf_writer_free(PdfWriter *self);

#endif
