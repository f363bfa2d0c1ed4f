/* Decoding a FILE_PDF_PAGE. Each coding gives stored rows, which a RowMapper makes pixels of. */
#include <endian.h>
#include <libdeflate.h>
#include <string.h>

#include "kernels/cpu/isa.h"
#include "kernels/cpu/pass.h"
#include "kernels/pixel.h"
#include "kernels/png/unfilter.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/codec/opencv/jpeg2000.h"
#include "src/codec/pdf/image.h"
#include "src/codec/tiff/tiff.h"

typedef struct PageDecoder {
    const PdfPage *page;
    RowMapper mapper;
    Remarks *remarks;
    Buffer bytes;
    imgpipe_image stored;
} PageDecoder;

static Probe probe_of(const Buffer *bytes, FileType type)
{
    return (Probe){bytes->data, bytes->size, .type = type};
}

/* ---- Transparency ---- */

/* Alpha is the last channel of a view in which the page begins at `from`, and goes up to `opaque`.
 */
static void lay_on_paper(const imgpipe_view *page, const imgpipe_view *alpha, Box from, int opaque)
{
    const int white = format_max(page->shape.format),
              last = format_channels(alpha->shape.format) - 1;
    for (int y = 0; y < page->shape.height; y++)
        for (int x = 0; x < page->shape.width; x++) {
            const int64_t stored = view_get(alpha, from.x + x, from.y + y, last);
            if (stored >= opaque)
                continue;
            const int share = (int)((stored * white + opaque / 2) / opaque);
            for (int c = 0; c < format_channels(page->shape.format); c++)
                view_set(page, x, y, c,
                         pixel_flatten(view_get(page, x, y, c), share, white, white));
        }
}

static imgpipe_status apply_soft_mask(PageDecoder *self)
{
    const PdfPage mask = pdf_mask_of(self->page->image);
    const imgpipe_view *alpha = &self->stored.view;
    TRY(pdf_page_decode(&mask, &self->stored, self->remarks));
    lay_on_paper(self->mapper.to, alpha, (Box){0}, format_max(alpha->shape.format));
    return IMGPIPE_OK;
}

/* ---- Flate, and none ---- */

static size_t line_size(const PdfImage *image)
{
    return pdf_row_size(image) + (image->predictor >= PREDICTOR_PNG);
}

static imgpipe_status unpack(const PdfPage *page, size_t size, Buffer *lines)
{
    const Buffer *data = &page->data;
    if (page->image->coding == CODING_RAW)
        return buffer_append(lines, data->data, size_min(data->size, size));
    TRY(buffer_reset(lines, size));
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        return fail_memory();
    const bool is_exact =
        !libdeflate_zlib_decompress(inflater, data->data, data->size, lines->data, size, NULL);
    libdeflate_free_decompressor(inflater);
    lines->size = is_exact ? size : 0;
    /* Some writers leave out the checksum or add bytes, which only a streaming decoder gets over.
     */
    return is_exact ? IMGPIPE_OK : pdf_inflate(data, size, lines);
}

static void add_differences(const PdfImage *image, uint8_t *row)
{
    const size_t size = pdf_row_size(image), step = (size_t)image->predictor_step;
    for (size_t i = step; i < size; i++) {
        const int sum = row[i] + row[i - step];
        row[i] = (uint8_t)sum;
        if (image->predictor_bits == 16 && i % 2)
            row[i - 1] += sum >> 8;
    }
}

static imgpipe_status decode_samples(PageDecoder *self)
{
    static const PngUnfilterKernels *const kernels[ISA_COUNT] = EACH_ISA(&png_unfilter);
    const PdfImage *image = self->page->image;
    const size_t size = pdf_row_size(image), line = line_size(image);
    TRY(unpack(self->page, line * (size_t)image->height, &self->bytes));
    if (self->bytes.size < line * (size_t)image->height)
        return pdf_damaged("an image's data is cut short");
    if (line > size && !kernels[isa_best()]->unfilter(self->bytes.data, NULL, size, image->height,
                                                      image->predictor_step))
        return pdf_damaged("an image's data is corrupt");
    for (int y = 0; y < image->height; y++) {
        uint8_t *row = self->bytes.data + (size_t)y * line + (line - size);
        if (image->predictor == PREDICTOR_TIFF)
            add_differences(image, row);
        row_mapper_put(&self->mapper, row, y);
    }
    return IMGPIPE_OK;
}

