/* Files of the kinds that image tools often misread, each with its verdict and its true pixels. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/file.h"
#include "src/compare/compare.h"
#include "tests/codec/coding.h"

enum { MOST_FILES = 135 };

typedef struct Row {
    const char *file, *verdict;
    double tolerance; /* the mean error, in 8-bit levels */
} Row;

/* Leaves in/ and truth/ in the scratch folder. Gives the manifest's rows, and an empty one. */
static const Row *unpack_set(const char *name)
{
    put_fixture(test_printf("%s-files", name), 1);
    Row *rows = test_alloc((MOST_FILES + 1) * sizeof(*rows));
    char *rest = (char *)get_bytes("manifest.tsv").data;
    strsep(&rest, "\n");
    for (Row *row = rows; *rest && row < rows + MOST_FILES; row++) {
        char *line = strsep(&rest, "\n");
        row->file = strsep(&line, "\t");
        row->verdict = strsep(&line, "\t");
        row->tolerance = strtod(line, NULL);
    }
    ck_assert(rows->file && !*rest);
    return rows;
}

static const Row *unpack(void)
{
    return unpack_set("ordinary");
}

/* ---- The manifest ---- */

/* Channel 0 to 3 of a pixel of any layout, in 16 bits. */
static int rgba16(const imgpipe_view *view, int x, int y, int channel)
{
    const imgpipe_format format = view->shape.format;
    if (channel == 3 && !format_has_alpha(format))
        return UINT16_MAX;
    const int stored = format_colours(format) == 1 ? channel == 3 : channel;
    return view_get(view, x, y, stored) * (UINT16_MAX / format_max(format));
}

static void assert_true_pixels(const Row *row, const char *output)
{
    const imgpipe_view *truth = test_read(scratch_path(test_printf("truth/%s.png", row->file)));
    const imgpipe_view *got = test_read(scratch_path(output));
    ck_assert_msg(shape_equal(shape_as(got->shape, truth->shape.format), truth->shape),
                  "%s is %dx%d", row->file, got->shape.width, got->shape.height);
    double colour = 0, alpha = 0;
    for (int y = 0; y < truth->shape.height; y++)
        for (int x = 0; x < truth->shape.width; x++)
            for (int c = 0; c < 4; c++)
                *(c < 3 ? &colour : &alpha) += abs(rgba16(truth, x, y, c) - rgba16(got, x, y, c));
    const double error = fmax(colour / 3, alpha) / 257 / (double)shape_pixels(truth->shape);
    ck_assert_msg(error <= row->tolerance, "%s is off by %g", row->file, error);
}

/* Gives a file a folder of its own, where no other can take its output's name. */
static void set_apart(const Row *row, int number)
{
    const char *path = test_printf("apart/%d/%s", number, path_name(row->file));
    const Buffer bytes = get_bytes(test_printf("in/%s", row->file));
    put_bytes(path, bytes.data, bytes.size);
}

static char *line_with(const char *text, const char *words)
{
    const char *line = strstr(text, words);
    return test_printf("%.*s", line ? (int)strcspn(line, "\n") : 0, line ? line : "");
}

/* The run made PNG files from the folder "apart", and reported on stdout. */
static void assert_verdict(const Row *row, int number, const Result *run)
{
    const char *record = line_with(run->out, test_printf("\"input\":\"apart/%d/", number));
    if (strcmp(row->verdict, "ok") != 0) {
        const bool skipped = !strcmp(row->verdict, "skip");
        ASSERT_CONTAINS(record, skipped ? "\"status\":\"skipped\"" : "\"failed\",\"error\":\"");
        ck_assert_msg(!exists(test_printf("out/%d", number)), "%s has an output", row->file);
        return;
    }
    ASSERT_CONTAINS(record, "\"status\":\"ok\"");
    const char *output = expect_exit(0, test_printf("printf '%%s\\n' out/%d/*", number)).out;
    assert_true_pixels(row, line_with(output, "out/"));
}

TEST(each_file_gets_its_verdict, .count = 2)
{
    const Row *rows = unpack_set(_i ? "reported" : "ordinary");
    bool has_error = false;
    for (int i = 0; rows[i].file; i++) {
        set_apart(&rows[i], i);
        has_error |= !strcmp(rows[i].verdict, "error");
    }
    const Result run = expect_exit(has_error, "imgpipe apart out --format png --report -");
    for (int i = 0; rows[i].file; i++)
        assert_verdict(&rows[i], i, &run);
}

