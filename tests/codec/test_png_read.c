/* The PNG reader, against libpng's writer and OpenCV's reader. */
#include <glob.h>
#include <libdeflate.h>
#include <png.h>
#include <stdio.h>
#include <string.h>

#include "src/base/file.h"
#include "src/codec/convert.h"
#include "src/codec/png/colour.h"
#include "src/codec/png/read.h"
#include "src/engine/options.h"
#include "tests/harness/files.h"

enum { HEADER_END = 33, END_SIZE = 12 }; /* where IHDR ends, and the size of IEND */

static void release_image(void *image)
{
    image_release(image);
}

static imgpipe_image *image_new(void)
{
    imgpipe_image *image = test_alloc(sizeof(*image));
    test_defer(release_image, image);
    return image;
}

static Buffer deferred(Buffer buffer)
{
    test_defer(imgpipe_free, buffer.data);
    return buffer;
}

static imgpipe_status decode(Buffer file, bool opencv, imgpipe_image *image, Remarks *remarks)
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
        deferred(lines[i]);
        verdicts[i] =
            status ? test_printf("%s", imgpipe_error()) : test_printf("%s", own.warnings.text);
    }
    ck_assert_pstr_eq(verdicts[0], verdicts[1]);
    const size_t least = shape_pixels(file.shape) * file.pixel_bits / 8;
    ck_assert(status || !memcmp(lines[0].data, lines[1].data, least));
}

/* `warning` is part of the one expected, or NULL for none. */
static imgpipe_image *decoded(Buffer file, const char *warning)
{
    imgpipe_image *image = image_new();
    Remarks remarks = {0};
    ASSERT_OK(decode(file, false, image, &remarks));
    ck_assert_pstr_eq(remarks.decoder, "png");
    assert_inflates_alike(file);
    if (warning)
        ASSERT_CONTAINS(warnings_text(&remarks.warnings) ? warnings_text(&remarks.warnings) : "",
                        warning);
    else
        ck_assert_pstr_eq(warnings_text(&remarks.warnings), NULL);
    return image;
}

static void assert_damaged(Buffer file, const char *cause)
{
    ASSERT_FAILS(decode(file, false, image_new(), &(Remarks){0}), IMGPIPE_ERROR_DAMAGED, cause);
    assert_inflates_alike(file);
}

/* ---- Making files ---- */

static void write_to(png_structp png, png_bytep bytes, size_t size)
{
    if (buffer_append(png_get_io_ptr(png), bytes, size))
        ck_abort_msg("out of memory");
}

/* Each row gets a filter from `lowest` to `highest`, and the IDAT chunks a random size. */
static Buffer libpng_file(const imgpipe_view *image, bool mask, int interlace, int lowest,
                          int highest, Rng *rng)
{
    static const int types[] = {0, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    const imgpipe_shape shape = image->shape;
    Buffer file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, write_to, NULL);
    png_set_compression_level(png, rng_int(rng, 0, 1));
    png_set_compression_buffer_size(png, 6 << rng_int(rng, 0, 14));
    png_set_filter(png, 0, PNG_ALL_FILTERS);
    png_set_IHDR(png, info, shape.width, shape.height,
                 mask ? 1 : 8 * format_sample_size(shape.format),
                 types[format_channels(shape.format)], interlace, 0, 0);
    png_write_info(png, info);
    png_set_packing(png);
    png_set_swap(png);
    const bool can_choose = shape.width > 1 && shape.height > 1; /* or libpng warns */
    for (int passes = png_set_interlace_handling(png); passes; passes--)
        for (int y = 0; y < shape.height; y++) {
            png_write_row(png, view_row(image, y));
            if (can_choose)
                png_set_filter(png, 0, PNG_FILTER_NONE << rng_int(rng, lowest, highest));
        }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    return deferred(file);
}

static Buffer with_chunk(Buffer file, size_t at, const char *name, const void *data, size_t size)
{
    uint8_t head[8], crc[4];
    png_save_uint_32(head, size);
    memcpy(head + 4, name, 4);
    png_save_uint_32(crc, libdeflate_crc32(libdeflate_crc32(0, name, 4), data, size));
    Buffer joined = {0};
    ck_assert(!buffer_append(&joined, file.data, at) && !buffer_append(&joined, head, 8) &&
              !buffer_append(&joined, data, size) && !buffer_append(&joined, crc, 4) &&
              !buffer_append(&joined, file.data + at, file.size - at));
    return deferred(joined);
}

