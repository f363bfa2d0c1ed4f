#include "tests/codec/png_files.h"

#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "src/codec/png/read.h"
#include "src/engine/options.h"

enum { END_SIZE = 12 }; /* of IEND */

imgpipe_image *image_new(void)
{
    imgpipe_image *image = calloc(1, sizeof(*image));
    ck_assert_ptr_nonnull(image);
    test_defer(free_image, image);
    return image;
}

imgpipe_status decode_png(Buffer file, bool opencv, imgpipe_image *image, Remarks *remarks)
{
    CodecOptions options = options_default().codec;
    options.only_opencv = opencv;
    Probe probe;
    Header header;
    TRY(probe_bytes(file.data, file.size, &probe));
    TRY(codec_inspect(&options, &probe, 0, &header));
    TRY(codec_decode(&options, &probe, 0, &header, image, remarks));
    ck_assert(opencv || !memcmp(&header.shape, &image->view.shape, sizeof(header.shape)));
    return IMGPIPE_OK;
}

/* Data too large to copy is inflated another way, which must give the same lines and verdict. */
static void assert_inflates_alike(Buffer bytes)
{
    Probe probe;
    PngFile file;
    if (probe_bytes(bytes.data, bytes.size, &probe) || probe.type != FILE_PNG ||
        png_file_parse(&probe, &file))
        return;
    const char *verdicts[2];
    Buffer lines[2] = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (int i = 0; i < 2; i++) {
        PngFile own = file;
        own.may_copy_data = i;
        status = png_inflate_lines(&own, &lines[i], 0);
        test_defer(free, lines[i].data);
        verdicts[i] =
            status ? test_printf("%s", imgpipe_error()) : test_printf("%s", own.warnings.text);
    }
    ck_assert_pstr_eq(verdicts[0], verdicts[1]);
    const size_t least = shape_pixels(file.shape) * file.pixel_bits / 8;
    ck_assert(status || !memcmp(lines[0].data, lines[1].data, least));
}

imgpipe_image *png_decoded(Buffer file, const char *warning)
{
    imgpipe_image *image = image_new();
    Remarks remarks = {0};
    ASSERT_OK(decode_png(file, false, image, &remarks));
    ck_assert_pstr_eq(remarks.decoder, "png");
    assert_inflates_alike(file);
    if (warning)
        ASSERT_CONTAINS(warnings_text(&remarks.warnings) ? warnings_text(&remarks.warnings) : "",
                        warning);
    else
        ck_assert_pstr_eq(warnings_text(&remarks.warnings), NULL);
    return image;
}

void assert_damaged_png(Buffer file, const char *cause)
{
    ASSERT_FAILS(decode_png(file, false, image_new(), &(Remarks){0}), IMGPIPE_ERROR_DAMAGED, cause);
    assert_inflates_alike(file);
}

Buffer with_chunk(Buffer file, size_t at, const char *name, const void *data, size_t size)
{
    uint8_t head[8], crc[4];
    png_save_uint_32(head, size);
    memcpy(head + 4, name, 4);
    png_save_uint_32(crc, libdeflate_crc32(libdeflate_crc32(0, name, 4), data, size));
    return with_bytes(with_bytes(with_bytes(file, at, crc, 4), at, data, size), at, head, 8);
}

Buffer with_last_chunk(Buffer file, const char *name, const void *data, size_t size)
{
    return with_chunk(file, file.size - END_SIZE, name, data, size);
}

Buffer bare_png(int width, int height, int type)
{
    uint8_t header[13] = {[8] = 8, (uint8_t)type};
    png_save_uint_32(header, width);
    png_save_uint_32(header + 4, height);
    const Buffer magic = {(uint8_t *)"\x89PNG\r\n\x1a\n", 8, 8};
    return with_chunk(with_chunk(magic, 8, "IHDR", header, 13), HEADER_END, "IEND", "", 0);
}

Buffer deflated(const void *bytes, size_t size, int level)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    const size_t bound = libdeflate_zlib_compress_bound(compressor, size);
    Buffer stream = {test_alloc(bound), 0, bound};
    stream.size = libdeflate_zlib_compress(compressor, bytes, size, stream.data, bound);
    libdeflate_free_compressor(compressor);
    return stream;
}

Buffer with_lines(Buffer file, const void *lines, size_t size)
{
    const Buffer stream = deflated(lines, size, 1);
    return with_last_chunk(file, "IDAT", stream.data, stream.size);
}

const uint8_t LINES[8] = {0, 1, 2, 3, 0, 4, 5, 6};

Buffer small_png_start(bool palette)
{
    const uint8_t colours[7][3] = {{0}, {1}, {2}, {3}, {4}, {5}, {6}};
    const Buffer file = bare_png(3, 2, palette ? PNG_COLOR_TYPE_PALETTE : PNG_COLOR_TYPE_GRAY);
    return palette ? with_last_chunk(file, "PLTE", colours, sizeof(colours)) : file;
}

Buffer small_png(bool palette)
{
    return with_lines(small_png_start(palette), LINES, sizeof(LINES));
}
