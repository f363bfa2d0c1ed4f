/* The size and format of a chain's result, and ops that do not fit an image. */
#include "tests/harness/files.h"

static const imgpipe_shape INPUT = {301, 200, IMGPIPE_BGRA16};

static const struct {
    const char *chain;
    imgpipe_shape shape;
} results[] = {
    {"resize:64x480", {64, 480, IMGPIPE_BGRA16}},
    {"resize:602x", {602, 400, IMGPIPE_BGRA16}},
    {"resize:x100", {151, 100, IMGPIPE_BGRA16}},
    {"resize:50%", {151, 100, IMGPIPE_BGRA16}},
    {"resize:0.001%", {1, 1, IMGPIPE_BGRA16}},
    {"fit:100x100", {100, 66, IMGPIPE_BGRA16}},
    {"fit:1000x20", {30, 20, IMGPIPE_BGRA16}},
    {"fit:100x", {100, 66, IMGPIPE_BGRA16}},
    {"fit:x20", {30, 20, IMGPIPE_BGRA16}},
    {"fit:302x", {301, 200, IMGPIPE_BGRA16}},
    {"fit:512x512", {301, 200, IMGPIPE_BGRA16}},
    {"fit:64x64,pad:64x64", {64, 64, IMGPIPE_BGRA16}},
    {"crop:301x200,pad:301x200", {301, 200, IMGPIPE_BGRA16}},
    {"crop:1x1:300:199", {1, 1, IMGPIPE_BGRA16}},
    {"rotate:-90", {200, 301, IMGPIPE_BGRA16}},
    {"rotate:180", {301, 200, IMGPIPE_BGRA16}},
    {"rotate:30", {361, 324, IMGPIPE_BGRA16}},
    {"rotate:30:canvas=same", {301, 200, IMGPIPE_BGRA16}},
    {"rotate:90:white:same", {301, 200, IMGPIPE_BGRA16}},
    {"blur:255,median:255,clahe,sobel,tophat", {301, 200, IMGPIPE_BGRA16}},
    {"sauvola", {301, 200, IMGPIPE_GRAY8}},
    {"canny:1:2,rgb", {301, 200, IMGPIPE_BGR8}},
    {"channel:r", {301, 200, IMGPIPE_GRAYA16}},
    {"channel:a", {301, 200, IMGPIPE_GRAY16}},
    {"flatten,depth:8", {301, 200, IMGPIPE_BGR8}},
};

TEST(are_known_beforehand, .count = COUNT_OF(results))
{
    imgpipe_shape shape;
    ASSERT_OK(imgpipe_output_shape(test_parse(results[_i].chain), INPUT, &shape));
    ck_assert_msg(shape_equal(shape, results[_i].shape), "%s gives %dx%d %s", results[_i].chain,
                  shape.width, shape.height, format_name(shape.format));
}

static const struct {
    const char *chain;
    imgpipe_status status;
    const char *words;
} misfits[] = {
    {"crop:302x5", IMGPIPE_ERROR_CHAIN, "outside the 301x200 image"},
    {"crop:2x1:300:0", IMGPIPE_ERROR_CHAIN, "2x1 from x=300 y=0"},
    {"crop:2x10:300", IMGPIPE_ERROR_CHAIN, "2x10 from x=300 y=95"},
    {"crop:1x1:0:200", IMGPIPE_ERROR_CHAIN, "outside"},
    {"affine:1e-5/0/0/0/1/0", IMGPIPE_ERROR_LIMIT, "shrinks or shifts"},
    {"affine:1/0/0/0/1/1e12", IMGPIPE_ERROR_LIMIT, "shrinks or shifts"},
    {"rotate:90,crop:301x200", IMGPIPE_ERROR_CHAIN, "outside the 200x301 image"},
    {"pad:300x999", IMGPIPE_ERROR_CHAIN, "fit it first"},
    {"resize:1000000x1000000,resize:1x1", IMGPIPE_ERROR_LIMIT, "too large"},
    {"resize:100000%", IMGPIPE_ERROR_LIMIT, "too large"},
};

TEST(that_do_not_fit_are_refused, .count = COUNT_OF(misfits))
{
    imgpipe_shape shape;
    ASSERT_FAILS(imgpipe_output_shape(test_parse(misfits[_i].chain), INPUT, &shape),
                 misfits[_i].status, misfits[_i].words);
}

TEST(a_crop_outside_an_image_fails_that_file_alone)
{
    const imgpipe_view large = view_noise((imgpipe_shape){50, 50, IMGPIPE_GRAY8}, &(Rng){1});
    put_view("in/large.png", &large, FILE_PNG);
    put_picture("in/small.png");
    ASSERT_CONTAINS(expect_exit(1, "imgpipe in out --ops crop:40x40").err,
                    "small.png: crop: 40x40 reaches outside the 37x23 image");
    assert_files("out", "large.png");
    assert_result("in/large.png", "crop:40x40", "out/large.png");
}

TEST(a_result_counts_against_the_limit_on_pixels)
{
    put_picture("a.png");
    ASSERT_CONTAINS(
        expect_exit(1, "imgpipe a.png b.png --ops resize:99x99,fit:9x9 --max-pixels 5000").err,
        "resize: 99x99 is more than the limit");
}

static const struct {
    const char *chain;
    int bits;
} depths[] = {
    {"gray,median:3,sauvola,open", 1},
    {"adaptive:255,rotate:90,pad:99x99:white", 1},
    {"canny:50:150,dilate:64:ellipse,invert", 1},
    {"otsu,resize:200%:nearest,crop:9x9", 1},
    {"otsu,blur:3", 8},
    {"otsu,pad:99x99:128", 8},
    {"otsu,rgb", 8},
    {"otsu,depth:16", 16},
};

TEST(a_mask_is_written_with_one_bit, .count = COUNT_OF(depths))
{
    enum { PNG_BIT_DEPTH_AT = 24 };
    put_picture("a.png");
    expect_exit(0, test_printf("imgpipe a.png b.png --ops %s", depths[_i].chain));
    ck_assert_int_eq(get_bytes("b.png").data[PNG_BIT_DEPTH_AT], depths[_i].bits);
    assert_result("a.png", depths[_i].chain, "b.png");
}
