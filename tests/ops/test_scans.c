/* deskew, binarize, unborder and despeckle do their jobs, on drawn pages and on real ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "tests/harness/harness.h"

enum { WIDTH = 620, HEIGHT = 420 };

typedef struct Rectangle {
    int left, top, width, height;
} Rectangle;

static void paint(const imgpipe_view *page, Rectangle box, int level)
{
    for (int y = box.top; y < box.top + box.height; y++)
        memset(view_pixel(page, box.left, y), level, (size_t)box.width);
}

static imgpipe_view blank_page(int level)
{
    const imgpipe_view page = view_blank((imgpipe_shape){WIDTH, HEIGHT, IMGPIPE_GRAY8});
    paint(&page, (Rectangle){0, 0, WIDTH, HEIGHT}, level);
    return page;
}

/* Two columns of strokes, whose lines don't align. */
static imgpipe_view text_page(int paper, int ink)
{
    const imgpipe_view page = blank_page(paper);
    Rng rng = {1};
    for (int column = 0; column < 2; column++)
        for (int y = 70 + 9 * column; y < HEIGHT - 80; y += 22)
            for (int x = 0; x < 220; x += rng_int(&rng, 6, 10)) {
                const int ascent = rng_int(&rng, 0, 4) ? 0 : 4;
                paint(&page, (Rectangle){70 + 255 * column + x, y - ascent, 3, 9 + ascent}, ink);
            }
    return page;
}

static void add_frame(const imgpipe_view *page, int level)
{
    const Rectangle sides[] = {{0, 0, WIDTH, 6},
                               {0, 0, 34, HEIGHT},
                               {WIDTH - 12, 0, 12, HEIGHT},
                               {0, HEIGHT - 30, WIDTH, 30}};
    for (size_t i = 0; i < COUNT_OF(sides); i++)
        paint(page, sides[i], level);
}

static void add_grain(const imgpipe_view *page, int reach)
{
    Rng rng = {2};
    for (uint8_t *at = page->data; at < view_row(page, HEIGHT); at++)
        *at = (uint8_t)iclamp(*at + rng_int(&rng, -reach, reach) + rng_int(&rng, -reach, reach), 0,
                              255);
}

static int ink_in(const imgpipe_view *mask, Rectangle box)
{
    int count = 0;
    for (int y = box.top; y < box.top + box.height; y++)
        for (int x = box.left; x < box.left + box.width; x++)
            count += !view_get(mask, x, y, 0);
    return count;
}

static const Rectangle WHOLE = {0, 0, WIDTH, HEIGHT};

static double turn_of(Executor *executor, const char *op, const imgpipe_view *page)
{
    imgpipe_view result;
    Trace trace = {0};
    ASSERT_OK(
        pipeline_run(executor, &(Run){test_parse(op), .inputs = page, .count = 1,
                                      .place = place_blank, .user = &result, .traces = &trace}));
    const char *resolved = test_printf("%s", buffer_text(&trace.resolved));
    buffer_free(&trace.resolved);
    const imgpipe_view again = view_after(backend_open(BACKEND_PORTABLE, 1), resolved, page);
    assert_same_pixels(&again, &result, resolved);
    return strtod(strstr(resolved, "rotate:") + strlen("rotate:"), NULL);
}

static imgpipe_view scanned_page(double angle, int border)
{
    const imgpipe_view level = text_page(220, 40);
    const imgpipe_view page = view_after(backend_open(BACKEND_PORTABLE, 1),
                                         test_printf("rotate:%g:220:same", angle), &level);
    add_frame(&page, border);
    add_grain(&page, 6);
    return page;
}

static const double ANGLES[] = {-14.6, 0.7, 5.33};

/* Enlarged, its lines lie as far apart as those of print at 300 dpi. */
TEST(deskew_heeds_the_text_and_not_the_border, .count = COUNT_OF(ANGLES))
{
    Executor *executor = backend_open(BACKEND_PORTABLE, 1);
    const imgpipe_view small = scanned_page(ANGLES[_i], 20);
    const imgpipe_view page = view_after(executor, "resize:250%:cubic", &small);
    ck_assert_double_eq_tol(turn_of(executor, "deskew", &page), -ANGLES[_i], 0.3);
    ck_assert(fabs(turn_of(executor, "deskew:4", &small)) <= 4);
}

TEST(devices_find_the_same_skew, .count = COUNT_OF(ANGLES), .backends = FAST_BACKENDS)
{
    const imgpipe_view page = scanned_page(ANGLES[_i], 20);
    const char *const chains[] = {"deskew", "rgb,deskew", "depth:16,deskew:45"};
    const double turn = turn_of(backend_open(backend, 3), chains[_i], &page);
    ck_assert(turn != 0 && turn == turn_of(backend_open(BACKEND_REFERENCE, 1), chains[_i], &page));
}

TEST(deskew_leaves_level_and_blank_pages, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 1);
    const imgpipe_view text = text_page(255, 0), blank = blank_page(220);
    add_frame(&blank, 20);
    const imgpipe_view pages[] = {view_after(executor, "crop:310x420:0:0", &text),
                                  view_after(executor, "rotate:4:20:same", &blank)};
    add_grain(&pages[1], 12);
    for (size_t i = 0; i < COUNT_OF(pages); i++) {
        const imgpipe_view result = view_after(executor, "deskew", &pages[i]);
        assert_same_pixels(&pages[i], &result, "an unturned page");
    }
}

