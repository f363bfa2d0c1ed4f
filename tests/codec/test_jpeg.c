/* The JPEG codec. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/file.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/compare/compare.h"
#include "src/engine/options.h"
#include "tests/codec/coding.h"

enum { SOF0 = 0xc0, SOS = 0xda, APP1 = JPEG_APP0 + 1, APP2 };

/* ---- Files that libjpeg alone has written ---- */

typedef struct Kind {
    J_COLOR_SPACE space;
    bool progressive, arithmetic, scan_for_each_colour;
    int restart_interval;
} Kind;

static const Kind kinds[] = {
    {.space = JCS_YCbCr},
    {.space = JCS_GRAYSCALE},
    {.space = JCS_RGB},
    {.space = JCS_CMYK},
    {.space = JCS_YCCK},
    {JCS_YCbCr, .restart_interval = 1},
    {JCS_YCbCr, .scan_for_each_colour = true},
    {JCS_YCbCr, .progressive = true},
    {JCS_GRAYSCALE, .progressive = true, .restart_interval = 2},
    {JCS_YCbCr, .arithmetic = true},
    {JCS_YCbCr, .progressive = true, .arithmetic = true},
};

/* 37x23 pixels of noise. */
static Buffer made(Kind kind)
{
    static const jpeg_scan_info scans[] = {
        {1, {0}, .Se = 63}, {1, {1}, .Se = 63}, {1, {2}, .Se = 63}};
    struct jpeg_error_mgr errors;
    struct jpeg_compress_struct info = {.err = jpeg_std_error(&errors)};
    unsigned char *bytes = NULL;
    unsigned long size = 0;
    jpeg_create_compress(&info);
    jpeg_mem_dest(&info, &bytes, &size);
    const bool inks = kind.space == JCS_CMYK || kind.space == JCS_YCCK;
    const imgpipe_view noise = view_noise((imgpipe_shape){37, 23, IMGPIPE_RGBA8}, &(Rng){1});
    info.image_width = noise.shape.width;
    info.image_height = noise.shape.height;
    info.input_components = 4;
    info.in_color_space = inks ? JCS_CMYK : JCS_EXT_RGBX;
    jpeg_set_defaults(&info);
    jpeg_set_colorspace(&info, kind.space);
    info.arith_code = kind.arithmetic;
    info.restart_interval = kind.restart_interval;
    if (kind.progressive)
        jpeg_simple_progression(&info);
    if (kind.scan_for_each_colour) {
        info.scan_info = scans;
        info.num_scans = COUNT_OF(scans);
    }
    jpeg_start_compress(&info, TRUE);
    for (int y = 0; y < noise.shape.height; y++)
        jpeg_write_scanlines(&info, (JSAMPROW[]){view_row(&noise, y)}, 1);
    jpeg_finish_compress(&info);
    jpeg_destroy_compress(&info);
    test_defer(free, bytes);
    return (Buffer){bytes, size, 0};
}

static size_t find_marker(Buffer file, int code)
{
    const uint8_t *at = memmem(file.data, file.size, (uint8_t[]){0xff, code}, 2);
    ck_assert_ptr_nonnull(at);
    return (size_t)(at - file.data);
}

static Buffer with_bytes(Buffer file, size_t at, const void *bytes, size_t size)
{
    uint8_t *copy = test_alloc(file.size + size);
    memcpy(mempcpy(mempcpy(copy, file.data, at), bytes, size), file.data + at, file.size - at);
    return (Buffer){copy, file.size + size, 0};
}

/* The new segment comes first. */
static Buffer with_segment(Buffer file, int code, Buffer content)
{
    const uint8_t head[] = {0xff, code, (content.size + 2) >> 8, (uint8_t)(content.size + 2)};
    return with_bytes(with_bytes(file, 2, content.data, content.size), 2, head, sizeof(head));
}

