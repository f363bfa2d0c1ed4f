/* Pictures that a person can look at, and that must not change. `make golden` renews them. */
#include <stdlib.h>

#include "src/compare/compare.h"
#include "tests/harness/files.h"
#include "tests/harness/golden.h"

static const struct {
    const char *name, *input, *chain;
} GOLDEN[] = {
    {"binarise", "landscape.jpg", "gray,thresh"},
    {"gray", "chart.png", "gray"},
    {"gray-weights", "chart.png", "gray:1:-0.5:0.5"},
    {"bc", "landscape.jpg", "bc:1.25:10"},
    {"brightness-contrast", "scans/page.png", "brightness:-30,contrast:2"},
    {"thresh-colour", "chart.png", "thresh"},
    {"thresh-tozero", "chart.png", "gray,thresh:100:tozero"},
    {"thresh-alpha", "badge.png", "gray,thresh:150"},
    {"inrange", "landscape.jpg", "inrange:200/150/0:255/255/170"},
    {"invert-alpha", "badge.png", "invert"},
    {"gamma", "chart.png", "gamma:2.2"},
    {"otsu", "scans/page.png", "otsu"},
    {"triangle-16", "scans/cells16.png", "triangle"},
    {"equalize", "landscape.jpg", "equalize"},
    {"normalize-16", "scans/cells16.png", "normalize"},
    /* test_op_reference.c has a picture of each op by itself. */
    {"sauvola", "scans/page.png", "sauvola"},
    {"ocr", "scans/page.png", "gray,median:3,sauvola,open"},
    {"clean", "landscape.jpg", "gray,blur:5,otsu,open:3"},
    {"edges", "landscape.jpg", "gray,blur:5,canny:50:150"},
    {"data-set", "landscape.jpg", "fit:128x128,pad:128x128,clahe"},
    {"adaptive-gauss", "scans/page.png", "adaptive:31:12:gauss"},
    {"blur-tophat-16", "scans/cells16.png", "resize:40%,blur:0:1,tophat:21:ellipse,normalize"},
    /* The README shows this one. */
    {"cleaned-scan", "scans/skewed.jpg", "deskew,binarize,unborder,despeckle"},
    {"rotate-alpha", "badge.png", "resize:41%:linear,rotate:-25"},
    {"turned-alpha", "badge.png", "channel:a,rotate:90,flip:v,resize:x100:nearest"},
};

TEST(pictures_are_unchanged, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 2);
    for (size_t i = 0; i < COUNT_OF(GOLDEN); i++)
        assert_golden(executor, backend, test_printf("images/input/%s", GOLDEN[i].input),
                      GOLDEN[i].chain, test_printf("images/golden/%s.png", GOLDEN[i].name));
}

TEST(a_failure_leaves_the_pictures_that_diff_does)
{
    const char *path = "images/golden/gray.png";
    const imgpipe_view *actual = test_read(path);
    *view_pixel(actual, 9, 5) ^= 1;
    ASSERT_FAILS(golden_check(path, actual, scratch_path("left")), IMGPIPE_ERROR_MISMATCH,
                 "left/images_golden_gray.png-");
    expect_exit(1, "imgpipe diff left/*.expected.png left/*.actual.png --out out");
    expect_exit(0, "for kind in expected actual diff; do "
                   "cmp left/*.$kind.png out/imgpipe-pictures/*[0-9a-f].$kind.png || exit; done");
}

TEST(the_sample_makes_its_picture)
{
    char *input = realpath("images/input/landscape.jpg", NULL);
    ck_assert_ptr_nonnull(input);
    test_defer(free, input);
    const char *sample = build_path("samples/binarise");
    expect_exit(0, test_printf("'%s' '%s' out.png", sample, input));
    ASSERT_OK(
        compare_views(test_read("images/golden/binarise.png"), test_read(scratch_path("out.png"))));
    ASSERT_CONTAINS(expect_exit(1, test_printf("'%s' absent.jpg out.png", sample)).err,
                    "absent.jpg");
}