static Buffer with_last_chunk(Buffer file, const char *name, const void *data, size_t size)
{
    return with_chunk(file, file.size - END_SIZE, name, data, size);
}

/* An 8-bit gray or palette file that has only its header and its end. */
static Buffer bare_file(int width, int height, int type)
{
    uint8_t header[13] = {[8] = 8, (uint8_t)type};
    png_save_uint_32(header, width);
    png_save_uint_32(header + 4, height);
    const Buffer magic = {(uint8_t *)"\x89PNG\r\n\x1a\n", 8, 8};
    return with_chunk(with_chunk(magic, 8, "IHDR", header, 13), HEADER_END, "IEND", "", 0);
}

static Buffer deflated(const void *bytes, size_t size, int level)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    const size_t bound = libdeflate_zlib_compress_bound(compressor, size);
    Buffer stream = {test_alloc(bound), 0, bound};
    stream.size = libdeflate_zlib_compress(compressor, bytes, size, stream.data, bound);
    libdeflate_free_compressor(compressor);
    return stream;
}

static Buffer with_lines(Buffer file, const void *lines, size_t size)
{
    const Buffer stream = deflated(lines, size, 1);
    return with_last_chunk(file, "IDAT", stream.data, stream.size);
}

/* 3x2 samples, from 1 to 6. The palette's entry i is i, 0, 0. */
static const uint8_t LINES[] = {0, 1, 2, 3, 0, 4, 5, 6};

static Buffer small_start(bool palette)
{
    const uint8_t colours[7][3] = {{0}, {1}, {2}, {3}, {4}, {5}, {6}};
    const Buffer file = bare_file(3, 2, palette ? PNG_COLOR_TYPE_PALETTE : PNG_COLOR_TYPE_GRAY);
    return palette ? with_last_chunk(file, "PLTE", colours, sizeof(colours)) : file;
}

static Buffer small_file(bool palette)
{
    return with_lines(small_start(palette), LINES, sizeof(LINES));
}

/* ---- Pixels ---- */

TEST(every_instruction_set_undoes_random_filters, .count = 108)
{
    Rng rng = {(uint64_t)_i};
    const int kind = _i % 9, filter = rng_int(&rng, 0, 9);
    const bool mask = kind == 8;
    const int widths[] = {rng_int(&rng, 1, 9), rng_int(&rng, 1, 100), rng_int(&rng, 100, 300),
                          mask ? 1500 : 128};
    const imgpipe_shape shape = {widths[_i % 4], _i % 5 ? rng_int(&rng, 1, 200) : 128,
                                 format_make(kind % 4 + 1, kind / 4 == 1)};
    const imgpipe_view pixels = _i % 7 < 3 ? view_dull(shape, &rng) : view_noise(shape, &rng);
    for (size_t i = 0; mask && i < shape_size(shape); i++)
        view_row(&pixels, 0)[i] = view_row(&pixels, 0)[i] % 2 * 255;
    const Buffer file =
        libpng_file(&pixels, mask, _i % 11 == 0, filter < 5 ? filter : 0, imin(filter, 4), &rng);
    Probe probe;
    ASSERT_OK(probe_bytes(file.data, file.size, &probe));
    for (Isa isa = ISA_PORTABLE; isa <= isa_best(); isa++) {
        imgpipe_image *image = image_new();
        ASSERT_OK(png_decode_with(isa, &probe, image, &(Remarks){0}));
        assert_same_pixels(&pixels, &image->view, isa_name(isa));
        ck_assert_int_eq(image->is_mask, mask);
    }
}

static Buffer suite_file(const char *path)
{
    Buffer file = {0};
    ASSERT_OK(file_read(path, SIZE_MAX, &file));
    return deferred(file);
}

