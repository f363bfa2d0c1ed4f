#include "src/codec/jpeg/jpeg.h"

#include <math.h>

#include "src/base/error.h"
#include "src/codec/jpeg/segments.h"
#include "src/codec/jpeg/simd.h"

enum { ROWS_AT_ONCE = 16 };

/* ---- The destination: the Buffer's spare capacity ---- */

static void grow_output(j_compress_ptr info)
{
    enum { LEAST_GROWTH = 1 << 16 };
    Buffer *bytes = ((JpegWriter *)info)->bytes;
    const imgpipe_status status = buffer_reserve(bytes, LEAST_GROWTH);
    if (status)
        jpeg_escape((j_common_ptr)info, status);
    info->dest->next_output_byte = bytes->data + bytes->size;
    info->dest->free_in_buffer = bytes->capacity - bytes->size;
}

static boolean on_full(j_compress_ptr info)
{
    Buffer *bytes = ((JpegWriter *)info)->bytes;
    bytes->size = bytes->capacity;
    grow_output(info);
    return TRUE;
}

static void count_written(j_compress_ptr info)
{
    JpegWriter *writer = (JpegWriter *)info;
    if (writer->destination.next_output_byte)
        writer->bytes->size = writer->bytes->capacity - writer->destination.free_in_buffer;
}

/* ---- The header ---- */

static imgpipe_status check_metadata(const Metadata *metadata)
{
    enum { ICC_PREFIX_SIZE = 14, ICC_CAPACITY = 255 * (JPEG_SEGMENT_CAPACITY - ICC_PREFIX_SIZE) };
    if (metadata->exif.size > JPEG_SEGMENT_CAPACITY - sizeof(JPEG_EXIF_PREFIX))
        return fail(IMGPIPE_ERROR_UNSUPPORTED, "%zu bytes of Exif are more than JPEG can hold",
                    metadata->exif.size);
    if (metadata->profile.size > ICC_CAPACITY)
        return fail(IMGPIPE_ERROR_UNSUPPORTED,
                    "%zu bytes of colour profile are more than JPEG can hold",
                    metadata->profile.size);
    return IMGPIPE_OK;
}

/* JFIF holds whole numbers of 16 bits. */
static void set_density(struct jpeg_compress_struct *info, const Metadata *metadata)
{
    const double x = round(metadata->x_dpi), y = round(metadata->y_dpi);
    if (x >= 1 && y >= 1 && x <= UINT16_MAX && y <= UINT16_MAX) {
        info->density_unit = 1;
        info->X_density = (UINT16)x;
        info->Y_density = (UINT16)y;
    }
}

/* The default is OpenCV's: 4:2:0, one scan, and the standard's Huffman tables. */
static void set_coding(struct jpeg_compress_struct *info, const Encoding *encoding)
{
    jpeg_set_defaults(info);
    jpeg_set_quality(info, encoding->quality ? encoding->quality : JPEG_DEFAULT_QUALITY, TRUE);
    if (info->num_components > 1 && encoding->chroma) {
        info->comp_info[0].h_samp_factor = encoding->chroma == 444 ? 1 : 2;
        info->comp_info[0].v_samp_factor = encoding->chroma == 420 ? 2 : 1;
    }
    if (encoding->progressive)
        jpeg_simple_progression(info);
}

imgpipe_status jpeg_writer_open(JpegWriter *writer, imgpipe_shape shape, const Encoding *encoding,
                                Buffer *bytes)
{
    *writer = (JpegWriter){.destination = {.init_destination = grow_output,
                                           .empty_output_buffer = on_full,
                                           .term_destination = count_written},
                           .bytes = bytes};
    const Metadata *metadata = encoding->metadata;
    TRY(check_metadata(metadata));
    struct jpeg_compress_struct *info = &writer->info;
    info->err = jpeg_trap_init(&writer->trap);
    if (setjmp(writer->trap.escape))
        return writer->trap.status;
    jpeg_create_compress(info);
    info->dest = &writer->destination;
    info->image_width = shape.width;
    info->image_height = shape.height;
    info->input_components = format_channels(shape.format);
    info->in_color_space = info->input_components == 1   ? JCS_GRAYSCALE
                           : format_is_bgr(shape.format) ? JCS_EXT_BGR
                                                         : JCS_EXT_RGB;
    set_coding(info, encoding);
    set_density(info, metadata);
    jpeg_start_compress(info, TRUE);
    jpeg_write_segments(info, metadata);
    if (metadata->profile.size)
        jpeg_write_icc_profile(info, metadata->profile.data, (unsigned)metadata->profile.size);
    return IMGPIPE_OK;
}

void jpeg_writer_close(JpegWriter *writer)
{
    count_written(&writer->info);
    jpeg_destroy_compress(&writer->info);
}

/* ---- The pixels ---- */

static imgpipe_status write_pixels(JpegWriter *writer, const imgpipe_view *view)
{
    struct jpeg_compress_struct *info = &writer->info;
    if (setjmp(writer->trap.escape))
        return writer->trap.status;
    while (info->next_scanline < info->image_height) {
        const int y = (int)info->next_scanline;
        const int count = imin(ROWS_AT_ONCE, view->shape.height - y);
        JSAMPROW rows[ROWS_AT_ONCE];
        for (int i = 0; i < count; i++)
            rows[i] = view_row(view, y + i);
        jpeg_write_scanlines(info, rows, count);
    }
    jpeg_finish_compress(info);
    return IMGPIPE_OK;
}

imgpipe_status jpeg_encode_with(Isa isa, const imgpipe_view *view, const Encoding *encoding,
                                Buffer *bytes)
{
    JpegWriter writer;
    JpegCoding coding;
    imgpipe_status status = jpeg_writer_open(&writer, view->shape, encoding, bytes);
    const bool is_ours = !status && jpeg_simd_writes(isa, &writer);
    if (is_ours)
        jpeg_writer_coding(&writer, &coding);
    if (!status)
        status = is_ours ? jpeg_writer_headers(&writer) : write_pixels(&writer, view);
    jpeg_writer_close(&writer);
    if (status || !is_ours)
        return status;
    if (encoding->encoder)
        *encoding->encoder = JPEG_SIMD_NAME;
    return jpeg_simd_write(isa, &coding, view, bytes);
}

imgpipe_status jpeg_encode(const imgpipe_image *image, const Encoding *encoding, Buffer *bytes)
{
    return jpeg_encode_with(encoding->is_reference ? ISA_PORTABLE : isa_best(), &image->view,
                            encoding, bytes);
}
