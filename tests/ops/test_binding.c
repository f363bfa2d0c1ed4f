/* Ops that take a second image, measure or draw, and what a run tells of them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/harness/files.h"

static imgpipe_view filled(imgpipe_shape shape, const int samples[4])
{
    const imgpipe_view view = view_blank(shape);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            for (int c = 0; c < format_channels(shape.format); c++)
                view_set(&view, x, y, c, samples[c]);
    return view;
}

typedef struct Traced {
    imgpipe_view pixels;
    Trace trace;
} Traced;

static const Traced *result_of(Executor *executor, const char *chain, const imgpipe_view *input,
                               uint64_t seed)
{
    Traced *result = test_alloc(sizeof(*result));
    test_defer(free_buffer, &result->trace.resolved);
    ASSERT_OK(pipeline_run(executor, &(Run){test_parse(chain), input, .count = 1, .fuse = true,
                                            .seeds = &seed, .traces = &result->trace,
                                            .place = place_blank, .user = &result->pixels}));
    return result;
}

static const struct {
    imgpipe_format image, operand, result;
    int levels[4]; /* of an image of 10, 20, 30, 40 and an operand of 200, 100, 0, 7, all times 257
                      at 16 bits */
} pairs[] = {
    {IMGPIPE_RGB8, IMGPIPE_RGB8, IMGPIPE_RGB8, {190, 80, 30}},
    {IMGPIPE_BGR8, IMGPIPE_RGB8, IMGPIPE_BGR8, {10, 80, 170}},
    {IMGPIPE_RGBA8, IMGPIPE_GRAY8, IMGPIPE_RGBA8, {190, 180, 170, 40}},
    {IMGPIPE_GRAY8, IMGPIPE_RGBA8, IMGPIPE_RGB8, {190, 90, 10}},
    {IMGPIPE_GRAYA8, IMGPIPE_GRAY16, IMGPIPE_GRAYA16, {190 * 257, 20 * 257}},
    {IMGPIPE_BGRA16, IMGPIPE_RGBA8, IMGPIPE_BGRA16, {10 * 257, 80 * 257, 170 * 257, 40 * 257}},
};

TEST(an_operand_may_have_any_format, .count = COUNT_OF(pairs), .backends = ALL_BACKENDS)
{
    const imgpipe_shape shape = {70, 3, pairs[_i].image};
    const int a = format_max(shape.format) / 255, b = format_max(pairs[_i].operand) / 255;
    const imgpipe_view image = filled(shape, (int[]){10 * a, 20 * a, 30 * a, 40 * a});
    const imgpipe_view operand =
        filled(shape_as(shape, pairs[_i].operand), (int[]){200 * b, 100 * b, 0, 7 * b});
    put_view("a,b:(c\"=.png", &operand, FILE_PNG);
    const char *chain = test_printf("absdiff:@\"%s\"", scratch_path("a,b:(c\"\"=.png"));
    const Traced *result = result_of(backend_open(backend, 1), chain, &image, 0);
    const imgpipe_view expected = filled(shape_as(shape, pairs[_i].result), pairs[_i].levels);
    assert_same_pixels(&expected, &result->pixels, chain);
    ck_assert_str_eq(buffer_text(&result->trace.resolved), chain);
}

TEST(an_operand_must_be_there_and_fit)
{
    imgpipe_pipeline *pipeline;
    imgpipe_shape shape = {9, 8, IMGPIPE_RGB8};
    ASSERT_FAILS(imgpipe_parse(NULL, "absdiff:@nowhere.png", &pipeline), IMGPIPE_ERROR_IO,
                 "nowhere.png");
    ASSERT_FAILS(imgpipe_output_shape(test_parse("absdiff:(rotate:90)"), shape, &shape),
                 IMGPIPE_ERROR_CHAIN, "the image is 9x8, but its operand is 8x9");
}

TEST(trim_finds_the_box, .count = FORMAT_COUNT, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 2);
    const imgpipe_shape shape = {300, 70, ALL_FORMATS[_i]};
    const int max = format_max(shape.format), unit = max / 255;
    const imgpipe_view page = filled(shape, (int[]){max, max, max, max});
    ck_assert_str_eq(buffer_text(&result_of(executor, "trim", &page, 0)->trace.resolved),
                     "crop:300x70:0:0");
    view_set(&page, 1, 1, 0, max - 10 * unit);
    view_set(&page, 270, 5, 0, max - 10 * unit - 1);
    view_set(&page, 40, 66, format_channels(shape.format) - 1, 0);
    ck_assert_str_eq(buffer_text(&result_of(executor, "trim", &page, 0)->trace.resolved),
                     "crop:231x62:40:5");
    ck_assert_str_eq(buffer_text(&result_of(executor, "trim:0", &page, 0)->trace.resolved),
                     "crop:270x66:1:1");
    view_set(&page, 0, 0, 0, 0); /* one odd corner is not the margin's colour */
    ck_assert_str_eq(buffer_text(&result_of(executor, "trim", &page, 0)->trace.resolved),
                     "crop:271x67:0:0");
}