TEST(reads_the_valid_files_of_pngsuite, .needs = NEED_SHARED)
{
    glob_t found;
    ck_assert_int_eq(glob(shared_path("data/formats/pngsuite/[!x]*.png"), 0, NULL, &found), 0);
    ck_assert_uint_ge(found.gl_pathc, 162);
    for (char **path = found.gl_pathv; *path; path++) {
        const Buffer file = suite_file(*path);
        imgpipe_image *ours = decoded(file, NULL), *theirs = image_new();
        ASSERT_OK(decode(file, true, theirs, &(Remarks){0}));
        const imgpipe_format format = theirs->view.shape.format;
        if (format_channels(format) == 1 && format_has_alpha(ours->view.shape.format)) {
            /* OpenCV ignores the transparent level of a gray file, which here is its corner's. */
            const int clear = view_get(&theirs->view, 0, 0, 0);
            for (int y = 0; y < ours->view.shape.height; y++)
                for (int x = 0; x < ours->view.shape.width; x++) {
                    const int level = view_get(&theirs->view, x, y, 0);
                    if (view_get(&ours->view, x, y, 0) != level ||
                        view_get(&ours->view, x, y, 1) != (level != clear) * format_max(format))
                        ck_abort_msg("%s differs at %d,%d", *path, x, y);
                }
            continue;
        }
        ASSERT_OK(image_set_format(theirs,
                                   format_make(format_channels(format), format_is_16bit(format))));
        assert_same_pixels(&theirs->view, &ours->view, *path);
        ck_assert_int_eq(ours->is_mask, strstr(*path, "0g01") != NULL);
    }
    globfree(&found);
}

TEST(reads_image_data_split_anywhere, .count = 2)
{
    const Buffer stream = deflated(LINES, sizeof(LINES), 1);
    Buffer file = small_start(_i);
    for (size_t i = 0; i < stream.size; i++)
        file = with_last_chunk(with_last_chunk(file, "IDAT", "", 0), "IDAT", stream.data + i, 1);
    const imgpipe_image *image = decoded(with_last_chunk(file, "IDAT", "", 0), NULL);
    for (int i = 0; i < 6; i++)
        ck_assert_int_eq(view_get(&image->view, i % 3, i / 3, 0), i + 1);
}

/* Stored blocks, of which as many empty ones follow as bring the stream to the limit, or past it.
 */
TEST(copies_image_data_only_up_to_a_limit, .count = 2)
{
    enum { SIDE = 8000, BLOCK = SIDE + 1, FILLED = 2 + SIDE * (5 + BLOCK) + 4 };
    const size_t empty = (CODEC_MAX_COPY - FILLED) / 5 + _i, size = FILLED + 5 * empty;
    Rng rng = {1};
    const imgpipe_view noise = view_noise((imgpipe_shape){SIDE, 7, IMGPIPE_GRAY8}, &rng);
    uint8_t *stream = test_alloc(size), *at = mempcpy(stream, "\x78\x01", 2);
    uint32_t sum = 1;
    for (int y = 0; y < SIDE; y++, at += BLOCK) {
        at = mempcpy(at, (uint8_t[]){0, BLOCK & 255, BLOCK >> 8, ~BLOCK & 255, ~BLOCK >> 8 & 255},
                     5);
        memcpy(at + 1, view_row(&noise, y % 7), SIDE);
        sum = libdeflate_adler32(sum, at, BLOCK);
    }
    for (size_t i = 1; i <= empty; i++)
        at = mempcpy(at, (uint8_t[]){i == empty, 0, 0, 255, 255}, 5);
    png_save_uint_32(at, sum);

    const imgpipe_image *image =
        decoded(with_last_chunk(bare_file(SIDE, SIDE, 0), "IDAT", stream, size), NULL);
    for (int y = 0; y < SIDE; y++)
        if (memcmp(view_row(&image->view, y), view_row(&noise, y % 7), SIDE) != 0)
            ck_abort_msg("row %d differs", y);
    ck_assert_int_eq(image->pixels.capacity < image->pixels.size / 2 * 3, _i);
}

/* ---- Damage ---- */

static const char *const invalid[][2] = {
    {"xc1n0g08", "colour type 1"},   {"xc9n2c08", "colour type 9"}, {"xcrn0g04", "signature"},
    {"xcsn0g01", "CRC of its IDAT"}, {"xd0n2c08", "bit depth 0"},   {"xd3n2c08", "bit depth 3"},
    {"xd9n2c08", "bit depth 99"},    {"xdtn0g01", "no image data"}, {"xhdn0g08", "CRC of its IHDR"},
    {"xlfn0g04", "signature"},       {"xs1n0g01", "signature"},     {"xs2n0g01", "signature"},
    {"xs4n0g01", "signature"},       {"xs7n0g01", "signature"},
};

