/* --codec opencv, and the formats that only OpenCV reads. */
#include <endian.h>
#include <string.h>
#include <sys/resource.h>
#include <tiffio.h>

#include "src/compare/compare.h"
#include "src/engine/options.h"
#include "tests/codec/coding.h"

static imgpipe_image noise(int width, int height, imgpipe_format format)
{
    const imgpipe_shape shape = {width, height, format};
    return (imgpipe_image){.view = view_noise(shape, &(Rng){(uint64_t)width + format})};
}

static const Reading *assert_both_read_alike(Buffer file, int page)
{
    const Reading *direct = coding_read("auto", file, page);
    ASSERT_OK(direct->status);
    const Reading *opencv = coding_read("opencv", file, page);
    ASSERT_OK(opencv->status);
    ck_assert_str_eq(opencv->remarks.decoder, "opencv");
    ASSERT_OK(compare_views(&direct->image.view, &opencv->image.view));
    ck_assert_pstr_eq(warnings_text(&opencv->remarks.warnings),
                      warnings_text(&direct->remarks.warnings));
    ck_assert_int_eq(opencv->image.is_mask, direct->image.is_mask);
    return opencv;
}

static const FileType writable[] = {FILE_PNG, FILE_JPEG, FILE_WEBP, FILE_TIFF, FILE_BMP, FILE_PNM};

TEST(reads_and_writes_the_pixels_of_the_direct_codecs, .count = COUNT_OF(writable))
{
    const FileType type = writable[_i];
    for (int f = 0; f < FORMAT_COUNT; f++) {
        if (format_has_alpha(ALL_FORMATS[f]) && type == FILE_TIFF)
            continue; /* OpenCV multiplies it in */
        const imgpipe_image image = noise(21, 9, ALL_FORMATS[f]);
        const imgpipe_view direct =
            assert_both_read_alike(coding_write("auto", &image, type, 0), 0)->image.view;
        const Buffer file = coding_write("opencv", &image, type, 0);
        if (!format_has_alpha(direct.shape.format))
            assert_reads_as("auto", file, direct.shape, direct.data);
        assert_both_read_alike(file, 0);
    }
}

TEST(writes_alpha, .count = 2)
{
    const imgpipe_image image = noise(21, 9, IMGPIPE_RGBA8);
    const Buffer file = coding_write("opencv", &image, _i ? FILE_TIFF : FILE_PNG, 0);
    assert_reads_as("auto", file, image.view.shape, image.view.data);
}

TEST(keeps_a_mask_in_one_bit)
{
    imgpipe_image mask = {.view = view_blank((imgpipe_shape){9, 2, IMGPIPE_GRAY8}),
                          .is_mask = true};
    view_set(&mask.view, 8, 1, 0, 255);
    ck_assert(assert_both_read_alike(coding_write("opencv", &mask, FILE_PNG, 0), 0)->image.is_mask);
}

TEST(follows_exif_once, .count = 3)
{
    imgpipe_image image = noise(21, 9, IMGPIPE_RGBA8);
    for (int orientation = 1; orientation <= 8; orientation++) {
        image.metadata.exif = exif_with_orientation(orientation);
        const Reading *read =
            assert_both_read_alike(coding_write("auto", &image, writable[_i], 0), 0);
        ck_assert_int_eq(read->image.view.shape.width, orientation > 4 ? 9 : 21);
    }
}

