/* The file as a whole: its pages, and what it has beside them. */
#include <stdlib.h>
#include <string.h>

#include "src/base/c_locale.h"
#include "src/base/module.h"
#include "src/codec/pdf/reader.h"

enum { CONTENT_PER_BYTE = 200 };

typedef struct PageId {
    int object, generation;
} PageId;

/* Not qpdf's list of pages, which mends the tree by leaving out what is missing. */
static imgpipe_status find_pages(PdfReader *self, qpdf_oh node, int depth, int *nodes_left)
{
    if (!pdf_is(self, node, ot_dictionary))
        return pdf_damaged("page %d is missing", pdf_page_count(self) + 1);
    if (depth > PDF_MAX_DEPTH || --*nodes_left < 0)
        return pdf_damaged("its tree of pages has no end");
    const qpdf_oh kids = pdf_key(self, node, "/Kids");
    for (int i = 0; i < pdf_count(self, kids); i++)
        TRY(find_pages(self, pdf_item(self, kids, i), depth + 1, nodes_left));
    if (!depth || !pdf_is(self, kids, ot_null))
        return IMGPIPE_OK;
    if (pdf_page_count(self) == PDF_PAGE_LIMIT)
        return pdf_beyond("it has more than the limit of %d pages", PDF_PAGE_LIMIT);
    const PageId id = {self->lib->oh_get_object_id(self->file, node),
                       self->lib->oh_get_generation(self->file, node)};
    return id.object ? buffer_append(&self->pages, &id, sizeof(id))
                     : pdf_damaged("a page is no object of its own");
}

static qpdf_oh catalogue(const PdfReader *self)
{
    return pdf_key(self, self->lib->get_trailer(self->file), "/Root");
}

imgpipe_status pdf_open(const char *path, const Probe *bytes, PdfReader **reader)
{
    static Module module = {"pdf", .library = "qpdf"};
    PdfReader *self = *reader = calloc(1, sizeof(*self));
    if (!self)
        return fail_memory();
    const PdfModule *lib = self->lib = module_load(&module);
    if (!lib)
        return IMGPIPE_ERROR_UNSUPPORTED;
    struct stat about;
    if (path && stat(path, &about))
        return fail_errno("can't be read");
    const uint64_t size = path ? (uint64_t)about.st_size : bytes->size;
    /* Twice, as each page is surveyed and then extracted. */
    self->content_left = 2 * (PDF_MAX_CONTENT + size * CONTENT_PER_BYTE);

    self->file = lib->init();
    lib->silence_errors(self->file);
    lib->set_suppress_warnings(self->file, QPDF_TRUE);
    if (path)
        lib->read(self->file, path, "");
    else
        lib->read_memory(self->file, "PDF", (const char *)bytes->bytes, bytes->size, "");
    TRY(pdf_check(self));

    const qpdf_oh tree = pdf_key(self, catalogue(self), "/Pages");
    TRY(find_pages(self, tree, 0, &(int){4 * PDF_PAGE_LIMIT}));
    const int count = pdf_page_count(self), stated = pdf_integer(self, tree, "/Count", count);
    TRY(pdf_check(self));
    if (count < stated)
        return pdf_damaged("only %d of its %d pages are there", count, stated);
    return count ? IMGPIPE_OK : pdf_unsupported("this PDF has no pages");
}

void pdf_close(PdfReader *self)
{
    if (!self)
        return;
    if (self->file) {
        if (self->lib->has_error(self->file)) /* or qpdf would print it */
            self->lib->get_error(self->file);
        self->lib->cleanup(&self->file);
    }
    buffer_free(&self->pages);
    buffer_free(&self->data);
    buffer_free(&self->profile);
    buffer_free(&self->mask);
    free(self);
}

int pdf_page_count(const PdfReader *self)
{
    return (int)(self->pages.size / sizeof(PageId));
}

const Warnings *pdf_warnings(const PdfReader *self)
{
    return &self->warnings;
}

/* ---- A page ---- */

/* A survey wants neither data nor profile, and gives NULL for them. */
static imgpipe_status read_image(PdfReader *self, const PdfDrawing *drawing, PdfImage *image,
                                 Buffer *data, Buffer *profile)
{
    Filters filters;
    TRY(pdf_filters(self, drawing->image, &filters));
    TRY(pdf_describe(self, drawing, &filters, image, profile));
    if (!data)
        return IMGPIPE_OK;
    filters.is_deflated &= image->coding != CODING_FLATE; /* that is left to the decoder */
    TRY(pdf_read_filtered(self, drawing->image, &filters, SIZE_MAX, data));
    if (image->coding == CODING_DCT)
        pdf_jpeg_reconcile(data, image);
    return IMGPIPE_OK;
}

/* With a place for its data, the reader gets it as a FILE_PDF_PAGE. */
static imgpipe_status read_soft_mask(PdfReader *self, const PdfDrawing *drawing,
                                     const PdfImage *image, Buffer *data)
{
    PdfImage mask;
    TRY(read_image(self, drawing, &mask, data, NULL));
    if (mask.components > 1 || mask.palette_size)
        return pdf_damaged("its image's soft mask is not gray");
    if (mask.width != image->width || mask.height != image->height)
        return pdf_unsupported("its image has a soft mask of another size, which is not supported");
    if (!data)
        return IMGPIPE_OK;
    mask.shown = image->shown;
    TRY(buffer_append(&self->mask, &mask, sizeof(mask)));
    return buffer_append(&self->mask, data->data, data->size);
}