static Buffer with_exif(Buffer file, Buffer exif)
{
    return with_segment(file, APP1,
                        with_bytes(exif, 0, JPEG_EXIF_PREFIX, sizeof(JPEG_EXIF_PREFIX)));
}

static Buffer cut_and_closed(Buffer file, size_t size)
{
    return with_bytes((Buffer){file.data, size, 0}, size, (uint8_t[]){0xff, JPEG_EOI}, 2);
}

static const imgpipe_view *pixels_of(Buffer file)
{
    return &coding_read_well("auto", file)->image.view;
}

/* Gives the pixels. */
static const imgpipe_view *assert_read_as_by_opencv(Buffer file, const char *name)
{
    const Reading *read = coding_read("auto", file, 0);
    if (read->status ||
        (warnings_text(&read->remarks.warnings) &&
         strcmp(read->remarks.warnings.text,
                "it is CMYK with no colour profile, so its colours are a guess") != 0) ||
        compare_views(&coding_read_well("opencv", file)->image.view, &read->image.view))
        ck_abort_msg("%s: %s", name,
                     warnings_text(&read->remarks.warnings) ? warnings_text(&read->remarks.warnings)
                                                            : imgpipe_error());
    return &read->image.view;
}

TEST(reads_each_kind_as_opencv_does, .count = COUNT_OF(kinds))
{
    assert_read_as_by_opencv(made(kinds[_i]), "made");
}

/* ---- The public samples ---- */

static Buffer sample(const char *name)
{
    Buffer bytes = {0};
    ASSERT_OK(file_read(shared_path(test_printf("data/formats/%s", name)), SIZE_MAX, &bytes));
    test_defer(free, bytes.data);
    return bytes;
}