/* ---- JPEG ---- */

static imgpipe_status read_jpeg_rows(PageDecoder *self, JpegReader *reader)
{
    const PdfImage *image = self->page->image;
    struct jpeg_decompress_struct *info = &reader->info;
    if (info->num_components != image->components || (int)info->image_width != image->width ||
        (int)info->image_height != image->height)
        return pdf_damaged("its JPEG data does not fit its image");
    if (image->colour_transform >= 0 && !info->saw_Adobe_marker && image->components > 1) {
        static const J_COLOR_SPACE spaces[2][2] = {{JCS_RGB, JCS_YCbCr}, {JCS_CMYK, JCS_YCCK}};
        info->jpeg_color_space = spaces[image->components == 4][image->colour_transform > 0];
    }
    TRY(buffer_reset(&self->bytes, pdf_row_size(image)));
    if (setjmp(reader->trap.escape))
        return reader->trap.status;
    jpeg_start_decompress(info);
    while (info->output_scanline < info->output_height) {
        jpeg_read_scanlines(info, &self->bytes.data, 1);
        row_mapper_put(&self->mapper, self->bytes.data, (int)info->output_scanline - 1);
    }
    return IMGPIPE_OK;
}

static imgpipe_status decode_jpeg(PageDecoder *self)
{
    const Probe file = probe_of(&self->page->data, FILE_JPEG);
    JpegReader reader;
    imgpipe_status status = jpeg_reader_open(&reader, &file);
    if (!status)
        status = read_jpeg_rows(self, &reader);
    jpeg_reader_close(&reader);
    return status ? status : jpeg_check(&file, self->remarks, &(size_t){0});
}

/* ---- Through another codec ---- */

static imgpipe_status map_stored(PageDecoder *self)
{
    const PdfImage *image = self->page->image;
    const imgpipe_view *stored = &self->stored.view;
    const imgpipe_format format = stored->shape.format;
    if (stored->shape.width < image->width || stored->shape.height != image->height ||
        format_channels(format) < self->mapper.components ||
        format_sample_size(format) * 8 != self->mapper.bits)
        return pdf_damaged("its data does not fit its image");
    view_set_order(&self->stored.view, format_as_rgb(format));
    self->mapper.step = format_channels(format);
    row_mapper_init(&self->mapper);
    for (int y = 0; y < image->height; y++)
        row_mapper_put(&self->mapper, view_row(stored, y), y);
    return IMGPIPE_OK;
}