/* What OpenCV 4.6 misreads or can't read. Other versions may do better. */
static const char BEYOND_OPENCV[] = "other/animated.gif other/maxval_100.pgm other/still.gif "
                                    "png/gray_trns.png tiff/float32.tif tiff/gray_alpha.tif "
                                    "tiff/gray16_min_is_white.tif tiff/rgba_straight.tif "
                                    "webp/animated.webp";

TEST(opencv_gives_the_same_verdicts_or_says_why_not)
{
    const Row *rows = unpack();
    for (int i = 0; rows[i].file; i++)
        set_apart(&rows[i], i);
    expect_exit(1, "imgpipe apart direct --format png");
    const Result run = expect_exit(1, "imgpipe apart out --format png --report - --codec opencv");
    for (int i = 0; rows[i].file; i++) {
        const char *message = line_with(run.err, test_printf("apart/%d/", i));
        if (strstr(BEYOND_OPENCV, rows[i].file) &&
            (strstr(message, "pixels differ") || strstr(message, "can't read")))
            continue;
        assert_verdict(&rows[i], i, &run);
        if (strcmp(rows[i].verdict, "ok") != 0)
            continue;
        ASSERT_CONTAINS(line_with(run.out, test_printf("apart/%d/", i)),
                        "\"decoder\":\"opencv\",\"encoder\":\"opencv\"");
        const char *name = expect_exit(0, test_printf("ls direct/%d | head -1", i)).out;
        name = test_printf("%d/%s", i, line_with(name, ""));
        const imgpipe_view *direct = test_read(scratch_path(test_printf("direct/%s", name)));
        if (format_channels(direct->shape.format) != 2) /* OpenCV writes those as RGBA */
            assert_same_pixels(direct, test_read(scratch_path(test_printf("out/%s", name))), name);
    }
}

/* ---- What its notes ask for ---- */

static const imgpipe_image *image_at(const char *name, int page)
{
    const Reading *read = coding_read("auto", get_bytes(name), page);
    ASSERT_OK(read->status);
    return &read->image;
}

TEST(the_whole_tree_is_mirrored)
{
    unpack();
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --ops gray,thresh").err,
                    "122 written, 9 failed, 4 skipped");
    assert_files("out/names",
                 "-dash.png 50%d off.png UPPER.png café 写真.png it's, \"quoted\".png long.png "
                 "no_extension.png really_jpeg.png really_png.jpg same.jpg.png same.png "
                 "two.dots.v2.png with space.png");
    ck_assert(!exists("out/broken") && !exists("out/junk"));
}

static const char *const keepers[] = {"png", "jpg", "tif"};

TEST(resolution_is_kept, .count = COUNT_OF(keepers))
{
    static const struct {
        const char *file;
        double x, y;
    } cases[] = {{"jpeg/dpi300.jpg", 300, 300},          {"png/dpi300.png", 300, 300},
                 {"tiff/lzw_dpi300.tif", 300, 300},      {"tiff/g4_min_is_white.tif", 300, 300},
                 {"tiff/g4_min_is_black.tif", 300, 300}, {"tiff/g4_fax_204x98.tif", 204, 98}};
    unpack();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *out = test_printf("out.%s", keepers[_i]);
        expect_exit(0, test_printf("imgpipe in/%s %s --ops gray,otsu", cases[i].file, out));
        const Metadata *metadata = &image_at(out, 0)->metadata;
        ck_assert_double_eq_tol(metadata->x_dpi, cases[i].x, 0.02);
        ck_assert_double_eq_tol(metadata->y_dpi, cases[i].y, 0.02);
    }
}

TEST(resolution_turns_with_the_image_and_is_not_scaled)
{
    static const struct {
        const char *chain;
        double x, y;
    } cases[] = {{"resize:50%", 204, 98},
                 {"rotate:90", 98, 204},
                 {"rotate:180", 204, 98},
                 {"rotate:-90,flip:h", 98, 204},
                 {"rotate:90,rotate:270", 204, 98}};
    unpack();
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect_exit(
            0, test_printf("imgpipe in/tiff/g4_fax_204x98.tif out.tif --ops %s", cases[i].chain));
        const Metadata *metadata = &image_at("out.tif", 0)->metadata;
        ck_assert_msg(metadata->x_dpi == cases[i].x && metadata->y_dpi == cases[i].y, "%s",
                      cases[i].chain);
    }
}