TEST(names_the_faults_of_pngsuite, .count = COUNT_OF(invalid), .needs = NEED_SHARED)
{
    const char *name = test_printf("data/formats/pngsuite/%s.png", invalid[_i][0]);
    assert_damaged(suite_file(shared_path(name)), invalid[_i][1]);
}

TEST(refuses_a_file_cut_anywhere, .count = 2)
{
    const Buffer file = with_last_chunk(small_file(_i), "tEXt", "a\0b", 3);
    for (size_t at = 8; at < file.size; at++)
        assert_damaged((Buffer){memcpy(test_alloc(at), file.data, at), at, at}, "cut short");
}

TEST(refuses_a_change_to_any_chunk_that_the_pixels_need, .count = 2)
{
    const Buffer file = with_lines(with_last_chunk(small_start(_i), "tRNS", "\0\1", 2), LINES, 8);
    for (size_t at = 8; at < file.size - 4; at++) {
        file.data[at] ^= 1 << at % 8;
        assert_damaged(file, "can't read this PNG");
        file.data[at] ^= 1 << at % 8;
    }
}

TEST(ignores_other_chunks_whose_crc_is_wrong, .count = 2)
{
    static const char *const names[] = {"tEXt", "pHYs", "iCCP", "eXIf", "prVt", "PLTE"};
    const imgpipe_view *whole = &decoded(small_file(_i), NULL)->view;
    for (size_t i = 0; i < COUNT_OF(names) - _i; i++) {
        const Buffer file =
            with_chunk(small_file(_i), HEADER_END, names[i], "\0\0\1\0\0\0\1\0\1", 9);
        file.data[HEADER_END + 8]++;
        const imgpipe_image *image = decoded(file, names[i]);
        assert_same_pixels(whole, &image->view, names[i]);
        ck_assert(image->metadata.x_dpi == 0 && !image->metadata.exif.size);
    }
    const Buffer file = small_file(_i);
    file.data[file.size - 1]++;
    assert_same_pixels(whole, &decoded(file, "IEND")->view, "IEND");
}

TEST(refuses_bad_data_under_good_crcs, .count = 2)
{
    const Buffer start = small_start(_i), stream = deflated(LINES, sizeof(LINES), 1);
    for (size_t size = 1; size < stream.size; size++)
        assert_damaged(with_last_chunk(start, "IDAT", stream.data, size), "cut short");
    assert_damaged(with_lines(start, LINES, sizeof(LINES) - 1), "cut short");
    assert_damaged(with_lines(start, "\0\1\1\1\5\1\1\1", 8), "filter");
    assert_damaged(with_lines(start, test_alloc(2 << 20), 2 << 20), "far more");
    decoded(with_lines(start, test_alloc(100), 100), "surplus");

    const Buffer half = with_last_chunk(start, "IDAT", stream.data, stream.size - 1);
    uint8_t *last = stream.data + stream.size - 1;
    assert_damaged(with_last_chunk(with_last_chunk(half, "tIME", "", 0), "IDAT", last, 1), "tIME");
    ++*last;
    assert_damaged(with_last_chunk(half, "IDAT", last, 1), "Adler");
}

TEST(refuses_missing_and_unknown_chunks)
{
    assert_damaged(with_lines(bare_file(3, 2, PNG_COLOR_TYPE_PALETTE), LINES, 8), "palette");
    assert_damaged(with_last_chunk(small_file(false), "ABCD", "", 0), "ABCD");
    assert_damaged(with_chunk(small_file(false), 8, "tEXt", "", 0), "IHDR");
    assert_damaged(bare_file(0, 2, 0), "0x2");
    ASSERT_FAILS(decode(with_lines(bare_file(1 << 20, 1 << 20, 0), LINES, 8), false, image_new(),
                        &(Remarks){0}),
                 IMGPIPE_ERROR_LIMIT, "limit");
}

