/* imgpipe hist. */
#include <stdlib.h>
#include <string.h>

#include "tests/harness/files.h"

static void put_samples(const char *name, imgpipe_format format, int width, const void *samples)
{
    const imgpipe_view view =
        view_packed((void *)samples, (imgpipe_shape){width, 1, format}, IMGPIPE_HOST);
    put_view(name, &view, filetype_of_path(name));
}

static void put_gray(const char *name)
{
    put_samples(name, IMGPIPE_GRAY8, 4, (uint8_t[]){0, 0, 128, 255});
}

/* A channel's entry in the JSON, counted the plain way. */
static const char *entry(const char *name, const imgpipe_view *view, int channel, int bins)
{
    int *counts = test_alloc(bins * sizeof(*counts));
    const double scale = bins / (format_max(view->shape.format) + 1.0);
    for (int y = 0; y < view->shape.height; y++)
        for (int x = 0; x < view->shape.width; x++)
            counts[(int)(view_get(view, x, y, channel) * scale)]++;
    Buffer text = {0};
    imgpipe_status status = buffer_printf(&text, "\"%s\":", name);
    for (int bin = 0; bin < bins && !status; bin++)
        status = buffer_printf(&text, "%c%d", bin ? ',' : '[', counts[bin]);
    test_defer(free, text.data);
    ASSERT_OK(status);
    return test_printf("%s]", buffer_text(&text));
}

TEST(counts_each_channel_of_every_layout, .count = 8)
{
    static const int bins[8] = {256, 1, 10, 1000, 65536, 256, 7, 300};
    Rng rng = {_i};
    const imgpipe_format format = format_make(_i % 4 + 1, _i >= 4);
    const imgpipe_view view = view_dull((imgpipe_shape){61, 43, format}, &rng);
    put_view("a.png", &view, FILE_PNG);
    const char *json =
        expect_exit(0, test_printf("imgpipe hist a.png --json --bins %d", bins[_i])).out;
    ASSERT_CONTAINS(json, test_printf("\"range\":[0,%d]", format_max(format) + 1));
    for (int c = 0; c < format_channels(format); c++) {
        const char *name = c == format_colours(format)   ? "alpha"
                           : format_colours(format) == 1 ? "gray"
                                                         : (char *[]){"red", "green", "blue"}[c];
        ck_assert_msg(strstr(json, entry(name, &view, c, bins[_i])), "%s is wrong", name);
    }
}

TEST(tells_red_from_blue_whatever_decodes_them)
{
    put_samples("a.bmp", IMGPIPE_RGB8, 1, (uint8_t[]){255, 0, 0});
    const char *red = "{\"red\":[0,1],\"green\":[1,0],\"blue\":[1,0]}";
    ASSERT_CONTAINS(expect_exit(0, "imgpipe hist - --json --bins 2 <a.bmp").out, red);
    ASSERT_CONTAINS(expect_exit(0, "imgpipe hist a.bmp --json --bins 2 --codec opencv").out, red);
}

/* This is version 1 of the format, to the byte. */
TEST(adds_up_a_mixed_folder_with_a_bad_file)
{
    put_gray("in/gray.png");
    put_samples("in/sub/wide.png", IMGPIPE_GRAYA16, 2, (uint16_t[]){16383, 0, 16384, 65535});
    put_samples("in/colour.tif", IMGPIPE_RGB8, 1, (uint8_t[]){63, 64, 192});
    put_text("in/bad.jpg", "not a picture");
    put_text("in/notes.txt", "no picture");
    const Result result = expect_exit(1, "imgpipe hist in --json --bins 4 --jobs 3 --quiet");
    ck_assert_str_eq(result.out,
                     "{\"version\":1,\"files\":3,\"failed\":1,\"skipped\":1,\"bins\":4,"
                     "\"range\":[0,65536],\"channels\":{\"gray\":[3,1,1,1],\"red\":[1,0,0,0],"
                     "\"green\":[0,1,0,0],\"blue\":[0,0,0,1],\"alpha\":[1,0,0,1]}}\n");
    ASSERT_CONTAINS(result.err, "imgpipe: in/bad.jpg: ");
    ck_assert_str_eq(strchr(result.err, '\n'), "\n");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe hist in").err, "3 counted, 1 failed, 1 skipped");
}

TEST(loses_no_count_among_threads)
{
    for (int i = 0; i < 50; i++)
        put_gray(test_printf("in/%d.png", i));
    ASSERT_CONTAINS(expect_exit(0, "imgpipe hist in --json --bins 2 --jobs 8").out,
                    "{\"gray\":[100,100]}");
}

