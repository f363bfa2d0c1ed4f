/*
 * Each page is written as it comes, and the objects that list them last. qpdf's C interface would
 * hold every page until the end.
 */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "src/base/c_locale.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/codec/pdf/image.h"

enum { CATALOGUE = 1, PAGE_TREE, INFO };

/* Viewers show a longer side only in larger units. */
enum { MAX_PAGE_SIDE = 14400 };

/* The table of objects has ten digits for an offset. */
#define MAX_OFFSET UINT64_C(9999999999)

/*
 * In points. Poppler gives an image whose edge lies exactly on a pixel's one pixel more, and so
 * resamples it.
 */
#define INSET 1e-5

static imgpipe_status put(PdfWriter *self, const void *bytes, size_t size)
{
    self->size += size;
    return self->output(self->owner, bytes, size);
}

static imgpipe_status flush_text(PdfWriter *self)
{
    const size_t size = self->text.size;
    self->text.size = 0;
    return put(self, self->text.data, size);
}

#define say(self, ...) buffer_printf(&(self)->text, __VA_ARGS__)

/* A number of 0 stands for the next, and is set. */
static imgpipe_status begin_object(PdfWriter *self, size_t *number)
{
    const uint64_t offset = self->size + self->text.size;
    if (offset > MAX_OFFSET)
        return fail(IMGPIPE_ERROR_LIMIT, "a PDF can't be larger than 10 GB");
    if (!*number) {
        TRY(buffer_append(&self->offsets, &offset, sizeof(offset)));
        *number = self->offsets.size / sizeof(offset);
    }
    ((uint64_t *)self->offsets.data)[*number - 1] = offset;
    return say(self, "%zu 0 obj\n<<", *number);
}

static imgpipe_status end_stream(PdfWriter *self, const Buffer *data)
{
    TRY(say(self, "/Length %zu>>\nstream\n", data->size));
    TRY(flush_text(self));
    TRY(put(self, data->data, data->size));
    return say(self, "\nendstream\nendobj\n");
}

/* ---- A page ---- */

static imgpipe_status write_profile(PdfWriter *self, const PdfPage *page)
{
    const Buffer *profile = &page->profile;
    if (!profile->size || (profile->size == self->profile.size &&
                           !memcmp(profile->data, self->profile.data, profile->size)))
        return IMGPIPE_OK;
    self->profile.size = self->profile_object = 0;
    TRY(buffer_append(&self->profile, profile->data, profile->size));
    TRY(begin_object(self, &self->profile_object));
    TRY(say(self, "/N %d", page->image->components));
    return end_stream(self, profile);
}

static imgpipe_status write_image(PdfWriter *self, const PdfPage *page, size_t *number)
{
    const PdfImage *image = page->image;
    TRY(write_profile(self, page));
    TRY(begin_object(self, number));
    TRY(say(self, "/Type/XObject/Subtype/Image/Width %d/Height %d/BitsPerComponent %d/ColorSpace",
            image->width, image->height, image->bits));
    TRY(page->profile.size ? say(self, "[/ICCBased %zu 0 R]", self->profile_object)
                           : say(self, image->components == 1 ? "/DeviceGray" : "/DeviceRGB"));
    if (image->coding == CODING_DCT)
        TRY(say(self, "/Filter/DCTDecode"));
    else if (image->coding == CODING_CCITT)
        TRY(say(self, "/Filter/CCITTFaxDecode/DecodeParms<</K -1/Columns %d/Rows %d>>",
                image->width, image->height));
    else
        TRY(say(self,
                "/Filter/FlateDecode/DecodeParms<</Predictor 15/Colors %d/BitsPerComponent %d"
                "/Columns %d>>",
                image->components, image->bits, image->width));
    return end_stream(self, &page->data);
}

static double points(int pixels, double dpi)
{
    return dpi >= 0.01 && dpi <= 1e6 ? pixels * (double)POINTS_PER_INCH / dpi : pixels;
}

static imgpipe_status write_page(PdfWriter *self, const PdfPage *page, const PdfSheet *sheet)
{
    const double *margin = sheet->margins.sides;
    const double width = points(page->image->width, sheet->x_dpi);
    const double height = points(page->image->height, sheet->y_dpi);
    const double paper[] = {fmax(width + margin[0] + margin[2], width / 2),
                            fmax(height + margin[1] + margin[3], height / 2)};
    const double unit = ceil(fmax(paper[0], paper[1]) / MAX_PAGE_SIDE);
    size_t image = 0, contents = 0, number = 0;
    TRY(write_image(self, page, &image));

    self->data.size = 0;
    TRY(buffer_printf(&self->data, "q %.6f 0 0 %.6f %.6f %.6f cm /Scan Do Q",
                      (width - 3 * INSET) / unit, (height - 3 * INSET) / unit,
                      (margin[0] + INSET) / unit, (margin[3] + INSET) / unit));
    TRY(begin_object(self, &contents));
    TRY(end_stream(self, &self->data));

    TRY(begin_object(self, &number));
    TRY(say(self, "/Type/Page/Parent %d 0 R/MediaBox[0 0 %.6f %.6f]", PAGE_TREE,
            (paper[0] - INSET) / unit, (paper[1] - INSET) / unit));
    if (unit > 1)
        TRY(say(self, "/UserUnit %.0f", unit));
    TRY(say(self, "/Resources<</XObject<</Scan %zu 0 R>>>>/Contents %zu 0 R>>\nendobj\n", image,
            contents));
    return buffer_append(&self->pages, &(uint32_t){(uint32_t)number}, sizeof(uint32_t));
}