/* libtiff decodes fax data only as part of a file. */
static imgpipe_status wrap_fax(const PdfPage *page, Buffer *file)
{
    const PdfImage *image = page->image;
    const Buffer *data = &page->data;
    const bool has_eols = data->size >= 2 && !data->data[0] && data->data[1] < 0x20;
    if (image->fax_k >= 0 && !has_eols && (image->fax_k || !image->is_byte_aligned))
        return pdf_unsupported("Group 3 with no marks at the ends of lines is not supported");
    enum { TAG_COUNT = 9, DATA_OFFSET = 8 + 2 + 12 * TAG_COUNT + 4 };
    const uint32_t tags[TAG_COUNT][2] = {
        {TIFFTAG_IMAGEWIDTH, (uint32_t)image->fax_columns},
        {TIFFTAG_IMAGELENGTH, (uint32_t)image->height},
        {TIFFTAG_BITSPERSAMPLE, 1},
        {TIFFTAG_COMPRESSION, image->fax_k < 0 ? COMPRESSION_CCITTFAX4
                              : has_eols       ? COMPRESSION_CCITTFAX3
                                               : COMPRESSION_CCITTRLE},
        {TIFFTAG_PHOTOMETRIC, image->black_is_1 ? PHOTOMETRIC_MINISBLACK : PHOTOMETRIC_MINISWHITE},
        {TIFFTAG_STRIPOFFSETS, DATA_OFFSET},
        {TIFFTAG_ROWSPERSTRIP, (uint32_t)image->height},
        {TIFFTAG_STRIPBYTECOUNTS, (uint32_t)size_min(data->size, UINT32_MAX)},
        {image->fax_k > 0 ? TIFFTAG_GROUP3OPTIONS : TIFFTAG_PLANARCONFIG, 1}};
    TRY(buffer_append(file, (uint8_t[]){'I', 'I', 42, 0, 8, 0, 0, 0, TAG_COUNT, 0}, 10));
    for (int i = 0; i < TAG_COUNT; i++) {
        const uint32_t entry[] = {htole32(tags[i][0] | TIFF_LONG << 16), htole32(1),
                                  htole32(tags[i][1])};
        TRY(buffer_append(file, entry, sizeof(entry)));
    }
    TRY(buffer_append(file, &(uint32_t){0}, sizeof(uint32_t)));
    return buffer_append(file, data->data, data->size);
}

static imgpipe_status decode_fax(PageDecoder *self)
{
    TRY(wrap_fax(self->page, &self->bytes));
    const Probe file = probe_of(&self->bytes, FILE_TIFF);
    const imgpipe_status status = tiff_decode(&file, 0, &self->stored, self->remarks);
    if (status == IMGPIPE_ERROR_DAMAGED)
        return pdf_damaged("its fax data is corrupt or ends early");
    return status ? status : map_stored(self);
}

static imgpipe_status decode_jpeg2000(PageDecoder *self)
{
    const Probe file = probe_of(&self->page->data, FILE_JPEG2000);
    Remarks unscaled = {0}; /* the mapper scales them */
    TRY(opencv_codec.decode(&file, 0, &self->stored, &unscaled));
    TRY(map_stored(self));
    const PdfImage *image = self->page->image;
    if (!image->has_alpha_in_data)
        return IMGPIPE_OK;
    if (!format_has_alpha(self->stored.view.shape.format))
        return pdf_unsupported("the transparency of its JPEG 2000 data can't be read");
    lay_on_paper(self->mapper.to, &self->stored.view, image->shown, self->mapper.max);
    return IMGPIPE_OK;
}

/* ---- The page ---- */

/* Sets what the mapper must know of the stored samples, and the scratch that they take. */
static imgpipe_status foresee(const PdfPage *page, RowMapper *mapper, uint64_t *scratch)
{
    const PdfImage *image = page->image;
    const int bits = image->coding == CODING_CCITT ? 8 : image->bits;
    const uint64_t pixels = (uint64_t)image->width * (uint64_t)image->height;
    *mapper = (RowMapper){
        image, NULL, image->components, image->components, bits, .max = (1 << bits) - 1};
    if (image->coding == CODING_JPX) {
        const Probe probe = probe_of(&page->data, FILE_JPEG2000);
        Jpeg2000 file;
        if (filetype_of_content(probe.bytes, probe.size) != FILE_JPEG2000)
            return pdf_damaged("its JPEG 2000 data is corrupt");
        TRY(jpeg2000_parse(&probe, &file));
        const imgpipe_format format = file.shape.format;
        if (file.shape.width != image->width || file.shape.height != image->height ||
            (image->palette_size && format_is_16bit(format)))
            return pdf_damaged("its JPEG 2000 data does not fit its image");
        mapper->components = image->palette_size ? 1 : format_colours(format);
        mapper->bits = 8 * format_sample_size(format);
        mapper->max = file.palette.bytes ? format_max(format) : (1 << imin(file.bits, 16)) - 1;
        mapper->is_native = true;
        *scratch = file.scratch + shape_size(file.shape);
    } else if (image->coding == CODING_DCT || image->coding == CODING_CCITT) {
        *scratch = pixels * (image->coding == CODING_DCT ? 2 * (uint64_t)image->components : 1);
    } else {
        const uint64_t most = page->data.size * (image->coding ? TIFF_DEFLATE_RATIO : 1);
        if (line_size(image) > most / (uint64_t)image->height)
            return pdf_damaged("an image's data is cut short");
        *scratch = line_size(image) * (uint64_t)image->height;
    }
    return IMGPIPE_OK;
}

