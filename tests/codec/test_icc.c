/* CMYK and Lab go through their profile on reading, and diff looks at profiles. */
#include <lcms2.h>
#include <stdlib.h>
#include <string.h>

#include "src/codec/jpeg/jpeg.h"
#include "src/codec/pdf/image.h"
#include "tests/codec/jpeg_files.h"
#include "tests/codec/tiff_files.h"
#include "tests/harness/profiles.h"

enum { WIDTH = 53, HEIGHT = 37, PIXELS = WIDTH * HEIGHT };

static Buffer tiff_with(TiffLayout layout, Buffer profile)
{
    layout.width = WIDTH;
    layout.height = HEIGHT;
    TIFF *tiff = tiff_begin("w");
    if (profile.size)
        TIFFSetField(tiff, TIFFTAG_ICCPROFILE, (uint32_t)profile.size, profile.data);
    tiff_add_page(tiff, layout);
    return tiff_end(tiff);
}

/* The first four samples of tiff_noise, as the channels of an image. */
static imgpipe_view noisy_inks(int bits)
{
    const imgpipe_view inks = view_blank((imgpipe_shape){WIDTH, HEIGHT, format_make(4, bits > 8)});
    for (int i = 0; i < 4 * PIXELS; i++)
        view_set(&inks, i / 4 % WIDTH, i / 4 / WIDTH, i % 4,
                 (int)tiff_noise(i / 4 % WIDTH, i / 4 / WIDTH, i % 4, bits));
    return inks;
}

static imgpipe_view printed(const imgpipe_view *inks, unsigned format)
{
    const Buffer profile = test_profile(PROFILE_PRESS);
    const imgpipe_view rgb = view_blank(shape_as(inks->shape, format_opaque(inks->shape.format)));
    lcms_to_srgb(&profile, format, 0, rgb.data, inks->data, PIXELS);
    return rgb;
}

static const imgpipe_view *read_quietly(Buffer file)
{
    const Reading *read = coding_read_well("auto", file);
    ck_assert_str_eq(read->remarks.warnings.text, "");
    ck_assert_uint_eq(read->image.metadata.profile.size, 0);
    return &read->image.view;
}

TEST(a_cmyk_tiff_has_the_colours_of_lcms, .count = 8)
{
    const bool is_16bit = _i & 1, has_alpha = _i & 4;
    const TiffLayout layout = {
        PHOTOMETRIC_SEPARATED,    4 + has_alpha,    8 << is_16bit,          has_alpha,
        {EXTRASAMPLE_UNASSALPHA}, .planar = _i & 2, .tile = _i % 3 ? 16 : 0};
    const imgpipe_view inks = noisy_inks(layout.bits);
    const imgpipe_view expected = printed(&inks, is_16bit ? TYPE_CMYK_16 : TYPE_CMYK_8);
    const imgpipe_view *read = read_quietly(tiff_with(layout, test_profile(PROFILE_PRESS)));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            for (int c = 0; c < 3 + has_alpha; c++)
                if (view_get(read, x, y, c) !=
                    (c < 3 ? view_get(&expected, x, y, c) : (int)tiff_noise(x, y, 4, layout.bits)))
                    ck_abort_msg("channel %d at %d, %d", c, x, y);
}

/* Within sRGB's gamut, where a level of difference is not magnified. */
static uint64_t mild_lab(int x, int y, int sample, int bits, bool is_signed)
{
    const int value = sample ? (sample == 1 ? x : y) / 2 - 10 + (is_signed ? 0 : 128) : 90 + x + y;
    return (uint64_t)(value & 255) << (bits - 8);
}

static uint64_t mild_cielab(int x, int y, int sample, int bits)
{
    return mild_lab(x, y, sample, bits, true);
}

static uint64_t mild_icclab(int x, int y, int sample, int bits)
{
    return mild_lab(x, y, sample, bits, false);
}

TEST(the_plain_lab_profile_agrees_with_the_formula, .count = 4)
{
    const TiffLayout layout = {_i & 2 ? PHOTOMETRIC_ICCLAB : PHOTOMETRIC_CIELAB, 3, 8 << (_i & 1),
                               .stored = _i & 2 ? mild_icclab : mild_cielab};
    const imgpipe_view *plain = read_quietly(tiff_with(layout, (Buffer){0}));
    const imgpipe_view *read = read_quietly(tiff_with(layout, test_profile(PROFILE_LAB)));
    for (int i = 0; i < 3 * PIXELS; i++)
        if (abs(sample_get(plain->data, i, _i & 1) - sample_get(read->data, i, _i & 1)) >
            (_i & 1 ? 257 : 1))
            ck_abort_msg("sample %d", i);
}