/* Eight pages in several strips, each with the orientation of its number, behind a thumbnail. */
static Buffer tiff_of_pages(const char *mode, imgpipe_format format)
{
    TIFF *tiff = TIFFOpen(scratch_path("pages.tif"), mode);
    for (int page = 0; page <= 8; page++) {
        const imgpipe_view view = noise(20 + page, 9, format).view;
        TIFFSetField(tiff, TIFFTAG_SUBFILETYPE, page ? FILETYPE_PAGE : FILETYPE_REDUCEDIMAGE);
        TIFFSetField(tiff, TIFFTAG_IMAGEWIDTH, view.shape.width);
        TIFFSetField(tiff, TIFFTAG_IMAGELENGTH, view.shape.height);
        TIFFSetField(tiff, TIFFTAG_BITSPERSAMPLE, 8 * format_sample_size(format));
        TIFFSetField(tiff, TIFFTAG_SAMPLESPERPIXEL, 3);
        TIFFSetField(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_RGB);
        TIFFSetField(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
        TIFFSetField(tiff, TIFFTAG_COMPRESSION, COMPRESSION_LZW);
        TIFFSetField(tiff, TIFFTAG_ROWSPERSTRIP, 4);
        TIFFSetField(tiff, TIFFTAG_ORIENTATION, imax(page, 1));
        for (int y = 0; y < view.shape.height; y++)
            TIFFWriteScanline(tiff, view_row(&view, y), y, 0);
        ck_assert(TIFFWriteDirectory(tiff));
    }
    TIFFClose(tiff);
    return get_bytes("pages.tif");
}

static const char *const tiff_modes[] = {"wl", "wb", "wl8", "wb8"};

TEST(reads_every_tiff_page_and_turns_it_once, .count = COUNT_OF(tiff_modes))
{
    const Buffer file = tiff_of_pages(tiff_modes[_i], _i % 3 ? IMGPIPE_RGB8 : IMGPIPE_RGB16);
    for (int page = 0; page < 8; page++) {
        const imgpipe_shape shape = assert_both_read_alike(file, page)->image.view.shape;
        ck_assert_int_eq(page < 4 ? shape.width : shape.height, 21 + page);
    }
}

/* The wide pages get several strips, whose offsets then lie outside the directory. */
TEST(writes_every_page_to_one_tiff, .count = 2)
{
    const Buffer file = tiff_of_pages("w", IMGPIPE_RGB8);
    if (_i) {
        const CodecOptions options = options_default().codec;
        Buffer pages = {0};
        const char *encoder;
        for (int page = 0; page < 8; page++) {
            const imgpipe_image image = noise(700 + page, 9, IMGPIPE_RGB16);
            ASSERT_OK(codec_encode(&options, &image, FILE_TIFF, &pages, &encoder));
        }
        put_bytes("pages.tif", pages.data, pages.size);
        buffer_free(&pages);
    }
    expect_exit(0, "imgpipe pages.tif out.tif --codec opencv");
    const Buffer input = _i ? get_bytes("pages.tif") : file, output = get_bytes("out.tif");
    for (int page = 0; page < 8; page++)
        ASSERT_OK(compare_views(&coding_read("auto", input, page)->image.view,
                                &assert_both_read_alike(output, page)->image.view));
    ASSERT_FAILS(coding_read("auto", output, 8)->status, IMGPIPE_ERROR_DAMAGED, "no page 9");
}

TEST(refuses_a_file_cut_anywhere, .count = COUNT_OF(writable))
{
    const imgpipe_image image = noise(21, 9, IMGPIPE_RGB8);
    Buffer file = coding_write("auto", &image, writable[_i], 0);
    if (writable[_i] == FILE_JPEG) {
        file.size -= 2;
        ASSERT_CONTAINS(warnings_text(&assert_both_read_alike(file, 0)->remarks.warnings),
                        "end marker");
    }
    assert_cuts_are_refused("opencv", file, file.size - (writable[_i] == FILE_PNG ? 16 : 0));
}

TEST(refuses_damage_that_opencv_would_pass)
{
    const imgpipe_image image = noise(64, 64, IMGPIPE_RGB8);
    Buffer jpeg = coding_write("auto", &image, FILE_JPEG, 0);
    jpeg.size /= 2;
    memcpy(jpeg.data + jpeg.size - 2, (uint8_t[]){0xff, 0xd9}, 2);
    ASSERT_FAILS(coding_read("opencv", jpeg, 0)->status, IMGPIPE_ERROR_DAMAGED, "JPEG");

    const Buffer tiff = coding_write("opencv", &image, FILE_TIFF, 0);
    memset(tiff.data + 100, 0xff, 100);
    ASSERT_FAILS(coding_read("opencv", tiff, 0)->status, IMGPIPE_ERROR_DAMAGED, "TIFF");

    const Buffer pgm = LITERAL("P5 1 1 100\n\x65");
    ASSERT_FAILS(coding_read("opencv", pgm, 0)->status, IMGPIPE_ERROR_DAMAGED, "maxval");
}

TEST(gives_the_pixels_of_opencv_and_warns_where_they_are_wrong)
{
    const Buffer file = LITERAL("P5 1 1 100\n\x64");
    const Reading *read =
        assert_reads_as("opencv", file, (imgpipe_shape){1, 1, IMGPIPE_GRAY8}, "\x64");
    ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "differ");
}

