/* PDF as a Codec, for single pages and for whole files in memory. */
#include <string.h>

#include "src/codec/ifd.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/codec/pdf/image.h"
#include "src/codec/tiff/tiff.h"

/* The engine keeps a file open. Here each page opens it anew, which is too slow for a long one. */
enum { MAX_REOPENED_PAGES = 500 };

/* ---- Reading ---- */

bool pdf_is_jpeg(const Probe *probe)
{
    return probe->type == FILE_JPEG ||
           (probe->type == FILE_PDF_PAGE && pdf_page_of(probe).image->coding == CODING_DCT);
}

/* A page of a file in memory. */
typedef struct LonePage {
    PdfReader *reader;
    Buffer bytes;
    Probe probe;
} LonePage;

static imgpipe_status open_page(LonePage *self, const Probe *file, int page)
{
    TRY(pdf_open(NULL, file, &self->reader));
    const int count = pdf_page_count(self->reader);
    if (page >= count)
        return fail(IMGPIPE_ERROR_ARGUMENT, "it has only %d pages", count);
    if (page && count > MAX_REOPENED_PAGES)
        return pdf_beyond("at most %d pages can be read in this way; convert it to TIFF",
                          MAX_REOPENED_PAGES);
    return pdf_extract(self->reader, page, &self->bytes, &self->probe, &(Margins){0});
}

static imgpipe_status close_page(LonePage *self, imgpipe_status status)
{
    pdf_close(self->reader);
    buffer_free(&self->bytes);
    return status;
}

static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    if (probe->type == FILE_PDF_PAGE) {
        const PdfPage own = pdf_page_of(probe);
        return pdf_page_inspect(&own, header);
    }
    LonePage lone = {0};
    imgpipe_status status = open_page(&lone, probe, page);
    if (!status)
        status = codec_direct_reader(lone.probe.type)->inspect(&lone.probe, 0, header);
    header->pages = lone.reader ? imax(pdf_page_count(lone.reader), 1) : 1;
    header->suits_gpu = false;
    return close_page(&lone, status);
}

static imgpipe_status decode_jpeg(const Probe *jpeg, imgpipe_image *image, Remarks *remarks)
{
    Header header;
    TRY(jpeg_inspect(jpeg, 0, &header));
    const Portion all = {.region = {0, 0, header.shape.width, header.shape.height}};
    return jpeg_codec.decode_portion(jpeg, all, image, remarks);
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    if (probe->wants_ids)
        return pdf_unsupported("--labels does not read PDF");
    if (probe->type == FILE_PDF_PAGE) {
        const PdfPage own = pdf_page_of(probe);
        return pdf_page_decode(&own, image, remarks);
    }
    LonePage lone = {0};
    imgpipe_status status = open_page(&lone, probe, page);
    if (!status)
        status = lone.probe.type == FILE_JPEG ? decode_jpeg(&lone.probe, image, remarks)
                                              : decode(&lone.probe, 0, image, remarks);
    if (!status)
        warnings_merge(&remarks->warnings, pdf_warnings(lone.reader));
    return close_page(&lone, status);
}

/* ---- Writing ---- */

static imgpipe_status append_strip(const Buffer *tiff, Buffer *to)
{
    const IfdFile file = ifd_file(tiff), *in = &file;
    return buffer_append(
        to, tiff->data + ifd_number(in, ifd_find(in, ifd_first(in), TIFFTAG_STRIPOFFSETS)),
        ifd_number(in, ifd_find(in, ifd_first(in), TIFFTAG_STRIPBYTECOUNTS)));
}

static imgpipe_status append_idat(const Buffer *png, Buffer *to)
{
    enum { SIGNATURE = 8, CHUNK_OVERHEAD = 12 };
    const Probe file = {png->data, png->size, .type = FILE_PNG};
    for (size_t at = SIGNATURE, size; at < png->size; at += size + CHUNK_OVERHEAD) {
        size = probe_field(&file, at, 4, true);
        if (!memcmp(png->data + at + 4, "IDAT", 4))
            TRY(buffer_append(to, png->data + at + 8, size));
    }
    return IMGPIPE_OK;
}

/* PDF's codings are those of three other formats, whose encoders serve. */
static imgpipe_status encode_page(const imgpipe_image *image, const Encoding *encoding,
                                  Buffer *file, Buffer *page)
{
    const imgpipe_shape shape = image->view.shape;
    const bool is_lossy = encoding->quality && !format_is_16bit(shape.format) &&
                          imax(shape.width, shape.height) <= filetype_traits(FILE_JPEG)->max_side;
    const FileType type = encoding->bilevel ? FILE_TIFF : is_lossy ? FILE_JPEG : FILE_PNG;
    const imgpipe_image bare = {image->view, .is_mask = encoding->bilevel};
    const char *encoder;
    const CodecOptions options = {.quality = encoding->quality,
                                  .chroma = encoding->chroma,
                                  .progressive = encoding->progressive};
    TRY(codec_encode(&options, &bare, type, file, &encoder));

    const Buffer *profile = &encoding->metadata->profile;
    const PdfImage header = {encoding->bilevel ? CODING_CCITT
                             : is_lossy        ? CODING_DCT
                                               : CODING_FLATE,
                             shape.width,
                             shape.height,
                             encoding->bilevel ? 1 : 8 * format_sample_size(shape.format),
                             format_channels(shape.format),
                             .profile_size = encoding->bilevel ? 0 : profile->size};
    TRY(buffer_append(page, &header, sizeof(header)));
    TRY(buffer_append(page, profile->data, header.profile_size));
    return type == FILE_TIFF  ? append_strip(file, page)
           : type == FILE_PNG ? append_idat(file, page)
                              : buffer_append(page, file->data, file->size);
}

static imgpipe_status encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    const bool is_file = encoding->type == FILE_PDF;
    const Metadata *metadata = encoding->metadata;
    Buffer file = {0}, page = {0};
    PdfWriter writer = {buffer_consume, .owner = bytes};
    imgpipe_status status = encode_page(image, encoding, &file, is_file ? &page : bytes);
    const PdfSheet sheet = {{page.data, page.size, .type = FILE_PDF_PAGE},
                            .x_dpi = metadata->x_dpi,
                            .y_dpi = metadata->y_dpi};
    if (!status && is_file)
        status = pdf_add_page(&writer, &sheet);
    if (!status && is_file)
        status = pdf_finish(&writer, &(Buffer){0});
    pdf_writer_free(&writer);
    buffer_free(&file);
    buffer_free(&page);
    return status;
}

enum { PDF_TYPES = 1U << FILE_PDF | 1U << FILE_PDF_PAGE };

const Codec pdf_codec = {.name = "pdf",
                         .reads = PDF_TYPES,
                         .writes = PDF_TYPES,
                         .inspect = inspect,
                         .decode = decode,
                         .encode = encode};