/* Flat blocks, which JPEG keeps exactly. */
static Buffer jpeg_with(const imgpipe_view *inks, Buffer profile)
{
    for (int i = 0; i < PIXELS; i++)
        memmove(view_pixel(inks, i % WIDTH, i / WIDTH),
                view_pixel(inks, i % WIDTH & ~7, i / WIDTH & ~7), 4);
    return jpeg_file(inks, (JpegKind){100, .space = JCS_CMYK, .profile = profile});
}

TEST(so_has_a_cmyk_jpeg)
{
    const imgpipe_view inks = noisy_inks(8);
    const imgpipe_view *read = read_quietly(jpeg_with(&inks, test_profile(PROFILE_PRESS)));
    const imgpipe_view expected = printed(&inks, TYPE_CMYK_8_REV);
    assert_same_pixels(&expected, read, "JPEG");
}

TEST(opencv_ignores_it_with_a_warning)
{
    const imgpipe_view inks = noisy_inks(8);
    const Buffer file = jpeg_with(&inks, test_profile(PROFILE_PRESS));
    ASSERT_CONTAINS(coding_read_well("opencv", file)->remarks.warnings.text,
                    "OpenCV uses no colour profile");
}

TEST(so_has_a_cmyk_page)
{
    const imgpipe_view inks = noisy_inks(8), expected = printed(&inks, TYPE_CMYK_8);
    const Buffer profile = test_profile(PROFILE_PRESS);
    const PdfImage image = {.coding = CODING_RAW,
                            .width = WIDTH,
                            .height = HEIGHT,
                            .components = 4,
                            .bits = 8,
                            .shown = {.width = WIDTH, .height = HEIGHT},
                            .decode = {{0, 1}, {0, 1}, {0, 1}, {0, 1}}};
    imgpipe_image page = {0};
    Remarks remarks = {0};
    ASSERT_OK(pdf_page_decode(&(PdfPage){&image, profile, {inks.data, shape_size(inks.shape), 0}},
                              &page, &remarks));
    assert_same_pixels(&expected, &page.view, "PDF");
    ck_assert(!page.metadata.profile.size && !warnings_text(&remarks.warnings));
    image_release(&page);
}

TEST(cmyk_without_a_sound_profile_gets_a_warning, .count = 2)
{
    Buffer cut = test_profile(PROFILE_PRESS);
    cut.size /= 2;
    const Buffer profiles[] = {{0}, cut, test_profile(PROFILE_ADOBE)};
    static const char *const words[] = {"no colour profile", "is damaged", "not for CMYK"};
    const imgpipe_view inks = noisy_inks(8), *plain = NULL;
    for (size_t i = 0; i < COUNT_OF(profiles); i++) {
        const Reading *read = coding_read_well(
            "auto", _i ? jpeg_with(&inks, profiles[i])
                       : tiff_with((TiffLayout){PHOTOMETRIC_SEPARATED, 4, .bits = 8}, profiles[i]));
        ASSERT_CONTAINS(read->remarks.warnings.text, words[i]);
        ck_assert_uint_eq(read->image.metadata.profile.size, 0);
        plain = plain ? plain : &read->image.view;
        assert_same_pixels(plain, &read->image.view, words[i]);
    }
}

TEST(a_profile_for_other_pixels_gets_a_warning)
{
    const Buffer file =
        tiff_with((TiffLayout){PHOTOMETRIC_RGB, 3, .bits = 8}, test_profile(PROFILE_GRAY));
    put_bytes("a.tif", file.data, file.size);
    ASSERT_CONTAINS(expect_exit(0, "imgpipe a.tif b.png").err, "does not fit the pixels");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe a.tif c.png --ops srgb").err, "is not for RGB pixels");
    assert_result("a.tif", "", "c.png");
}

TEST(diff_warns_of_profiles_that_differ)
{
    const imgpipe_view pixels = view_noise((imgpipe_shape){9, 7, IMGPIPE_RGB8}, &(Rng){1});
    const Buffer profile = test_profile(PROFILE_ADOBE);
    put_profiled("adobe.png", &pixels, profile, FILE_PNG);
    profile.data[25]++; /* the year */
    put_profiled("later.tif", &pixels, profile, FILE_TIFF);
    put_profiled("wide.png", &pixels, test_profile(PROFILE_PROPHOTO), FILE_PNG);
    put_view("none.png", &pixels, FILE_PNG);
    expect_exit(0, "imgpipe diff adobe.png later.tif --strict");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe diff adobe.png wide.png").err, "profiles differ,");
    ASSERT_CONTAINS(expect_exit(0, "imgpipe diff adobe.png none.png").err, "actual file has none");
    expect_exit(1, "imgpipe diff adobe.png wide.png --strict");
}
