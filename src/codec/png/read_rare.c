/* Palettes, transparent colours, interlacing, and samples of 2 and 4 bits, through libpng. */
#include <endian.h>
#include <png.h>
#include <string.h>

#include "src/codec/png/read.h"

static void on_error(png_structp png, png_const_charp reason)
{
    imgpipe_status *status = png_get_error_ptr(png);
    *status = strcasestr(reason, "memory") ? fail_memory() : damaged_png("%s", reason);
    png_longjmp(png, 1);
}

static void on_warning(png_structp png, png_const_charp reason)
{
    (void)png;
    (void)reason;
}

static void read_bytes(png_structp png, png_bytep to, size_t size)
{
    PngChunk *rest = png_get_io_ptr(png);
    if (size > rest->size)
        png_error(png, "the file is cut short");
    memcpy(to, rest->data, size);
    *rest = (PngChunk){rest->data + size, rest->size - size};
}

static void read_pixels(png_structp png, png_infop info, const imgpipe_view *image, bool wants_ids)
{
    /* Limits, checksums and metadata are seen to elsewhere. */
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_chunk_malloc_max(png, 0);
    png_set_crc_action(png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_set_option(png, PNG_MAXIMUM_INFLATE_WINDOW, PNG_OPTION_ON);
    png_read_info(png, info);

    if (wants_ids)
        png_set_packing(png);
    else
        png_set_expand(png);
    if (format_has_alpha(image->shape.format)) /* libpng drops an invalid tRNS chunk */
        png_set_add_alpha(png, 0xffff, PNG_FILLER_AFTER);
    if (BYTE_ORDER == LITTLE_ENDIAN)
        png_set_swap(png);
    const int passes = png_set_interlace_handling(png);
    png_read_update_info(png, info);
    if (png_get_rowbytes(png, info) != shape_row_size(image->shape))
        png_error(png, "its chunks disagree about the layout of a pixel");
    for (int pass = 0; pass < passes; pass++)
        for (int y = 0; y < image->shape.height; y++)
            png_read_row(png, view_row(image, y), NULL);
}

/* A function of its own, so that the jump leaves the caller's variables as they are. */
static void try_pixels(png_structp png, png_infop info, const imgpipe_view *image, bool wants_ids)
{
    if (!setjmp(png_jmpbuf(png)))
        read_pixels(png, info, image, wants_ids);
}

imgpipe_status png_decode_rare(const Probe *probe, const imgpipe_view *image)
{
    imgpipe_status status = IMGPIPE_OK;
    PngChunk rest = {probe->bytes, probe->size};
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, &status, on_error, on_warning);
    png_infop info = png_create_info_struct(png);
    if (info) {
        png_set_read_fn(png, &rest, read_bytes);
        try_pixels(png, info, image, probe->wants_ids);
    } else {
        status = fail_memory();
    }
    png_destroy_read_struct(&png, &info, NULL);
    return status;
}