TEST(trim_sees_no_colour_under_clear_pixels, .backends = ALL_BACKENDS)
{
    const imgpipe_view view = view_noise((imgpipe_shape){20, 10, IMGPIPE_RGBA8}, &(Rng){1});
    for (int i = 0; i < 200; i++)
        view_set(&view, i % 20, i / 20, 3, i == 43 ? 255 : 0);
    ck_assert_str_eq(
        buffer_text(&result_of(backend_open(backend, 1), "trim", &view, 0)->trace.resolved),
        "crop:1x1:3:2");
}

TEST(a_measured_size_is_not_foretold)
{
    imgpipe_shape shape = {90, 80, IMGPIPE_RGB8};
    ASSERT_FAILS(imgpipe_output_shape(test_parse("trim,fit:9x9"), shape, &shape),
                 IMGPIPE_ERROR_CHAIN, "depends on the pixels");
    ASSERT_OK(imgpipe_output_shape(test_parse("trim,pad:50x40"), shape, &shape));
    ck_assert(shape_equal(shape, (imgpipe_shape){50, 40, IMGPIPE_RGB8}));
}

TEST(draws_go_by_the_chance_and_the_op)
{
    Executor *executor = backend_open(BACKEND_REFERENCE, 1);
    const imgpipe_view view = view_blank((imgpipe_shape){2, 1, IMGPIPE_GRAY8});
    int first = 0, both = 0;
    for (uint64_t i = 0; i < 1000; i++) {
        const uint64_t seed = draw_seed(i, 0, "a", 1);
        const char *one =
            buffer_text(&result_of(executor, "flip:h:p=0.3", &view, seed)->trace.resolved);
        const char *two = buffer_text(
            &result_of(executor, "invert,flip:h:0.3,flip:v:0.3", &view, seed)->trace.resolved);
        if (!strcmp(one, "flip:h") != (strstr(two, "flip:h") != NULL))
            ck_abort_msg("%s, but %s", one, two);
        first += *one != '\0';
        both += !strcmp(two, "invert,flip:h,flip:v");
    }
    ck_assert_msg(abs(first - 300) < 45 && abs(both - 90) < 30, "%d and %d of 1000", first, both);
}

static const char *const moves[] = {"flip:h",
                                    "flip:v,rotate:90",
                                    "rotate:-90,crop:30x50:2:3",
                                    "rotate:180,pad:99x77",
                                    "resize:200x50,crop:190x45",
                                    "rotate:25",
                                    "flip:v,perspective:2/0/3/0.1/1.4/0/0.002/0.003/1",
                                    "affine:2/0.3/4/-0.2/1.5/7:90x60",
                                    "absdiff:(flip:h,bc:0),rotate:-100,resize:70%"};

TEST(the_transform_follows_a_spot, .count = COUNT_OF(moves))
{
    const imgpipe_view view = view_blank((imgpipe_shape){60, 40, IMGPIPE_GRAY8});
    for (int i = 0; i < 16; i++)
        view_set(&view, 14 + i % 4, 9 + i / 4, 0, 255);
    const Traced *result = result_of(backend_open(BACKEND_REFERENCE, 1), moves[_i], &view, 0);
    double mass = 0, centre[2] = {0};
    for (int y = 0; y < result->pixels.shape.height; y++)
        for (int x = 0; x < result->pixels.shape.width; x++) {
            const int level = view_get(&result->pixels, x, y, 0);
            mass += level;
            centre[0] += level * (x + 0.5);
            centre[1] += level * (y + 0.5);
        }
    const double *last = result->trace.transform + 6, w = last[0] * 16 + last[1] * 11 + last[2];
    for (size_t i = 0; i < 2; i++) {
        const double *row = result->trace.transform + 3 * i;
        ck_assert_double_eq_tol((row[0] * 16 + row[1] * 11 + row[2]) / w, centre[i] / mass, 0.1);
    }
}

static const char *const weighings[] = {"fit:16x16", "resize:170%:alpha=weighted", "rotate:10"};

TEST(a_cut_out_gets_no_fringe, .count = COUNT_OF(weighings), .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 1);
    const imgpipe_view disc = view_blank((imgpipe_shape){50, 50, IMGPIPE_RGBA8});
    for (int i = 0; i < 4 * 50 * 50; i++)
        view_set(&disc, i / 4 % 50, i / 200, i % 4,
                 hypot(i / 4 % 50 - 25, (int)(i / 200) - 25) < 19 ? 255 : 0);
    const imgpipe_view flat = view_after(executor, test_printf("%s,flatten", weighings[_i]), &disc);
    const imgpipe_view white = filled(flat.shape, (int[]){255, 255, 255, 255});
    assert_same_pixels(&white, &flat, weighings[_i]);
}
