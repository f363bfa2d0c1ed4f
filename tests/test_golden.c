/* Pictures that a person can look at, and that must not change. `make golden` renews them. */
#include <stdlib.h>

#include "src/compare/compare.h"
#include "tests/files.h"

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
};

static void renew(const imgpipe_view *pixels, const char *path)
{
    imgpipe_image *image = NULL;
    ASSERT_OK(imgpipe_image_new(pixels->shape, &image));
    view_copy(imgpipe_image_view(image), pixels);
    ASSERT_OK(imgpipe_write(NULL, image, path));
    imgpipe_image_free(image);
}

/* The reference comes first, so after a renewal the others are still checked. */
TEST(pictures_are_unchanged, .backends = ALL_BACKENDS)
{
    Executor *executor = backend_open(backend, 2);
    for (size_t i = 0; i < COUNT_OF(GOLDEN); i++) {
        const imgpipe_view *input = test_read(test_printf("images/input/%s", GOLDEN[i].input));
        const imgpipe_view actual = view_after(executor, GOLDEN[i].chain, input);
        const char *path = test_printf("images/golden/%s.png", GOLDEN[i].name);
        if (backend == BACKEND_REFERENCE && getenv("RENEW_GOLDEN"))
            renew(&actual, path);
        ck_assert_msg(!compare_views(test_read(path), &actual), "%s: %s", path, imgpipe_error());
    }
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