/* Calls `check` with the name of each JPEG under a folder of samples. */
static void for_each_sample(const char *folder, size_t count, void (*check)(const char *name))
{
    const char *root = shared_path("data/formats/");
    glob_t found;
    ck_assert_int_eq(glob(test_printf("%s%s/*.jpg", root, folder), 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, count);
    for (char **path = found.gl_pathv; *path; path++) {
        const size_t mark = test_mark();
        check(*path + strlen(root));
        test_release(mark);
    }
    globfree(&found);
}

/* A judge that, unlike OpenCV, would notice if libjpeg itself went wrong. Gray is held to green. */
static void assert_same_picture(const imgpipe_view *view, const char *other, double tolerance)
{
    const imgpipe_view *expected = pixels_of(sample(other));
    ck_assert(shape_equal(shape_as(view->shape, expected->shape.format), expected->shape));
    const int channels = format_channels(view->shape.format);
    const int first = channels < format_channels(expected->shape.format);
    double sum = 0;
    for (int y = 0; y < view->shape.height; y++)
        for (int x = 0; x < view->shape.width; x++)
            for (int c = 0; c < channels; c++)
                sum += abs(view_get(view, x, y, c) - view_get(expected, x, y, first + c));
    ck_assert_double_le(sum / (double)shape_size(view->shape), tolerance);
}

/* Where a file has two causes, which one is met first depends on the version of libjpeg. */
static bool names_a_cause(const char *name, const char *message)
{
    return (strstr(name, "lossless") && strstr(message, "lossless")) ||
           (strstr(name, "x12_") && strstr(message, "12-bit")) ||
           (strstr(name, "_dnl") && strstr(message, "DNL"));
}

static void check_suite_file(const char *name)
{
    const Buffer file = sample(name);
    if (names_a_cause(name, "lossless 12-bit DNL")) {
        for (int i = 0; i < 2; i++) {
            ck_assert_int_eq(coding_read(i ? "opencv" : "auto", file, 0)->status,
                             IMGPIPE_ERROR_UNSUPPORTED);
            ck_assert_msg(names_a_cause(name, imgpipe_error()), "%s: %s", name, imgpipe_error());
        }
        return;
    }
    /* Every coding holds the coefficients of a baseline file. */
    const imgpipe_view *view = assert_read_as_by_opencv(file, name);
    const bool has_twin = !strstr(name, "_conditioning") && !strstr(name, "_spectral") &&
                          !strstr(name, "_successive");
    const char *twin = has_twin ? path_name(name) : "32x32x8_grayscale.jpg";
    assert_same_picture(view, test_printf("jpegsuite/baseline/%s", twin), 0);
    if (strstr(name, "_ycbcr"))
        assert_same_picture(view, "jpegsuite/baseline/32x32x8_rgb.jpg",
                            strstr(name, "_2x2") || strstr(name, "_quantization") ? 12 : 0.2);
}

TEST(reads_jpegsuite_or_names_the_cause, .needs = NEED_SHARED)
{
    for_each_sample("jpegsuite/*", 320, check_suite_file);
}

static void check_flower(const char *name)
{
    assert_same_picture(assert_read_as_by_opencv(sample(name), name),
                        strstr(name, "small")
                            ? "jpeg_flower/flower_small.q85_420_non_interleaved.jpg"
                            : "jpeg_flower/flower.png.im_q85_422.jpg",
                        strstr(name, "gray") ? 15 : 2.5);
}

TEST(reads_the_flower_in_every_layout, .needs = NEED_SHARED)
{
    for_each_sample("jpeg_flower", 11, check_flower);
}

/* Each shows its own number. A mirror image would be off by 74. */
static void check_landscape(const char *name)
{
    assert_same_picture(assert_read_as_by_opencv(sample(name), name),
                        "exif_orientation/Landscape_1.jpg", 4);
}

TEST(turns_the_landscapes_upright, .needs = NEED_SHARED)
{
    for_each_sample("exif_orientation", 8, check_landscape);
}

/* ---- Damage ---- */

/* A decoder may do without the last bits of a file, but then must give every pixel. */
static bool is_refused_or_whole(const char *codec, Buffer file, const imgpipe_view *whole)
{
    const size_t mark = test_mark();
    const Reading *read = coding_read(codec, file, 0);
    const bool right = read->status ? read->status == IMGPIPE_ERROR_DAMAGED
                                    : !compare_views(whole, &read->image.view);
    test_release(mark);
    return right;
}

/* A light run tries some of the places, and the prime keeps them apart from the file's own rhythm.
 */
static int stride(void)
{
    return test_is_light() ? 13 : 1;
}

TEST(refuses_a_file_cut_anywhere, .count = 2 * COUNT_OF(kinds))
{
    const char *codec = _i % 2 ? "opencv" : "auto";
    const Buffer file = made(kinds[_i / 2]);
    for (Buffer cut = {file.data, 3, 0}; cut.size < file.size - 2; cut.size += stride()) {
        const size_t mark = test_mark();
        if (coding_read(codec, cut, 0)->status != IMGPIPE_ERROR_DAMAGED ||
            !strstr(imgpipe_error(), "cut short"))
            ck_abort_msg("%zu of %zu bytes: %s", cut.size, file.size, imgpipe_error());
        test_release(mark);
    }
}

TEST(refuses_a_file_cut_anywhere_and_closed, .count = COUNT_OF(kinds))
{
    /* Arithmetic data may end early by design, so there the cut stays before the last scan. */
    const Buffer file = made(kinds[_i]);
    size_t end = file.size - 2;
    while (kinds[_i].arithmetic && (file.data[end] != 0xff || file.data[end + 1] != SOS))
        end--;
    const imgpipe_view *whole = pixels_of(file);
    for (size_t size = 3; size < end; size += stride()) {
        const Buffer cut = cut_and_closed(file, size);
        if (!is_refused_or_whole("auto", cut, whole) || !is_refused_or_whole("opencv", cut, whole))
            ck_abort_msg("%zu of %zu bytes: %s", size, file.size, imgpipe_error());
    }
}

/* As a download leaves a file whose space was set aside first. */
TEST(refuses_a_file_that_ends_in_zeros, .count = COUNT_OF(kinds))
{
    const Buffer file = made(kinds[_i]);
    const imgpipe_view *whole = pixels_of(made(kinds[_i]));
    for (size_t size = file.size - 1; size > 3; size--) {
        file.data[size] = 0;
        if (size % stride() == 0 && !is_refused_or_whole("auto", file, whole))
            ck_abort_msg("%zu of %zu bytes: %s", size, file.size, imgpipe_error());
    }
}

TEST(refuses_a_lost_restart_interval)
{
    Buffer file = made((Kind){JCS_YCbCr, .restart_interval = 1});
    const size_t from = find_marker(file, JPEG_RST0 + 1), to = find_marker(file, JPEG_RST0 + 2);
    memmove(file.data + from, file.data + to, file.size - to);
    file.size -= to - from;
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "Corrupt");
}

