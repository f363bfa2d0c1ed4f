/* The comparison and its picture, on views. tests/python has the command. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/isa.h"
#include "src/compare/likeness.h"
#include "tests/harness/harness.h"

/* In 16 bits, whatever the format. */
static int plane_at(const imgpipe_view *view, int x, int y, int plane)
{
    const imgpipe_format format = view->shape.format;
    if (plane == PLANE_ALPHA && !format_has_alpha(format))
        return UINT16_MAX;
    const int channel = plane == PLANE_ALPHA          ? format_colours(format)
                        : format_colours(format) == 1 ? 0
                        : format_is_bgr(format)       ? 2 - plane
                                                      : plane;
    return view_get(view, x, y, channel) * (UINT16_MAX / format_max(format));
}

/* An opaque picture in any format. */
static imgpipe_view stored_as(const imgpipe_view *gray, imgpipe_format format)
{
    const imgpipe_view view = view_blank(shape_as(gray->shape, format));
    for (int y = 0; y < view.shape.height; y++)
        for (int x = 0; x < view.shape.width; x++)
            for (int c = 0; c < format_channels(format); c++)
                view_set(&view, x, y, c,
                         (c == format_colours(format) ? 255 : view_get(gray, x, y, 0)) *
                             (format_max(format) / 255));
    return view;
}

TEST(sees_through_formats_but_misses_no_sample, .count = FORMAT_COUNT)
{
    const imgpipe_view gray = view_noise((imgpipe_shape){259, 3, IMGPIPE_GRAY8}, &(Rng){1});
    const imgpipe_view expected = stored_as(&gray, ALL_FORMATS[_i]);
    for (int f = 0; f < FORMAT_COUNT; f++) {
        const imgpipe_view actual = stored_as(&gray, ALL_FORMATS[f]);
        ASSERT_OK(imgpipe_compare(NULL, &expected, &actual, NULL));
        for (int c = 0; c < format_channels(ALL_FORMATS[f]); c++) {
            view_set(&actual, 258, 2, c, view_get(&actual, 258, 2, c) ^ 1);
            ASSERT_FAILS(imgpipe_compare(NULL, &expected, &actual, NULL), IMGPIPE_ERROR_MISMATCH,
                         "first at x=258 y=2");
            view_set(&actual, 258, 2, c, view_get(&actual, 258, 2, c) ^ 1);
        }
    }
}

static Difference plain_difference(const imgpipe_view *a, const imgpipe_view *b, int tolerance,
                                   Box ignored)
{
    Difference found = {0};
    for (int y = 0; y < a->shape.height; y++)
        for (int x = 0; x < a->shape.width; x++) {
            if (box_within(ignored, (Box){x, y, 1, 1}).width ||
                (!plane_at(a, x, y, PLANE_ALPHA) && !plane_at(b, x, y, PLANE_ALPHA)))
                continue;
            int largest = 0;
            for (int plane = 0; plane < PLANE_COUNT; plane++) {
                const int error = abs(plane_at(a, x, y, plane) - plane_at(b, x, y, plane));
                largest = imax(largest, error);
                found.squares[plane] += (double)error * error;
            }
            found.largest = imax(found.largest, largest);
            found.pixels += largest > tolerance;
        }
    return found;
}