TEST(draws_bars_in_text)
{
    put_gray("a.png");
    const char *half = test_printf("  │█%31s█%30s█\n", "", ""), *top = test_printf("█%63s\n", "");
    const char *axis = "┬───────────────";
    ck_assert_str_eq(
        expect_exit(0, "imgpipe hist a.png").out,
        test_printf("gray: 4 pixels, 50.0%% at 0\n2 ┤%s  │%s  │%s  │%s%s%s%s%s"
                    "0 └%s%s%s┬──────────────┬\n"
                    "   0               64              128             192          255\n",
                    top, top, top, top, half, half, half, half, axis, axis, axis));
    ASSERT_CONTAINS(expect_exit(0, "imgpipe hist a.png --bins 10").out, "50.0% at 0 to 25\n");
    ck_assert_str_eq(expect_exit(0, "imgpipe hist a.png --quiet").out, "");
}

TEST(shows_one_pixel_beside_many)
{
    const imgpipe_view view = view_blank((imgpipe_shape){100, 100, IMGPIPE_GRAY8});
    memset(view.data, 0, shape_size(view.shape));
    view_set(&view, 0, 0, 0, 255);
    put_view("a.png", &view, FILE_PNG);
    ASSERT_CONTAINS(expect_exit(0, "imgpipe hist a.png").out, " ▁\n   0 └");
}

/* The area in the colour of the red channel, between two columns. */
static int red_area(const imgpipe_view *plot, int left, int right)
{
    int area = 0;
    for (int y = 0; y < plot->shape.height; y++)
        for (int x = left; x < right; x++)
            area += view_get(plot, x, y, 0) > view_get(plot, x, y, 1) + 100;
    return area;
}

TEST(plots_bars_in_proportion)
{
    put_samples("a.png", IMGPIPE_RGB8, 4, (uint8_t[]){0, 0, 0, 0, 0, 0, 0, 0, 0, 255, 0, 0});
    put_text("plot.png", "an older plot");
    expect_exit(0, "imgpipe hist a.png --bins 4 --plot plot.png");
    const imgpipe_view *plot = test_read(scratch_path("plot.png"));
    const int width = plot->shape.width;
    const double low = red_area(plot, 0, width / 3), high = red_area(plot, width * 2 / 3, width);
    ck_assert_double_eq_tol(low / high, 3, 0.05);
}

TEST(never_plots_over_an_input)
{
    static const char *const commands[] = {"in/a.png --plot in/a.png", "in --plot ./in/../in/a.png",
                                           "link.png --plot in/a.png", "in --plot link.png",
                                           "- --plot in/a.png <in/a.png"};
    put_gray("in/a.png");
    expect_exit(0, "ln -s in/a.png link.png && cp in/a.png before");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        ASSERT_CONTAINS(expect_exit(2, test_printf("imgpipe hist %s", commands[i])).err,
                        "is one of the inputs");
    expect_exit(0, "cmp before in/a.png");
}

TEST(keeps_the_counts_if_the_plot_fails)
{
    put_gray("a.png");
    const Result result = expect_exit(1, "imgpipe hist a.png --json --plot absent/plot.png");
    ASSERT_CONTAINS(result.out, "\"gray\":[2,0,");
    ASSERT_CONTAINS(result.err, "absent/plot.png");
}

TEST(plots_nothing_if_every_file_failed)
{
    put_text("bad.png", "no");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe hist bad.png --json --plot plot.png").out,
                    "\"channels\":{}}\n");
    ck_assert(!exists("plot.png"));
}

TEST(refuses_wrong_usage)
{
    static const char *const cases[][2] = {{"", "give one file"},
                                           {"a.png a.png", "give one file"},
                                           {"absent", "absent"},
                                           {"empty", "has no images"},
                                           {"a.png --bins 0", "--bins must"},
                                           {"a.png --bins=-1", "--bins must"},
                                           {"a.png --bins 2.5", "--bins must"},
                                           {"a.png --bins 99999999999999999999", "--bins must"},
                                           {"a.png --plot plot.svg", "--plot needs"},
                                           {"a.png --plot -", "--plot needs"}};
    put_gray("a.png");
    put_text("empty/notes.txt", "no picture");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const Result result = expect_exit(2, test_printf("imgpipe hist %s", cases[i][0]));
        ASSERT_CONTAINS(result.err, cases[i][1]);
        ck_assert_str_eq(result.out, "");
    }
}