TEST(ignores_an_invalid_transparency_in_silence, .count = 2)
{
    const Buffer file =
        with_lines(with_last_chunk(small_start(_i), "tRNS", test_alloc(9), 9), LINES, 8);
    const imgpipe_image *image = decoded(file, NULL);
    ck_assert_int_eq(view_get(&image->view, 2, 1, 0), 6);
    ck_assert_int_eq(view_get(&image->view, 2, 1, _i ? 3 : 1), 255);
    put_bytes("in.png", file.data, file.size);
    ck_assert_str_eq(expect_exit(0, "imgpipe in.png out.png --quiet").err, "");
}

/* ---- Metadata ---- */

#define EXIF "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\1\0\0\0\0\0\0"
enum { EXIF_SIZE = sizeof(EXIF) - 1, EXIF_ORIENTATION = 19 };

TEST(turns_upright_by_exif_before_or_after_the_data, .count = 8)
{
    static const char *const upright[] = {"\1\2\3\4\5\6", "\3\2\1\6\5\4", "\6\5\4\3\2\1",
                                          "\4\5\6\1\2\3", "\1\4\2\5\3\6", "\4\1\5\2\6\3",
                                          "\6\3\5\2\4\1", "\3\6\2\5\1\4"};
    char marked[] = "Exif\0\0" EXIF, *exif = marked + 6;
    exif[EXIF_ORIENTATION] = (char)(_i + 1);
    const Buffer plain = small_file(false);
    const Buffer files[] = {with_chunk(plain, HEADER_END, "eXIf", exif, EXIF_SIZE),
                            with_last_chunk(plain, "eXIf", exif, EXIF_SIZE),
                            with_last_chunk(plain, "eXIf", marked, 6 + EXIF_SIZE)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const imgpipe_image *image = decoded(files[i], NULL);
        ck_assert_int_eq(image->view.shape.width, _i < 4 ? 3 : 2);
        ck_assert_mem_eq(image->pixels.data, upright[_i], 6);
        ck_assert_uint_eq(image->metadata.exif.size, EXIF_SIZE);
        ck_assert_mem_eq(image->metadata.exif.data, EXIF, EXIF_SIZE);
    }
}

static const struct {
    const char *name, *fields; /* after the keyword and its NUL */
    size_t size;
    bool is_deflated;
} texts[] = {{"tEXt", "", 0, false},
             {"zTXt", "\0", 1, true},
             {"iTXt", "\0\0en\0word\0", 10, false},
             {"iTXt", "\1\0\0\0", 4, true}};

static Buffer with_raw_profile(int kind, const char *type, const char *bytes, size_t size,
                               size_t stated)
{
    char *text = test_printf("\n%s\n%8zu", type, stated);
    for (size_t i = 0; i < size; i++)
        text = test_printf(i % 2 ? "%s%s%02X" : "%s%s%02x", text, i % 9 ? "" : "\n",
                           (uint8_t)bytes[i]);
    const Buffer body = texts[kind].is_deflated ? deflated(text, strlen(text), 1)
                                                : (Buffer){(uint8_t *)text, strlen(text), 0};
    char *chunk = test_alloc(100 + body.size);
    char *end = chunk + sprintf(chunk, "Raw profile type %s", type) + 1;
    end = mempcpy(mempcpy(end, texts[kind].fields, texts[kind].size), body.data, body.size);
    return with_last_chunk(small_file(false), texts[kind].name, chunk, (size_t)(end - chunk));
}

TEST(reads_exif_and_profiles_from_text, .count = COUNT_OF(texts))
{
    char marked[] = "Exif\0\0" EXIF, *exif = marked + 6;
    exif[EXIF_ORIENTATION] = 6;
    const Buffer files[] = {with_raw_profile(_i, "exif", exif, EXIF_SIZE, EXIF_SIZE),
                            with_raw_profile(_i, "exif", marked, 6 + EXIF_SIZE, 6 + EXIF_SIZE),
                            with_raw_profile(_i, "APP1", marked, 6 + EXIF_SIZE, 6 + EXIF_SIZE)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const imgpipe_image *image = decoded(files[i], NULL);
        ck_assert_mem_eq(image->pixels.data, "\4\1\5\2\6\3", 6);
        ck_assert_uint_eq(image->metadata.exif.size, EXIF_SIZE);
        ck_assert_mem_eq(image->metadata.exif.data, EXIF, EXIF_SIZE);
    }
    const Buffer both = with_last_chunk(files[0], "eXIf", EXIF, EXIF_SIZE);
    ck_assert_int_eq(decoded(both, NULL)->view.shape.width, 3);
    ck_assert(!decoded(with_raw_profile(_i, "APP1", "http://ns", 9, 9), NULL)->metadata.exif.size);
    ck_assert(
        !decoded(with_raw_profile(_i, "exif", exif, 9, SIZE_MAX), "Exif")->metadata.exif.size);
    const Buffer profile =
        decoded(with_raw_profile(_i, "icc", "abc", 3, 3), NULL)->metadata.profile;
    ck_assert(profile.size == 3 && !memcmp(profile.data, "abc", 3));
}

