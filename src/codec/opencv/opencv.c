/* OpenCV as a Codec. Its module is loaded on first use, which takes Debian's build 100 ms. */
#include <limits.h>
#include <string.h>

#include "kernels/cpu/pass.h"
#include "src/base/error.h"
#include "src/base/module.h"
#include "src/codec/codec.h"
#include "src/codec/convert.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/codec/opencv/jpeg2000.h"
#include "src/codec/opencv/module.h"
#include "src/codec/tiff/directory.h"

static const OpenCvModule *opencv(void)
{
    static Module module = {"opencv", .library = "OpenCV"};
    return module_load(&module);
}

static imgpipe_status require_module(void)
{
    return opencv() ? IMGPIPE_OK : IMGPIPE_ERROR_UNSUPPORTED;
}

static void *allocate(void *owner, size_t size)
{
    Buffer *buffer = owner;
    return buffer_reset(buffer, size) ? NULL : buffer->data;
}

static imgpipe_status refuse(imgpipe_status status, const char *verb, FileType type,
                             const char *reason)
{
    if (status == IMGPIPE_ERROR_MEMORY)
        return fail_memory();
    return fail(status, "can't %s this %s: %s", verb, filetype_traits(type)->name, reason);
}

/* ---- Reading ---- */

static imgpipe_status run_decoder(const Probe *file, imgpipe_shape *shape, OpenCvOutput output)
{
    if (file->size > INT_MAX)
        return refuse(IMGPIPE_ERROR_LIMIT, "read", file->type, "the file has 2 GiB or more");
    TRY(require_module());
    const imgpipe_status status = opencv()->decode(file->bytes, (int)file->size, shape, &output);
    return status ? refuse(status, "read", file->type, output.reason) : IMGPIPE_OK;
}

static void *allocate_nothing(void *owner, size_t size)
{
    (void)owner, (void)size;
    return NULL;
}

/* OpenCV has no call for a header alone, but stops after it when it is denied the memory. */
static imgpipe_status inspect(const Probe *probe, int page, Header *header)
{
    (void)page;
    TRY(require_module());
    if (!opencv()->knows(filetype_traits(probe->type)->extensions[0]))
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "read", probe->type,
                      "the installed OpenCV has no decoder for the format");
    if (probe->type == FILE_JPEG2000) {
        Jpeg2000 file;
        TRY(jpeg2000_parse(probe, &file));
        header->shape = file.shape;
        header->scratch = file.scratch;
        return IMGPIPE_OK;
    }
    const imgpipe_status status =
        run_decoder(probe, &header->shape, (OpenCvOutput){.allocate = allocate_nothing});
    return header->shape.width ? IMGPIPE_OK : status;
}

static imgpipe_status decode_bytes(const Probe *probe, const Buffer *copy, imgpipe_image *image)
{
    const Probe file = copy->size ? (Probe){copy->data, copy->size, .type = probe->type} : *probe;
    imgpipe_shape shape;
    TRY(run_decoder(&file, &shape, (OpenCvOutput){allocate, .owner = &image->pixels}));
    return image_adopt_pixels(image, shape);
}

/* OpenCV gives only pixels. What tells their colours is kept, for srgb or for a warning. */
static imgpipe_status take_colour_space(imgpipe_image *image, const imgpipe_image *witness)
{
    const Buffer *profile = &witness->metadata.profile;
    image->metadata.colour = witness->metadata.colour;
    return buffer_append(&image->metadata.profile, profile->data, profile->size);
}

static imgpipe_status read_jpeg_colours(const Probe *probe, Metadata *metadata, Warnings *warnings)
{
    JpegReader reader;
    imgpipe_status status = jpeg_reader_open(&reader, probe);
    if (!status && reader.info.num_components == 4)
        warnings_add(warnings,
                     "it is CMYK and OpenCV uses no colour profile, so its colours are a guess");
    else if (!status)
        status = jpeg_reader_metadata(&reader, metadata);
    jpeg_reader_close(&reader);
    return status;
}

/* Both libraries decode JPEG with libjpeg, so only damage and colours need looking for. */
static imgpipe_status decode_jpeg(imgpipe_image *witness, const Probe *probe, Buffer *copy,
                                  imgpipe_image *image, Remarks *remarks)
{
    size_t data_end;
    TRY(jpeg_check(probe, remarks, &data_end));
    /* OpenCV refuses some files that have every pixel, but do not end properly. */
    if (warnings_text(&remarks->warnings)) {
        TRY(buffer_append(copy, probe->bytes, data_end));
        TRY(buffer_append(copy, (uint8_t[]){0xff, JPEG_EOI}, 2));
    }
    TRY(read_jpeg_colours(probe, &witness->metadata, &remarks->warnings));
    TRY(decode_bytes(probe, copy, image));
    return take_colour_space(image, witness);
}