/* With `losses` it is only surveyed. Otherwise the reader gets its data, profile and mask. */
static imgpipe_status read_page(PdfReader *self, int index, PdfImage *image, Margins *margins,
                                Warnings *losses)
{
    const PageId id = ((const PageId *)self->pages.data)[index];
    const qpdf_oh page = self->lib->get_object_by_id(self->file, id.object, id.generation);
    PdfDrawing drawing;
    self->data.size = self->profile.size = self->mask.size = 0;
    TRY(pdf_interpret(self, page, &drawing));
    TRY(read_image(self, &drawing, image, losses ? NULL : &self->data,
                   losses ? NULL : &self->profile));
    if (losses) {
        if (drawing.has_text)
            warnings_add(losses, "its text layer is dropped, so the text can't be searched");
        if (pdf_count(self, pdf_key(self, page, "/Annots")))
            warnings_add(losses, "its annotations, such as links, notes and forms, are dropped");
    }
    TRY(pdf_place(&drawing, image, margins, &self->warnings));
    const PdfDrawing mask = {.image = pdf_key(self, drawing.image, "/SMask")};
    Buffer data = {0};
    const imgpipe_status status = pdf_is(self, mask.image, ot_null)
                                      ? IMGPIPE_OK
                                      : read_soft_mask(self, &mask, image, losses ? NULL : &data);
    buffer_free(&data);
    return status ? status : pdf_check(self);
}

/* qpdf reads real numbers by the locale. */
static imgpipe_status visit_page(PdfReader *self, int index, PdfImage *image, Margins *margins,
                                 Warnings *losses)
{
    locale_t before;
    TRY(c_locale_enter(&before));
    self->lib->oh_release_all(self->file);
    const imgpipe_status status = read_page(self, index, image, margins, losses);
    c_locale_leave(before);
    return status;
}

static bool is_plain_jpeg(const PdfImage *image)
{
    const bool is_inverted = image->components == 4; /* as the JPEG codec takes inks to be */
    for (int c = 0; c < image->components; c++)
        if (image->decode[c][0] != is_inverted || image->decode[c][1] != !is_inverted)
            return false;
    const bool is_transformed = image->components == 3;
    return image->coding == CODING_DCT && !image->palette_size && !image->mask_size &&
           (image->colour_transform < 0 || image->components == 1 ||
            image->colour_transform == is_transformed) &&
           image->shown.width == image->width && image->shown.height == image->height;
}

imgpipe_status pdf_extract(PdfReader *self, int page, Buffer *bytes, Probe *probe, Margins *margins)
{
    PdfImage image;
    TRY(visit_page(self, page, &image, margins, NULL));
    image.mask_size = self->mask.size;
    image.profile_size = self->profile.size;
    bytes->size = 0;
    const bool is_jpeg =
        is_plain_jpeg(&image) && filetype_of_content(self->data.data, self->data.size) == FILE_JPEG;
    if (is_jpeg) {
        TRY(pdf_jpeg_dress(&(PdfPage){&image, self->profile, self->data}, bytes));
    } else {
        TRY(buffer_append(bytes, &image, sizeof(image)));
        TRY(buffer_append(bytes, self->mask.data, self->mask.size));
        TRY(buffer_append(bytes, self->profile.data, self->profile.size));
        TRY(buffer_append(bytes, self->data.data, self->data.size));
    }
    *probe = (Probe){bytes->data, bytes->size, .type = is_jpeg ? FILE_JPEG : FILE_PDF_PAGE};
    return IMGPIPE_OK;
}

/* ---- The survey ---- */

/* In hexadecimal, a text stays one whatever its bytes are. */
static imgpipe_status copy_info(const PdfReader *self, Buffer *info)
{
    static const char *const keys[] = {"/Title", "/Author", "/Subject", "/Keywords"};
    const qpdf_oh all = pdf_key(self, self->lib->get_trailer(self->file), "/Info");
    for (size_t k = 0; k < COUNT_OF(keys); k++) {
        const qpdf_oh value = pdf_key(self, all, keys[k]);
        size_t size = 0;
        const char *text = pdf_is(self, value, ot_string)
                               ? self->lib->oh_get_binary_string_value(self->file, value, &size)
                               : "";
        if (size)
            TRY(buffer_printf(info, "%s<", keys[k]));
        for (size_t i = 0; i < size; i++)
            TRY(buffer_printf(info, "%02x%s", (uint8_t)text[i], i + 1 < size ? "" : ">"));
    }
    return IMGPIPE_OK;
}

imgpipe_status pdf_survey(PdfReader *self, Warnings *losses, Buffer *info)
{
    static const struct {
        const char *key, *inner, *words;
    } extras[] = {{"/Outlines", "/First", "its outline is"},
                  {"/PageLabels", NULL, "its pages' labels are"},
                  {"/Names", "/EmbeddedFiles", "its attached files are"}};
    for (int page = 0; page < pdf_page_count(self); page++) {
        PdfImage image;
        const imgpipe_status status = visit_page(self, page, &image, &(Margins){0}, losses);
        if (status)
            return fail(status, "page %d: %s%s", page + 1, imgpipe_error(),
                        status == IMGPIPE_ERROR_UNSUPPORTED
                            ? "; render it first, as with pdftoppm -r 300 -png"
                            : "");
    }
    for (size_t i = 0; i < COUNT_OF(extras); i++) {
        const qpdf_oh extra = pdf_key(self, catalogue(self), extras[i].key);
        if (!pdf_is(self, extras[i].inner ? pdf_key(self, extra, extras[i].inner) : extra, ot_null))
            warnings_add(losses, "%s dropped", extras[i].words);
    }
    if (self->lib->is_encrypted(self->file))
        warnings_add(losses, "its encryption and permissions are dropped");
    TRY(copy_info(self, info));
    return pdf_check(self);
}