TEST(every_instruction_set_agrees_with_plain_loops)
{
    static const CompareKernels *const kernels[ISA_COUNT] = EACH_ISA(&compare_kernels);
    Rng rng = {3};
    for (int round = 0; round < 48; round++) {
        const imgpipe_shape shape = {rng_int(&rng, 7, 530), rng_int(&rng, 7, 10),
                                     ALL_FORMATS[round % FORMAT_COUNT]};
        const imgpipe_view a = view_noise(shape, &rng);
        const imgpipe_view b =
            view_noise(shape_as(shape, ALL_FORMATS[rng_int(&rng, 0, FORMAT_COUNT - 1)]), &rng);
        const size_t cleared = (size_t)rng_int(&rng, 0, shape.width);
        memset(a.data, 0, cleared * imgpipe_pixel_size(a.shape.format));
        const Box box = {rng_int(&rng, 0, 300), rng_int(&rng, 0, 5), rng_int(&rng, 1, 300), 3};
        const Leniency leniency = {rng_int(&rng, 0, 40000), .ignored = {1, {box}}};
        const Difference plain = plain_difference(&a, &b, leniency.tolerance, box);

        double first_ssim = NAN;
        for (Isa isa = ISA_PORTABLE; isa <= isa_best(); isa++) {
            const Comparison comparison = {&a, &b, &leniency, kernels[isa]};
            Difference found;
            ck_assert_int_eq(compare(&comparison, &found) != IMGPIPE_OK, plain.pixels > 0);
            ck_assert(found.pixels == plain.pixels && found.largest == plain.largest);
            for (int plane = 0; plane < PLANE_COUNT; plane++)
                ck_assert_double_eq(found.squares[plane], plain.squares[plane]);
            const double ssim = likeness_of(&comparison, &found).ssim;
            first_ssim = isa ? first_ssim : ssim;
            ck_assert_double_eq(ssim, first_ssim);
        }
    }
}

TEST(only_the_strictest_rules_look_under_alpha_0)
{
    uint8_t one[] = {1, 2, 3, 0}, other[] = {9, 9, 9, 0};
    const imgpipe_shape shape = {1, 1, IMGPIPE_RGBA8};
    const imgpipe_view a = view_packed(one, shape, IMGPIPE_HOST);
    const imgpipe_view b = view_packed(other, shape, IMGPIPE_HOST);
    ASSERT_OK(imgpipe_compare(NULL, &a, &b, NULL));
    ASSERT_FAILS(compare_views(&a, &b), IMGPIPE_ERROR_MISMATCH, "red is 9, not 1");
    other[3] = 1;
    ASSERT_FAILS(imgpipe_compare(NULL, &a, &b, NULL), IMGPIPE_ERROR_MISMATCH, "by up to 8");
}

TEST(leniency_ends_exactly_where_it_says)
{
    static const struct {
        const char *name, *enough, *too_little;
    } limits[] = {{"tolerance", "3", "2.99"},
                  {"allow", "2", "1"},
                  {"allow", "1%", "0.999999%"},
                  {"ignore", "15x6:5:4", "14x6:5:4"},
                  {"ignore", "999x999:5:4", "99x9:6:4"},
                  {"ignore", "15x6:5:4", "15x6:5:5"}};
    const imgpipe_shape shape = {20, 10, IMGPIPE_GRAY8};
    const imgpipe_view a = view_blank(shape), b = view_blank(shape);
    view_set(&b, 5, 4, 0, 3);
    view_set(&b, 19, 9, 0, 1);
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        ASSERT_OK(imgpipe_compare(context_with(limits[i].name, limits[i].enough), &a, &b, NULL));
        ASSERT_FAILS(
            imgpipe_compare(context_with(limits[i].name, limits[i].too_little), &a, &b, NULL),
            IMGPIPE_ERROR_MISMATCH, "differ");
    }

    imgpipe_context *context = context_with("ignore", "1x1:5:4");
    ASSERT_OK(imgpipe_set(context, "ignore", "1x1:19:9"));
    ASSERT_OK(imgpipe_compare(context, &a, &b, NULL));
    ASSERT_OK(imgpipe_set(context, "ignore", ""));
    ASSERT_FAILS(imgpipe_compare(context, &a, &b, NULL), IMGPIPE_ERROR_MISMATCH, "2 pixels");
}