static imgpipe_shape shown_shape(const RowMapper *mapper)
{
    const PdfImage *image = mapper->image;
    return (imgpipe_shape){image->shown.width, image->shown.height,
                           pdf_image_format(image, mapper->components, mapper->bits == 16)};
}

imgpipe_status pdf_page_inspect(const PdfPage *page, Header *header)
{
    enum { MAX_HIDDEN = 1 << 28 }; /* --max-pixels sees only those that are shown */
    const PdfImage *image = page->image;
    if ((int64_t)image->width * image->height - (int64_t)image->shown.width * image->shown.height >
        MAX_HIDDEN)
        return pdf_beyond("more than 2^28 of an image's pixels lie outside its page");
    RowMapper mapper;
    TRY(foresee(page, &mapper, &header->scratch));
    header->shape = shown_shape(&mapper);
    if (image->mask_size) {
        const PdfPage mask = pdf_mask_of(image);
        Header own = {0};
        TRY(pdf_page_inspect(&mask, &own));
        header->scratch += own.scratch + shape_size(own.shape);
    }
    header->orientation = image->orientation;
    return IMGPIPE_OK;
}

static imgpipe_status decode(PageDecoder *self, imgpipe_image *image)
{
    static imgpipe_status (*const decoders[])(PageDecoder *) = {[CODING_RAW] = decode_samples,
                                                                [CODING_FLATE] = decode_samples,
                                                                [CODING_DCT] = decode_jpeg,
                                                                [CODING_CCITT] = decode_fax,
                                                                [CODING_JPX] = decode_jpeg2000};
    const PdfPage *page = self->page;
    RowMapper *mapper = &self->mapper;
    TRY(foresee(page, mapper, &(uint64_t){0}));
    TRY(image_reset(image, shown_shape(mapper)));
    Buffer *profile = &image->metadata.profile;
    TRY(buffer_append(profile, page->profile.data, page->profile.size));
    if ((mapper->components == 4 && mapper->bits <= 8) || page->image->has_guessed_inks)
        TRY(icc_consume(profile, ICC_CMYK, false, &self->remarks->warnings, &mapper->inks));
    mapper->to = &image->view;
    row_mapper_init(mapper);
    TRY(decoders[page->image->coding](self));
    if (page->image->mask_size)
        TRY(apply_soft_mask(self));

    const uint8_t *levels = mapper->levels[0];
    image->is_mask = (page->image->bits == 1 || mapper->max == 1) &&
                     image->view.shape.format == IMGPIPE_GRAY8 && levels[0] % 255 == 0 &&
                     levels[mapper->max] % 255 == 0 && page->image->coding != CODING_DCT &&
                     !page->image->mask_size &&
                     (page->image->coding != CODING_JPX || mapper->max == 1);
    image->metadata.x_dpi = page->image->x_dpi;
    image->metadata.y_dpi = page->image->y_dpi;
    return IMGPIPE_OK;
}

imgpipe_status pdf_page_decode(const PdfPage *page, imgpipe_image *image, Remarks *remarks)
{
    PageDecoder self = {page, .remarks = remarks};
    const imgpipe_status status = decode(&self, image);
    icc_close(self.mapper.inks);
    buffer_free(&self.bytes);
    image_release(&self.stored);
    return status;
}