TEST(deskew_leaves_photographs, .count = 3, .needs = NEED_SHARED)
{
    const char *const names[] = {"high-trestle-trail", "singaporean-cityscape", "photo-by-spacex"};
    const imgpipe_view *photo =
        test_read(shared_path(test_printf("data/photos/%s.jpg", names[_i])));
    ck_assert(turn_of(backend_open(BACKEND_PORTABLE, 1), "deskew", photo) == 0);
}

TEST(binarize_tells_grain_from_ink, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 2);
    const imgpipe_view page = blank_page(200);
    const Rectangle stroke = {100, 100, 4, 12}, heading = {300, 200, 60, 50};
    add_grain(&page, 14);
    imgpipe_view mask = view_after(executor, "binarize", &page);
    ck_assert_int_eq(ink_in(&mask, WHOLE), 0);
    paint(&page, stroke, 60);
    paint(&page, heading, 30);
    mask = view_after(executor, "binarize", &page);
    ck_assert_int_eq(ink_in(&mask, stroke), 4 * 12);
    ck_assert_int_ge(ink_in(&mask, heading), 60 * 50 - 4); /* its corners may be rounded */
    ck_assert_int_lt(ink_in(&mask, WHOLE), 6 * 14 + 62 * 52);
}

TEST(binarize_finds_a_manuscript, .needs = NEED_SHARED)
{
    Executor *executor = backend_open(BACKEND_PORTABLE, 1);
    const imgpipe_view *page = test_read(shared_path("data/scans/2JohnC1V3.png"));
    const imgpipe_view *known = test_read(shared_path("data/scans/2JohnC1V3-truth.png"));
    const imgpipe_view mask = view_after(executor, "binarize", page);
    const imgpipe_view truth = view_after(executor, "gray,thresh", known);
    int both = 0, either = 0;
    for (size_t i = 0; i < shape_pixels(mask.shape); i++) {
        const bool found = !view_row(&mask, 0)[i], wanted = !view_row(&truth, 0)[i];
        both += found && wanted;
        either += found + wanted;
    }
    ck_assert_double_gt(200.0 * both / either, 91);
}

TEST(the_recipe_leaves_only_the_text, .count = 4, .backends = FAST_BACKENDS)
{
    const imgpipe_view page = scanned_page(4, (const int[]){5, 45, 75, 110}[_i]);
    const imgpipe_view clean =
        view_after(backend_open(backend, 2), "deskew,binarize,unborder,despeckle", &page);
    /* A mid-gray border can leave a stub at the edge, which looks like a letter that was cut. */
    const int rim = _i == 3 ? 12 : 0;
    ck_assert_int_eq(ink_in(&clean, (Rectangle){rim, rim, WIDTH - 2 * rim, HEIGHT - 2 * rim}),
                     ink_in(&clean, (Rectangle){66, 62, 490, 295}));
    ck_assert_int_lt(ink_in(&clean, WHOLE) - ink_in(&clean, (Rectangle){66, 62, 490, 295}), 200);
    const imgpipe_view text = text_page(255, 0);
    ck_assert_int_ge(ink_in(&clean, WHOLE), ink_in(&text, WHOLE));
}

/* Rotated first, a gray border would lie beside white corners, and be thin enough for ink. */
TEST(a_gray_border_leaves_no_stub_if_the_page_is_rotated_last)
{
    const imgpipe_view page = scanned_page(4, 110);
    const imgpipe_view clean = view_after(backend_open(BACKEND_PORTABLE, 1),
                                          "binarize,unborder,deskew,thresh,despeckle", &page);
    const imgpipe_view text = text_page(255, 0);
    ck_assert_int_eq(ink_in(&clean, WHOLE), ink_in(&clean, (Rectangle){66, 62, 490, 295}));
    ck_assert_int_ge(ink_in(&clean, WHOLE), ink_in(&text, WHOLE));
}

TEST(unborder_takes_borders_alone, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 3);
    const imgpipe_view text = text_page(230, 20), framed = text_page(230, 20),
                       expected = text_page(230, 20);
    add_frame(&framed, 30);
    add_frame(&expected, 255);
    imgpipe_view result = view_after(executor, "unborder", &framed);
    assert_same_pixels(&expected, &result, "a framed page");

    /* A letter, a rule and a picture that reach an edge; and then a table that fills the page. */
    const Rectangle others[] = {{200, 0, 9, 12}, {0, 50, 400, 2}, {WIDTH - 200, 150, 200, 140}};
    for (size_t i = 0; i < COUNT_OF(others); i++)
        paint(&text, others[i], 20);
    for (int lines = 0; lines <= 8; lines += 8) {
        for (int i = 0; lines && i <= lines; i++) {
            paint(&text, (Rectangle){i * (WIDTH - 2) / lines, 0, 2, HEIGHT}, 20);
            paint(&text, (Rectangle){0, i * (HEIGHT - 2) / lines, WIDTH, 2}, 20);
        }
        result = view_after(executor, "unborder", &text);
        assert_same_pixels(&text, &result, "a page with no border");
    }
}

/* At 300 dpi, a full stop of 8 points has about 4 by 4 pixels. */
TEST(despeckle_keeps_full_stops, .backends = ALL_BACKENDS)
{
    const imgpipe_view page = blank_page(255), expected = blank_page(255);
    paint(&page, (Rectangle){62, 11, 3, 3}, 0);
    paint(&expected, (Rectangle){62, 11, 3, 3}, 0);
    paint(&page, (Rectangle){126, 11, 4, 2}, 0);
    const imgpipe_view result = view_after(backend_open(backend, 1), "despeckle", &page);
    assert_same_pixels(&expected, &result, "a dot and a speck");
}