TEST(carries_each_colour_chunk_to_png, .count = COLOUR_TAG_COUNT)
{
    const PngColourChunk *kind = &PNG_COLOUR_CHUNKS[_i];
    const char *data = "any thirty-two bytes will do here";
    const Buffer in = with_chunk(small_file(true), HEADER_END, kind->name, data, kind->size);
    put_bytes("in.png", in.data, in.size);
    expect_exit(0, "imgpipe in.png out.png --ops resize:200%");
    ck_assert_mem_eq(get_bytes("out.png").data + HEADER_END, in.data + HEADER_END, 12 + kind->size);

    imgpipe_image *image = decoded(in, NULL);
    ASSERT_OK(decode(small_file(true), false, image, &(Remarks){0}));
    ck_assert(!image->metadata.colour.has[_i]);
}

TEST(metadata_comes_back_as_it_was_written)
{
    enum { PROFILE_SIZE = 100000 };
    Rng rng = {1};
    const imgpipe_view noise = view_noise((imgpipe_shape){PROFILE_SIZE, 1, IMGPIPE_GRAY8}, &rng);
    const Metadata written = {
        300, 72.5, {view_row(&noise, 0), PROFILE_SIZE, 0}, .exif = {(uint8_t *)EXIF, EXIF_SIZE, 0}};
    Buffer file = {0};
    ASSERT_OK(png_codec.encode(decoded(small_file(false), NULL),
                               &(Encoding){FILE_PNG, .metadata = &written}, &file));
    imgpipe_image *image = decoded(deferred(file), NULL);
    const Metadata *read = &image->metadata;
    ck_assert_double_eq(read->x_dpi, 300);
    ck_assert_double_eq_tol(read->y_dpi, 72.5, 0.0127);
    ck_assert_uint_eq(read->profile.size, PROFILE_SIZE);
    ck_assert(!memcmp(read->profile.data, written.profile.data, PROFILE_SIZE));
    ck_assert_mem_eq(read->exif.data, EXIF, EXIF_SIZE);

    /* Without a unit, pHYs gives only the shape of a pixel. */
    file = with_chunk(small_file(false), HEADER_END, "pHYs", "\0\0\0\1\0\0\0\2\0", 9);
    ASSERT_OK(decode(file, false, image, &(Remarks){0}));
    ck_assert(read->x_dpi == 0 && !read->profile.size && !read->exif.size);
}

TEST(drops_a_damaged_or_huge_profile)
{
    enum { HUGE_SIZE = (16 << 20) + 1 };
    const Buffer stream = deflated(test_alloc(HUGE_SIZE), HUGE_SIZE, 1);
    uint8_t *chunk = test_alloc(3 + stream.size);
    *chunk = 'p';
    memcpy(chunk + 3, stream.data, stream.size);
    const size_t sizes[] = {0, 1, 2, 3, 20, 3 + stream.size};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const Buffer file = with_chunk(small_file(false), HEADER_END, "iCCP", chunk, sizes[i]);
        ck_assert_uint_eq(decoded(file, "profile")->metadata.profile.size, 0);
    }
}

TEST(warns_of_an_animation)
{
    const uint8_t frame[26] = {[7] = 3, [11] = 2};
    const Buffer file = with_chunk(small_file(false), HEADER_END, "acTL", "\0\0\0\2\0\0\0\0", 8);
    const imgpipe_image *first =
        decoded(with_chunk(file, HEADER_END + 20, "fcTL", frame, 26), "first frame");
    ck_assert_mem_eq(first->pixels.data, "\1\2\3\4\5\6", 6);
    decoded(with_last_chunk(file, "fcTL", frame, 26), "still image");
}
