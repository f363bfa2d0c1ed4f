/* Reading and writing whole JPEG files, against OpenCV and the public samples. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/file.h"
#include "src/codec/jpeg/jpeg.h"
#include "src/compare/compare.h"
#include "tests/codec/jpeg_files.h"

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

TEST(reads_each_kind_as_opencv_does, .count = JPEG_KIND_COUNT)
{
    assert_read_as_by_opencv(jpeg_noise(JPEG_KINDS[_i]), "made");
}

/* ---- The public samples ---- */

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
    const imgpipe_view *expected = coding_pixels(public_sample(other));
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
    const Buffer file = public_sample(name);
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
    assert_same_picture(assert_read_as_by_opencv(public_sample(name), name),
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
    assert_same_picture(assert_read_as_by_opencv(public_sample(name), name),
                        "exif_orientation/Landscape_1.jpg", 4);
}

TEST(turns_the_landscapes_upright, .needs = NEED_SHARED)
{
    for_each_sample("exif_orientation", 8, check_landscape);
}

/* ---- Metadata ---- */

static imgpipe_image noise(imgpipe_shape shape)
{
    return (imgpipe_image){.view = view_noise(shape, &(Rng){(uint64_t)shape.width})};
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
    const Buffer plain = jpeg_noise(JPEG_KINDS[0]);
    const Metadata *read =
        &coding_read_well("auto", jpeg_with_exif(plain, exif_with_orientation(1)))->image.metadata;
    ck_assert(read->x_dpi == 0 && read->y_dpi == 0);
    read = &coding_read_well("auto", jpeg_with_exif(plain, exif))->image.metadata;
    ck_assert(read->x_dpi == 240 && read->y_dpi == 150);

    uint8_t *jfif = plain.data + jpeg_find_marker(plain, JPEG_APP0);
    jfif[UNIT] = CENTIMETRE, jfif[X] = 100, jfif[Y] = 50;
    read = &coding_read_well("auto", jpeg_with_exif(plain, exif))->image.metadata;
    ck_assert(read->x_dpi == 254 && read->y_dpi == 127);
}

TEST(drops_a_profile_that_lacks_a_part)
{
    const Buffer first_of_two = LITERAL("ICC_PROFILE\0\1\2data");
    const Reading *read = coding_read_well(
        "auto", jpeg_with_segment(jpeg_noise(JPEG_KINDS[0]), JPEG_APP0 + 2, first_of_two));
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