TEST(a_thumbnails_end_is_not_the_files)
{
    const Buffer plain = made(kinds[0]), file = with_segment(plain, APP1, plain);
    ASSERT_OK(compare_views(pixels_of(plain), pixels_of(file)));
    assert_cuts_are_refused("auto", file, file.size - 2);
}

TEST(survives_damage, .count = COUNT_OF(kinds))
{
    assert_survives_damage(with_exif(made(kinds[_i]), exif_with_orientation(6)));
}

static void assert_quirk(Buffer file, const imgpipe_view *expected, const char *warning)
{
    for (int i = 0; i < 2; i++) {
        const Reading *read =
            assert_reads_as(i ? "opencv" : "auto", file, expected->shape, expected->data);
        if (warning)
            ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), warning);
        else
            ck_assert_ptr_null(warnings_text(&read->remarks.warnings));
    }
}

TEST(reads_irregular_files_that_have_every_pixel, .count = 2)
{
    const Buffer file = made((Kind){JCS_YCbCr, .progressive = _i});
    const imgpipe_view *whole = pixels_of(file);
    assert_quirk(with_bytes(file, file.size, file.data, 100), whole, NULL);
    assert_quirk((Buffer){file.data, file.size - 2, 0}, whole, "end marker");
    assert_quirk((Buffer){file.data, file.size - 1, 0}, whole, "end marker");
    assert_quirk(with_bytes(file, find_marker(file, SOS), "stray", 5), whole, "stray");
    assert_quirk(with_bytes(file, file.size - 2, test_alloc(100), 100), whole, "stray");
}

/* Markers of every kind turn up in the noise. */
TEST(ignores_anything_after_the_last_block, .count = COUNT_OF(kinds))
{
    const Buffer file = made(kinds[_i]), open = {file.data, file.size - 2, 0};
    const imgpipe_view *whole = pixels_of(file);
    const char *spare = "thirty-one bytes of spare data.";
    assert_quirk(with_bytes(file, open.size, spare, strlen(spare)), whole, "after the last block");
    if (kinds[_i].arithmetic)
        return;
    assert_quirk(with_bytes(open, open.size, test_alloc(99), 99), whole, "end marker");
    assert_quirk(with_bytes(open, open.size, file.data, file.size), whole, "after the last block");
    for (int code = 1; code < 256; code += stride()) {
        const size_t mark = test_mark();
        uint8_t *trailer = view_noise((imgpipe_shape){300, 1, IMGPIPE_GRAY8}, &(Rng){code}).data;
        memcpy(trailer + code % 3 * 20, (uint8_t[]){0xff, code}, 2);
        const Buffer trailed = with_bytes(open, open.size, trailer, 300);
        assert_reads_as(code % 8 ? "auto" : "opencv", trailed, whole->shape, whole->data);
        test_release(mark);
    }
}