/* A bare code stream of one gray pixel with no coded data, which makes it the middle level. */
static Buffer jpeg2000_of_depth(int bits)
{
    enum { DEPTH = 42 };
    static const char stream[] =
        "\xff\x4f\xff\x51\0\x29\0\0\0\0\0\1\0\0\0\1\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\1\0\0\0\0\0\0\0\0"
        "\0\1\7\1\1\xff\x52\0\x0c\0\0\0\1\0\0\4\4\0\1\xff\x5c\0\4\x40\x40"
        "\xff\x90\0\x0a\0\0\0\0\0\x0f\0\1\xff\x93\0\xff\xd9";
    const Buffer file = {memcpy(test_alloc(sizeof(stream)), stream, sizeof(stream)),
                         sizeof(stream) - 1, 0};
    file.data[DEPTH] = (uint8_t)(bits - 1);
    return file;
}

TEST(reads_jpeg_2000_and_warns_of_unscaled_samples)
{
    Buffer file = jpeg2000_of_depth(8);
    const Reading *read =
        assert_reads_as("auto", file, (imgpipe_shape){1, 1, IMGPIPE_GRAY8}, "\x80");
    ck_assert_ptr_null(warnings_text(&read->remarks.warnings));
    ASSERT_CONTAINS(
        warnings_text(&coding_read_well("auto", jpeg2000_of_depth(12))->remarks.warnings),
        "not scaled");
    memset(file.data + file.size - 3, 0, 3);
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "cut short");
    file.size -= 3;
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "cut short");
}

static void add_box(Buffer *to, const char *name, Buffer content)
{
    const uint32_t size = htobe32(8 + (uint32_t)content.size);
    ck_assert(!buffer_append(to, &size, 4) && !buffer_append(to, name, 4) &&
              !buffer_append(to, content.data, content.size));
}

/* Its one pixel has the index 128, which is the last entry of `entries`. */
static Buffer jpeg2000_with_palette(Buffer depths, Buffer entry, int entries, Buffer definitions)
{
    Buffer *parts = test_alloc(3 * sizeof(*parts)), *file = parts, *header = parts + 1;
    Buffer *palette = parts + 2;
    for (int i = 0; i < 3; i++)
        test_defer(free_buffer, &parts[i]);
    const size_t earlier = (size_t)(entries - 1) * entry.size;
    ck_assert(!buffer_append(palette, (uint8_t[]){0, entries, depths.size}, 3) &&
              !buffer_append(palette, depths.data, depths.size) &&
              !buffer_append(palette, test_alloc(earlier), earlier) &&
              !buffer_append(palette, entry.data, entry.size));
    add_box(header, "ihdr", (Buffer)LITERAL("\0\0\0\1\0\0\0\1\0\1\7\7\0\0"));
    add_box(header, "colr", (Buffer)LITERAL("\1\0\0\0\0\0\x10"));
    add_box(header, "pclr", *palette);
    add_box(header, "cmap",
            (Buffer){(uint8_t *)"\0\0\1\0\0\0\1\1\0\0\1\2\0\0\1\3", 4 * depths.size, 0});
    if (definitions.size)
        add_box(header, "cdef", definitions);
    add_box(file, "jP  ", (Buffer)LITERAL("\r\n\x87\n"));
    add_box(file, "ftyp", (Buffer)LITERAL("jp2 \0\0\0\0jp2 "));
    add_box(file, "jp2h", *header);
    add_box(file, "jp2c", jpeg2000_of_depth(8));
    return *file;
}

static const struct {
    Buffer depths, entry, definitions;
    imgpipe_format format;
    const char *pixel;
} palettes[] = {
    {LITERAL("\7\7\7"), LITERAL("abc"), LITERAL(""), IMGPIPE_RGB8, "abc"},
    {LITERAL("\7\7\7\7"), LITERAL("abcd"), LITERAL(""), IMGPIPE_RGBA8, "abcd"},
    {LITERAL("\4\5\4"), LITERAL("\x1f\x20\0"), LITERAL(""), IMGPIPE_RGB8, "\xff\x82\0"},
    {LITERAL("\x0f"), LITERAL("aa"), LITERAL(""), IMGPIPE_GRAY16, "aa"},
    {LITERAL("\7\7\7"), LITERAL("abc"), LITERAL("\0\3\0\0\0\0\0\3\0\1\0\0\0\2\0\2\0\0\0\1"),
     IMGPIPE_RGB8, "cba"},
};