TEST(refuses_wrong_options_and_views)
{
    static const char *const wrong[][2] = {
        {"tolerance", "-1"},     {"tolerance", "255.1"}, {"tolerance", "."},
        {"tolerance", "1,5"},    {"allow", "1.5"},       {"allow", "101%"},
        {"allow", "%"},          {"allow", "5%%"},       {"ignore", "5x5"},
        {"ignore", "5x5:1:2:3"}, {"ignore", "0x5:0:0"},  {"ignore", "5x5:-1:0"}};
    imgpipe_context *context = context_with("ignore", "");
    for (size_t i = 0; i < COUNT_OF(wrong); i++)
        ASSERT_FAILS(imgpipe_set(context, wrong[i][0], wrong[i][1]), IMGPIPE_ERROR_ARGUMENT,
                     wrong[i][1]);
    for (int i = 0; i < MAX_IGNORED; i++)
        ASSERT_OK(imgpipe_set(context, "ignore", "1x1:0:0"));
    ASSERT_FAILS(imgpipe_set(context, "ignore", "1x1:0:0"), IMGPIPE_ERROR_ARGUMENT, "256 times");

    const imgpipe_view good = view_blank((imgpipe_shape){4, 1, IMGPIPE_RGBA8});
    imgpipe_view bad = good;
    bad.memory = IMGPIPE_CUDA;
    ASSERT_FAILS(imgpipe_compare(NULL, &good, &bad, NULL), IMGPIPE_ERROR_ARGUMENT, "host memory");
    bad = good;
    bad.shape.format = IMGPIPE_FLOAT;
    ASSERT_FAILS(imgpipe_compare(NULL, &bad, &good, NULL), IMGPIPE_ERROR_ARGUMENT, "view 0");
    ASSERT_FAILS(imgpipe_compare(NULL, &good, NULL, NULL), IMGPIPE_ERROR_ARGUMENT, "NULL");
}

static const imgpipe_view *draw(const imgpipe_view *expected, const imgpipe_view *actual)
{
    imgpipe_image *picture;
    ASSERT_FAILS(imgpipe_compare(NULL, expected, actual, &picture), IMGPIPE_ERROR_MISMATCH, "");
    test_defer(free_image, picture);
    return imgpipe_image_view(picture);
}

static int count_colour(const imgpipe_view *picture, Box box, const char *rgb)
{
    int count = 0;
    box = box_within(box, (Box){0, 0, picture->shape.width, picture->shape.height});
    for (int y = box.y; y < box.y + box.height; y++)
        for (int x = box.x; x < box.x + box.width; x++)
            count += !memcmp(view_pixel(picture, x, y), rgb, 3);
    return count;
}

TEST(the_picture_draws_a_line_around_one_pixel)
{
    static const int places[][2] = {{0, 0}, {639, 99}, {256, 50}, {319, 40}};
    const imgpipe_shape shape = {640, 100, IMGPIPE_RGB8};
    const Box all = {0, 0, shape.width, shape.height};
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const int x = places[i][0], y = places[i][1];
        const imgpipe_view a = view_noise(shape, &(Rng){4}), b = view_noise(shape, &(Rng){4});
        *view_pixel(&b, x, y) ^= 1;
        const imgpipe_view *picture = draw(&a, &b);
        ck_assert_mem_eq(view_pixel(picture, x, y), "\xff\0\0", 3);
        ck_assert_int_eq(count_colour(picture, all, "\xff\0\0"), 1);
        const int line = count_colour(picture, (Box){x - 20, y - 20, 41, 41}, "\0\x46\xff");
        ck_assert(line >= 39 && line == count_colour(picture, all, "\0\x46\xff"));
    }
}

TEST(the_picture_holds_both_sizes)
{
    const imgpipe_view wide = view_blank((imgpipe_shape){30, 10, IMGPIPE_GRAY8});
    const imgpipe_view tall = view_blank((imgpipe_shape){20, 15, IMGPIPE_RGB16});
    const imgpipe_view *picture = draw(&wide, &tall);
    ASSERT_CONTAINS(imgpipe_error(), "is 20x15, not 30x10");
    ck_assert(shape_equal(picture->shape, (imgpipe_shape){30, 15, IMGPIPE_RGB8}));
    ck_assert_int_eq(count_colour(picture, (Box){0, 0, 30, 15}, "\xff\0\xff"), 30 * 15 - 20 * 10);
}