TEST(a_trailer_does_not_mend_a_cut, .count = COUNT_OF(kinds))
{
    const Buffer file = made(kinds[_i]),
                 trailer = LITERAL("\xff\x23\xff\x23\xff\x23\xff\x23 a trailer");
    for (size_t size = 3; size < file.size - 12; size += 7)
        ck_assert(coding_read("auto", with_bytes(trailer, 0, file.data, size), 0)->status);
}

/* ---- Limits ---- */

static imgpipe_status inspect(Buffer file)
{
    const CodecOptions options = options_default().codec;
    Probe probe;
    ASSERT_OK(probe_bytes(file.data, file.size, &probe));
    return codec_inspect(&options, &probe, 0, &(Header){0});
}

TEST(refuses_too_many_scans_from_the_header)
{
    enum { SCANS_OF_GRAY = 6 };
    static const uint8_t scan[] = {0xff, SOS, 0, 8, 1, 1, 0, 1, 63, 0x10, 0};
    Buffer file = made((Kind){JCS_GRAYSCALE, .progressive = true});
    for (int scans = SCANS_OF_GRAY; scans < JPEG_SCAN_LIMIT; scans++)
        file = with_bytes(file, file.size - 2, scan, sizeof(scan));
    ASSERT_OK(inspect(file));
    ASSERT_FAILS(inspect(with_bytes(file, file.size - 2, scan, sizeof(scan))), IMGPIPE_ERROR_LIMIT,
                 "256 scans");
}

TEST(counts_the_coefficients_of_several_scans_as_scratch, .count = COUNT_OF(kinds))
{
    const Kind kind = kinds[_i];
    const Buffer file = made(kind);
    const CodecOptions options = options_default().codec;
    Header header;
    ASSERT_OK(
        codec_inspect(&options, &(Probe){file.data, file.size, .type = FILE_JPEG}, 0, &header));
    const size_t blocks = kind.space == JCS_GRAYSCALE ? 5 * 3 : 3 * 2 * 6;
    ck_assert_uint_eq(header.scratch,
                      kind.progressive || kind.scan_for_each_colour ? blocks * sizeof(JBLOCK) : 0);
}

TEST(refuses_too_many_pixels_from_the_header)
{
    enum { HEIGHT = 5, WIDTH = 7 };
    const Buffer file = made(kinds[0]);
    uint8_t *frame = file.data + find_marker(file, SOF0);
    frame[HEIGHT] = frame[WIDTH] = 0x80;
    ASSERT_FAILS(inspect(file), IMGPIPE_ERROR_LIMIT, "32805x32791 is more than the limit");
}

/* ---- Metadata ---- */

static imgpipe_image noise(imgpipe_shape shape)
{
    return (imgpipe_image){.view = view_noise(shape, &(Rng){(uint64_t)shape.width})};
}

static void assert_same_bytes(Buffer expected, Buffer actual)
{
    ck_assert_uint_eq(actual.size, expected.size);
    ck_assert(!memcmp(actual.data, expected.data, expected.size));
}

TEST(keeps_resolution_profile_and_exif)
{
    enum { THREE_SEGMENTS = 150000, SPACE = 16 };
    imgpipe_image image = noise((imgpipe_shape){21, 9, IMGPIPE_RGB8});
    const Buffer profile = {noise((imgpipe_shape){THREE_SEGMENTS, 1, IMGPIPE_GRAY8}).view.data,
                            THREE_SEGMENTS, 0};
    memcpy(profile.data + SPACE, (char[]){'R', 'G', 'B', ' '}, 4);
    image.metadata = (Metadata){204, 98, profile, .exif = exif_with_orientation(6)};
    const Buffer file = coding_write("auto", &image, FILE_JPEG, 0);
    put_bytes("in.jpg", file.data, file.size);
    expect_exit(0, "imgpipe in.jpg with.jpg --keep-exif && imgpipe in.jpg without.jpg");

    const imgpipe_image *with = &coding_read_well("auto", get_bytes("with.jpg"))->image;
    ck_assert_int_eq(with->view.shape.width, 9);
    ck_assert(with->metadata.x_dpi == 98 && with->metadata.y_dpi == 204);
    assert_same_bytes(profile, with->metadata.profile);
    assert_same_bytes(exif_with_orientation(1), with->metadata.exif);
    const imgpipe_image *without = &coding_read_well("auto", get_bytes("without.jpg"))->image;
    assert_same_bytes(profile, without->metadata.profile);
    ck_assert_uint_eq(without->metadata.exif.size, 0);
}