TEST(applies_the_palette_of_jpeg_2000, .count = COUNT_OF(palettes))
{
    const Buffer depths = palettes[_i].depths, entry = palettes[_i].entry;
    const Buffer file = jpeg2000_with_palette(depths, entry, 129, palettes[_i].definitions);
    const imgpipe_shape shape = {1, 1, palettes[_i].format};
    assert_reads_as("auto", file, shape, test_printf("%s", palettes[_i].pixel));
    assert_cuts_are_refused("auto", file, file.size);
    assert_survives_damage(file);
    const Buffer short_one = jpeg2000_with_palette(depths, entry, 128, palettes[_i].definitions);
    ASSERT_FAILS(coding_read("auto", short_one, 0)->status, IMGPIPE_ERROR_DAMAGED, "outside");
}

TEST(counts_the_tiles_of_jpeg_2000_before_opencv_sees_them)
{
    enum { WIDTH = 8, HEIGHT = 12, TILE_WIDTH = 24, TILE_HEIGHT = 28 };
    const Buffer file = jpeg2000_of_depth(8);
    const Probe probe = {file.data, file.size, .type = FILE_JPEG2000};
    const CodecOptions options = options_default().codec;
    Header header;
    file.data[WIDTH + 2] = file.data[HEIGHT + 2] = 1;
    ASSERT_FAILS(codec_inspect(&options, &probe, 0, &header), IMGPIPE_ERROR_DAMAGED, "cut short");
    file.data[TILE_WIDTH + 2] = file.data[TILE_HEIGHT + 2] = 1;
    ASSERT_OK(codec_inspect(&options, &probe, 0, &header));
    ck_assert_uint_ge(header.scratch, 8 * shape_pixels(header.shape));
}

TEST(does_not_call_a_format_without_a_decoder_damaged)
{
    const Buffer file = LITERAL("\0\0\0\x18"
                                "ftypheic\0\0\0\0mif1heic");
    const Probe probe = {file.data, file.size, .type = FILE_HEIF};
    ASSERT_FAILS(opencv_codec.inspect(&probe, 0, &(Header){0}), IMGPIPE_ERROR_UNSUPPORTED,
                 "HEIF: the installed OpenCV has no decoder");
}

static long peak_mebibytes(void)
{
    struct rusage usage;
    ck_assert_int_eq(getrusage(RUSAGE_SELF, &usage), 0);
    return usage.ru_maxrss >> 10;
}

/* A Mat whose allocator throws takes memory of its own, and OpenCV would decode 64 MiB into it. */
TEST(applies_the_pixel_limit_before_decoding)
{
    enum { WIDTH = 8, HEIGHT = 12, TILE_WIDTH = 24, TILE_HEIGHT = 28 };
    const Buffer pgm = LITERAL("P5 8192 8192 255\n");
    ASSERT_FAILS(coding_read("opencv", pgm, 0)->status, IMGPIPE_ERROR_LIMIT, "--max-pixels");
    const Buffer file = jpeg2000_of_depth(8);
    coding_read_well("auto", file); /* loads OpenCV */
    const long before = peak_mebibytes();
    file.data[WIDTH + 2] = file.data[TILE_WIDTH + 2] = 0x20;
    file.data[HEIGHT + 2] = file.data[TILE_HEIGHT + 2] = 0x20;
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_LIMIT, "8193x8193 is more");
    ck_assert_int_lt(peak_mebibytes() - before, 32);
}

TEST(direct_formats_need_no_module)
{
    static const char gif[] = "GIF89a\1\0\1\0\x80\0\0uvwxyz,\0\0\0\0\1\0\1\0\0\2\2\x44\1\0;";
    put_bytes("in/a.gif", gif, sizeof(gif) - 1);
    for (size_t i = 0; i < COUNT_OF(writable); i++)
        put_picture(test_printf("in/%zu.%s", i, filetype_traits(writable[i])->extensions[0]));
    const Result run = expect_exit(
        0, test_printf("cp '%s' . && LD_DEBUG=files ./imgpipe in out", build_path("imgpipe")));
    assert_files("out", "0.png 1.jpg 2.webp 3.tif 4.bmp 5.pnm a.png");
    ck_assert_ptr_null(strstr(run.err, "imgpipe-opencv"));
    ASSERT_CONTAINS(expect_exit(1, "./imgpipe in out --codec opencv").err, "can't load OpenCV");
}