TEST(a_profile_is_kept_while_it_fits, .count = COUNT_OF(keepers))
{
    unpack();
    const char *out = test_printf("out.%s", keepers[_i]);
    for (int i = 0; i < 2; i++) {
        const char *in = i ? "in/jpeg/icc_wide.jpg" : "in/png/icc_wide.png";
        expect_exit(0, test_printf("imgpipe %s %s --ops bc:1.1,fit:20x20,rgb", in, out));
        const Buffer had = image_at(in, 0)->metadata.profile;
        const Buffer has = image_at(out, 0)->metadata.profile;
        ck_assert(had.size && has.size == had.size && !memcmp(had.data, has.data, had.size));
        expect_exit(0, test_printf("imgpipe %s %s --ops %s", in, out, i ? "gray" : "channel:g"));
        ck_assert_uint_eq(image_at(out, 0)->metadata.profile.size, 0);
    }
}

TEST(every_page_is_processed, .count = 2)
{
    unpack();
    const char *run =
        test_printf("imgpipe in/tiff/three_pages.tif out/ --codec %s", _i ? "opencv" : "auto");
    expect_exit(0, test_printf("%s && %s --format png", run, run));
    assert_files("out",
                 "three_pages-001.png three_pages-002.png three_pages-003.png three_pages.tif");
    for (int page = 0; page < 3; page++) {
        const imgpipe_view *stored = &image_at("in/tiff/three_pages.tif", page)->view;
        ASSERT_OK(compare_views(stored, &image_at("out/three_pages.tif", page)->view));
        const char *numbered = test_printf("out/three_pages-%03d.png", page + 1);
        ASSERT_OK(compare_views(stored, &image_at(numbered, 0)->view));
    }
}

TEST(damage_beside_the_pixels_gets_a_warning)
{
    static const char *const cases[][2] = {{"jpeg/panorama_no_eoi_trailer.jpg", "last block"},
                                           {"jpeg/bytes_before_eoi.jpg", "last block"},
                                           {"png/bad_text_crc.png", "wrong CRC"}};
    unpack_set("reported");
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        ASSERT_CONTAINS(expect_exit(0, test_printf("imgpipe in/%s out.png", cases[i][0])).err,
                        cases[i][1]);
}

TEST(a_linear_gamma_is_kept)
{
    unpack_set("reported");
    expect_exit(0, "imgpipe in/jobs/linear_gamma.png out.png --ops resize:50%");
    ck_assert_mem_eq(image_at("out.png", 0)->metadata.colour.data[COLOUR_GAMA], "\0\1\x86\xa0", 4);
}

TEST(an_animation_gets_a_warning)
{
    static const char *const files[] = {"png/animated.png", "webp/animated.webp",
                                        "other/animated.gif"};
    unpack();
    for (size_t i = 0; i < COUNT_OF(files); i++)
        ASSERT_CONTAINS(expect_exit(0, test_printf("imgpipe in/%s out.png", files[i])).err,
                        "only the first frame");
}

static const struct {
    const char *file, *chain, *twin;
} twins[] = {
    {"jpeg/restart.jpg", "invert", "jpeg/sub_420_odd.jpg"},
    {"png/gamma.png", "gray", "png/rgb.png"},
    {"png/ink_on_transparent.png", "gray,thresh", "png/bilevel.png"},
};

TEST(files_of_one_picture_give_one_result, .count = COUNT_OF(twins))
{
    unpack();
    expect_exit(0, test_printf("imgpipe in/%s out.png --ops %s", twins[_i].file, twins[_i].chain));
    assert_result(test_printf("in/%s", twins[_i].twin), twins[_i].chain, "out.png");
}

TEST(a_blank_page_becomes_white)
{
    unpack();
    expect_exit(0, "imgpipe in/content/blank_page.png out.png --ops gray,thresh");
    const imgpipe_image *page = image_at("out.png", 0);
    ck_assert(page->is_mask && !memchr(page->pixels.data, 0, page->pixels.size));
}

TEST(a_format_that_is_too_small_says_so)
{
    unpack();
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/size/70000x1.png out.jpg").err, "65500 pixels");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in/size/1x70000.png out.webp").err, "16383 pixels");
    ck_assert(!exists("out.jpg") && !exists("out.webp"));
}