/* Takes away the channels that only OpenCV gives, as it does for gray with alpha. */
static imgpipe_status trim_channels(imgpipe_image *image, imgpipe_format stored)
{
    imgpipe_format format = image->view.shape.format;
    format = format_colours(stored) == 1 ? format_gray(format) : format;
    return image_set_format(image, format_has_alpha(stored) ? format : format_opaque(format));
}

/* Both are packed. The witness takes the other's order of colours. */
static bool same_pixels(imgpipe_view *witness, const imgpipe_view *view)
{
    const imgpipe_shape a = witness->shape, b = view->shape;
    if (a.width != b.width || a.height != b.height ||
        (a.format | FORMAT_BGR) != (b.format | FORMAT_BGR))
        return false;
    view_set_order(witness, b.format);
    return !memcmp(witness->data, view->data, shape_size(b));
}

/*
 * OpenCV passes some damage and misreads some good files, in silence and differently in each
 * version. The direct codec's image shows up both.
 */
static imgpipe_status decode_beside(imgpipe_image *witness, const Probe *probe, int page,
                                    Buffer *copy, imgpipe_image *image, Remarks *remarks)
{
    TRY(codec_direct_reader(probe->type)->decode(probe, page, witness, remarks));
    if (probe->type == FILE_TIFF) {
        TRY(buffer_append(copy, probe->bytes, probe->size));
        TRY(tiff_select_page(copy, page));
    }
    const imgpipe_status status = decode_bytes(probe, copy, image);
    if (status == IMGPIPE_ERROR_DAMAGED)
        return refuse(IMGPIPE_ERROR_UNSUPPORTED, "read", probe->type,
                      "OpenCV does not know its kind; --codec auto reads it");
    TRY(status);
    TRY(trim_channels(image, witness->view.shape.format));
    if (!same_pixels(&witness->view, &image->view))
        warnings_add(&remarks->warnings,
                     "OpenCV's pixels differ from those that --codec auto reads");
    else
        image->is_mask = witness->is_mask;
    return take_colour_space(image, witness);
}

/* OpenCV makes a palette's colours gray, and leaves odd depths unscaled, and so dark. */
static imgpipe_status decode_jpeg2000(imgpipe_image *indices, const Probe *probe,
                                      imgpipe_image *image, Remarks *remarks)
{
    Jpeg2000 file;
    TRY(jpeg2000_parse(probe, &file));
    if (file.palette.bytes) {
        TRY(decode_bytes(&file.stream, &(Buffer){0}, indices));
        return jpeg2000_apply_palette(&file, &indices->view, image);
    }
    if (file.bits != 8 && file.bits != 16)
        warnings_add(&remarks->warnings,
                     "its samples have neither 8 nor 16 bits, and were not scaled");
    return decode_bytes(probe, &(Buffer){0}, image);
}

static imgpipe_status decode(const Probe *probe, int page, imgpipe_image *image, Remarks *remarks)
{
    Buffer copy = {0}; /* stays empty if OpenCV can take the file as it is */
    imgpipe_image aside = {0};
    imgpipe_status status;
    if (probe->type == FILE_JPEG)
        status = decode_jpeg(&aside, probe, &copy, image, remarks);
    else if (probe->type == FILE_JPEG2000)
        status = decode_jpeg2000(&aside, probe, image, remarks);
    else if (codec_direct_reader(probe->type))
        status = decode_beside(&aside, probe, page, &copy, image, remarks);
    else
        status = decode_bytes(probe, &copy, image);
    image_release(&aside);
    buffer_free(&copy);
    return status;
}

/* ---- Writing ---- */

static imgpipe_format layout(imgpipe_format format)
{
    if (format_channels(format) == 1)
        return format;
    return format_make((3 + format_has_alpha(format)) | FORMAT_BGR, format_is_16bit(format));
}

static imgpipe_status encode_file(const imgpipe_image *image, const Encoding *encoding,
                                  Buffer *bytes)
{
    TRY(require_module());
    OpenCvOutput output = {allocate, .owner = bytes};
    const imgpipe_status status =
        opencv()->encode(&image->view, filetype_traits(encoding->type)->extensions[0],
                         encoding->quality, encoding->bilevel, &output);
    return status ? refuse(status, "write", encoding->type, output.reason) : IMGPIPE_OK;
}

static imgpipe_status encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    if (!bytes->size)
        return encode_file(image, encoding, bytes);
    Buffer page = {0};
    imgpipe_status status = encode_file(image, encoding, &page);
    if (!status)
        status = tiff_append_page(bytes, &page);
    buffer_free(&page);
    return status;
}

const Codec opencv_codec = {"opencv",        ~0U, ~0U, inspect, decode, .layout = layout,
                            .encode = encode};