TEST(takes_the_resolution_from_jfif_and_else_from_exif)
{
    enum { UNIT = 11, X = 13, Y = 15, CENTIMETRE = 2 };
    const Buffer exif = LITERAL("MM\0*\0\0\0\x08\0\2"
                                "\1\x1a\0\5\0\0\0\1\0\0\0\x26\1\x1b\0\5\0\0\0\1\0\0\0\x2e\0\0\0\0"
                                "\0\0\1\xe0\0\0\0\2\0\0\0\x96\0\0\0\1");
    const Buffer plain = made(kinds[0]);
    const Metadata *read =
        &coding_read_well("auto", with_exif(plain, exif_with_orientation(1)))->image.metadata;
    ck_assert(read->x_dpi == 0 && read->y_dpi == 0);
    read = &coding_read_well("auto", with_exif(plain, exif))->image.metadata;
    ck_assert(read->x_dpi == 240 && read->y_dpi == 150);

    uint8_t *jfif = plain.data + find_marker(plain, JPEG_APP0);
    jfif[UNIT] = CENTIMETRE, jfif[X] = 100, jfif[Y] = 50;
    read = &coding_read_well("auto", with_exif(plain, exif))->image.metadata;
    ck_assert(read->x_dpi == 254 && read->y_dpi == 127);
}

TEST(drops_a_profile_that_lacks_a_part)
{
    const Buffer first_of_two = LITERAL("ICC_PROFILE\0\1\2data");
    const Reading *read =
        coding_read_well("auto", with_segment(made(kinds[0]), APP2, first_of_two));
    ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "profile");
    ck_assert_uint_eq(read->image.metadata.profile.size, 0);
}

TEST(refuses_exif_that_does_not_fit)
{
    enum { MOST = 65527 };
    imgpipe_image image = noise((imgpipe_shape){1, 1, IMGPIPE_GRAY8});
    image.metadata.exif = (Buffer){test_alloc(MOST + 1), MOST, 0};
    const Buffer file = coding_write("auto", &image, FILE_JPEG, 0);
    assert_same_bytes(image.metadata.exif, coding_read_well("auto", file)->image.metadata.exif);
    image.metadata.exif.size++;
    const char *encoder;
    ASSERT_FAILS(codec_encode(&(CodecOptions){.keep = KEEP_EXIF | KEEP_GPS}, &image, FILE_JPEG,
                              &(Buffer){0}, &encoder),
                 IMGPIPE_ERROR_UNSUPPORTED, "Exif");
}

/* ---- Writing ---- */

/* The largest outgrows the first room in the Buffer. */
TEST(writes_the_bytes_of_opencv, .count = FORMAT_COUNT)
{
    static const int sides[][2] = {{1, 1}, {16, 16}, {37, 23}, {500, 333}};
    static const int qualities[] = {0, 1, 50, 100};
    for (size_t s = 0; s < COUNT_OF(sides); s++) {
        const imgpipe_image image =
            noise((imgpipe_shape){sides[s][0], sides[s][1], ALL_FORMATS[_i]});
        for (size_t q = 0; q < COUNT_OF(qualities); q++)
            assert_same_bytes(coding_write("opencv", &image, FILE_JPEG, qualities[q]),
                              coding_write("auto", &image, FILE_JPEG, qualities[q]));
    }
}