static imgpipe_status write_jpeg(PdfWriter *self, JpegReader *reader, Metadata *metadata,
                                 const PdfSheet *sheet)
{
    const Probe *file = &sheet->image;
    TRY(jpeg_reader_open(reader, file));
    TRY(jpeg_reader_metadata(reader, metadata));
    const imgpipe_shape shape = jpeg_reader_header(reader).shape;
    const PdfImage image = {CODING_DCT, shape.width, shape.height, 8,
                            .components = format_channels(shape.format)};
    self->data.size = 0;
    TRY(pdf_jpeg_strip(&(Buffer){(uint8_t *)file->bytes, file->size, 0}, &self->data));
    const Buffer none = {0}, *profile = &metadata->profile;
    const PdfPage page = {&image, profile_fits(profile, shape.format) ? *profile : none,
                          self->data};
    return write_page(self, &page, sheet);
}

bool pdf_takes_jpeg(const Probe *jpeg)
{
    JpegReader reader;
    const struct jpeg_decompress_struct *info = &reader.info;
    const bool takes =
        !jpeg_reader_open(&reader, jpeg) && !info->arith_code &&
        jpeg_reader_header(&reader).orientation == 1 &&
        (info->jpeg_color_space == JCS_YCbCr || info->jpeg_color_space == JCS_GRAYSCALE);
    jpeg_reader_close(&reader);
    return takes;
}

static imgpipe_status add_page(PdfWriter *self, const PdfSheet *sheet)
{
    if (self->pages.size / sizeof(uint32_t) == PDF_PAGE_LIMIT)
        return fail(IMGPIPE_ERROR_LIMIT, "a PDF can have at most %d pages", PDF_PAGE_LIMIT);
    if (!self->offsets.size) {
        TRY(buffer_append(&self->offsets, (uint64_t[INFO]){0}, sizeof(uint64_t[INFO])));
        TRY(say(self, "%%PDF-1.6\n%%\xe2\xe3\xcf\xd3\n"));
    }
    if (sheet->image.type == FILE_PDF_PAGE) {
        const PdfPage page = pdf_page_of(&sheet->image);
        return write_page(self, &page, sheet);
    }
    JpegReader reader;
    imgpipe_image holder = {0};
    const imgpipe_status status = write_jpeg(self, &reader, &holder.metadata, sheet);
    jpeg_reader_close(&reader);
    image_release(&holder);
    return status;
}

imgpipe_status pdf_add_page(PdfWriter *self, const PdfSheet *sheet)
{
    locale_t before;
    TRY(c_locale_enter(&before));
    const imgpipe_status status = add_page(self, sheet);
    c_locale_leave(before);
    return status;
}

/* ---- The end ---- */

imgpipe_status pdf_finish(PdfWriter *self, const Buffer *info)
{
    const size_t pages = self->pages.size / sizeof(uint32_t);
    const size_t objects = self->offsets.size / sizeof(uint64_t);
    if (!pages)
        return fail(IMGPIPE_ERROR_ARGUMENT, "a PDF needs a page");
    TRY(begin_object(self, &(size_t){CATALOGUE}));
    TRY(say(self, "/Type/Catalog/Pages %d 0 R>>\nendobj\n", PAGE_TREE));
    TRY(begin_object(self, &(size_t){PAGE_TREE}));
    TRY(say(self, "/Type/Pages/Count %zu/Kids[", pages));
    for (size_t i = 0; i < pages; i++)
        TRY(say(self, "\n%" PRIu32 " 0 R", ((const uint32_t *)self->pages.data)[i]));
    TRY(say(self, "]>>\nendobj\n"));
    TRY(begin_object(self, &(size_t){INFO}));
    TRY(say(self, "%s/Producer(imgpipe)>>\nendobj\n", info->size ? buffer_text(info) : ""));

    const uint64_t table = self->size + self->text.size;
    TRY(say(self, "xref\n0 %zu\n0000000000 65535 f \n", objects + 1));
    for (size_t i = 0; i < objects; i++)
        TRY(say(self, "%010" PRIu64 " 00000 n \n", ((const uint64_t *)self->offsets.data)[i]));
    TRY(say(self,
            "trailer\n<</Size %zu/Root %d 0 R/Info %d 0 R>>\nstartxref\n%" PRIu64 "\n%%%%EOF\n",
            objects + 1, CATALOGUE, INFO, table));
    return flush_text(self);
}

void pdf_writer_free(PdfWriter *self)
{
    Buffer *const buffers[] = {&self->offsets, &self->pages, &self->profile, &self->text,
                               &self->data};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
