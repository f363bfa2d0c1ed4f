/* Reading TIFF: every layout, as libtiff writes it. */
#include <math.h>

#include "tests/codec/tiff_files.h"

/* ---- Layouts ---- */

typedef struct Model {
    int photometric, samples, extras, extra_kinds[2];
    int alpha; /* which sample, or 0 */
} Model;

static const Model models[] = {
    {BLACK, 1, 0, {0}, 0},
    {WHITE, 1, 0, {0}, 0},
    {BLACK, 2, 1, {STRAIGHT}, 1},
    {WHITE, 2, 1, {STRAIGHT}, 1},
    {BLACK, 2, 1, {PREMULTIPLIED}, 1},
    {BLACK, 3, 2, {SPARE, SPARE}, 0},
    {RGB, 3, 0, {0}, 0},
    {RGB, 4, 0, {0}, 3},
    {RGB, 4, 1, {SPARE}, 0},
    {RGB, 4, 1, {STRAIGHT}, 3},
    {RGB, 4, 1, {PREMULTIPLIED}, 3},
    {RGB, 5, 2, {SPARE, STRAIGHT}, 4},
    {PALETTE, 1, 0, {0}, 0},
    {PALETTE, 2, 1, {STRAIGHT}, 1},
    {CMYK, 4, 0, {0}, 0},
    {CMYK, 5, 1, {STRAIGHT}, 4},
};

static int level(const TiffLayout *layout, int x, int y, int sample)
{
    const long double range = ldexpl(1, layout->bits);
    long double value = tiff_noise(x, y, sample, layout->bits);
    if (layout->sample_format == SAMPLEFORMAT_INT)
        value += value < range / 2 ? range / 2 : -range / 2;
    return (int)lroundl(value * (layout->bits > 8 ? 65535 : 255) / (range - 1));
}

static int colour(const TiffLayout *layout, int alpha, int x, int y, int c)
{
    const int64_t max = layout->bits > 8 ? 65535 : 255;
    if (layout->map)
        return layout->map[(c << layout->bits) + tiff_noise(x, y, 0, layout->bits)] >>
               (max == 255 ? 8 : 0);
    const int value = level(layout, x, y, c);
    if (layout->photometric == CMYK)
        return (int)((max - value) * (max - level(layout, x, y, 3)) / max);
    if (layout->extra_kinds[0] == PREMULTIPLIED && alpha)
        return (int)fmin(round((double)(value * max) / alpha), (double)max);
    return layout->photometric == WHITE ? (int)max - value : value;
}

static imgpipe_view expected_pixels(const TiffLayout *layout, int alpha_sample)
{
    const int colours = layout->photometric <= BLACK ? 1 : 3;
    const imgpipe_view view = view_blank((imgpipe_shape){
        layout->width, layout->height, format_make(colours + !!alpha_sample, layout->bits > 8)});
    for (int y = 0; y < layout->height; y++)
        for (int x = 0; x < layout->width; x++) {
            const int alpha = level(layout, x, y, alpha_sample);
            for (int c = 0; c < colours; c++)
                view_set(&view, x, y, c, colour(layout, alpha, x, y, c));
            if (alpha_sample)
                view_set(&view, x, y, colours, alpha);
        }
    return view;
}

#define PICK(rng, array) (array)[rng_int(rng, 0, COUNT_OF(array) - 1)]

static void choose_storage(TiffLayout *layout, Rng *rng)
{
    static const int compressions[] = {COMPRESSION_NONE, COMPRESSION_LZW, COMPRESSION_PACKBITS,
                                       COMPRESSION_ADOBE_DEFLATE, COMPRESSION_DEFLATE};
    static const int faxes[] = {COMPRESSION_CCITTRLE, COMPRESSION_CCITTFAX3, COMPRESSION_CCITTFAX4};
    layout->width = rng_int(rng, 1, 40);
    layout->height = rng_int(rng, 1, 40);
    layout->planar = rng_int(rng, 0, 1);
    layout->tile = rng_int(rng, 0, 2) ? 0 : 16 << rng_int(rng, 0, 1);
    layout->strip_rows = rng_int(rng, 1, 50);
    layout->fill_order = rng_int(rng, 0, 3) ? 0 : FILLORDER_LSB2MSB;
    const bool is_fax = layout->bits * layout->samples == 1 && rng_int(rng, 0, 1);
    layout->compression = is_fax ? PICK(rng, faxes) : PICK(rng, compressions);
    if (layout->bits % 8 == 0 && layout->bits != 24 && layout->compression != COMPRESSION_NONE &&
        layout->compression != COMPRESSION_PACKBITS && (layout->bits < 64 || HAS_64_BIT_PREDICTOR))
        layout->predictor = rng_int(rng, PREDICTOR_NONE, PREDICTOR_HORIZONTAL);
}

TEST(reads_every_layout, .count = COUNT_OF(models))
{
    static const int depths[] = {1, 1, 2, 4, 5, 8, 8, 8, 10, 12, 14, 16, 16, 24, 31, 32, 64};
    static const char *const modes[] = {"wl", "wb", "wl8", "wb8"};
    const Model *model = &models[_i];
    Rng rng = {_i};
    for (size_t round = 0; round < 4 * COUNT_OF(depths); round++) {
        TiffLayout layout = {model->photometric, model->samples, depths[round / 4], model->extras,
                             .extra_kinds = {model->extra_kinds[0], model->extra_kinds[1]}};
        if (model->photometric == PALETTE && layout.bits > 16)
            break;
        const size_t mark = test_mark();
        if (model->photometric == PALETTE)
            layout.map =
                view_noise((imgpipe_shape){1 << layout.bits, 3, IMGPIPE_GRAY16}, &rng).data;
        else if (layout.bits > 1 && !rng_int(&rng, 0, 4))
            layout.sample_format = SAMPLEFORMAT_INT;
        choose_storage(&layout, &rng);
        const Reading *read = coding_read_well("auto", tiff_file(modes[round % 4], layout));
        const imgpipe_view expected = expected_pixels(&layout, model->alpha);
        assert_same_pixels(&expected, &read->image.view, test_printf("round %zu", round));
        ck_assert(read->image.is_mask ==
                  (layout.bits == 1 && expected.shape.format == IMGPIPE_GRAY8));
        test_release(mark);
    }
}

static uint64_t stripes(int x, int y, int sample, int bits)
{
    return (uint64_t)(x + 3 * y + 50 * sample) & ((1U << bits) - 1);
}

/* Such a strip is converted row by row. */
TEST(reads_one_large_strip)
{
    enum { SIDE = 1030 };
    const TiffLayout layout = {BLACK,
                               4,
                               16,
                               .compression = COMPRESSION_ADOBE_DEFLATE,
                               .predictor = PREDICTOR_HORIZONTAL,
                               .width = SIDE,
                               .height = SIDE,
                               .stored = stripes};
    const imgpipe_view expected = view_blank((imgpipe_shape){SIDE, SIDE, IMGPIPE_GRAY16});
    for (int i = 0; i < SIDE * SIDE; i++)
        view_set(&expected, i % SIDE, i / SIDE, 0, (int)stripes(i % SIDE, i / SIDE, 0, 16));
    assert_reads_as("auto", tiff_file("w", layout), expected.shape, expected.data);
}

static uint64_t by_column(int x, int y, int sample, int bits)
{
    (void)y, (void)sample, (void)bits;
    return (uint64_t)x;
}

TEST(scales_deep_gray_only_if_16_bits_are_too_few, .count = 4)
{
    TiffLayout layout = {BLACK,
                         1,
                         _i / 2 ? 64 : 32,
                         .sample_format = _i % 2 * SAMPLEFORMAT_INT,
                         .compression = COMPRESSION_LZW,
                         .width = 65536,
                         .height = 1,
                         .stored = by_column};
    const Reading *read = coding_read_well("auto", tiff_file("w", layout));
    ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "fit 16 bits");
    for (int x = 0; x < layout.width; x++)
        if (view_get(&read->image.view, x, 0, 0) != x)
            ck_abort_msg("sample %d differs", x);
    layout.width++;
    read = coding_read_well("auto", tiff_file("w", layout));
    ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "whole range");
    ck_assert_int_eq(view_get(&read->image.view, 100, 0, 0), _i % 2 * 32768);
}

TEST(reads_palettes_of_8_bits_and_of_black_and_white)
{
    TiffLayout layout = {PALETTE, 1, 1, .width = 2, .height = 1, .stored = by_column};
    layout.map = (uint16_t[]){10, 255, 20, 0, 30, 7};
    assert_reads_as("auto", tiff_file("w", layout), (imgpipe_shape){2, 1, IMGPIPE_RGB8},
                    (uint8_t[]){10, 20, 30, 255, 0, 7});
    layout.map = (uint16_t[]){65535, 0, 65535, 0, 65535, 0};
    ck_assert(assert_reads_as("auto", tiff_file("w", layout), (imgpipe_shape){2, 1, IMGPIPE_GRAY8},
                              (uint8_t[]){255, 0})
                  ->image.is_mask);
}

/* 0, 0.25, 1 and -2. */
static uint64_t reals(int x, int y, int sample, int bits)
{
    (void)y, (void)sample;
    static const uint64_t patterns[][4] = {
        {0, 0x3400, 0x3c00, 0xc000},
        {0, 0x3e800000, 0x3f800000, 0xc0000000},
        {0, UINT64_C(0x3fd) << 52, UINT64_C(0x3ff) << 52, UINT64_C(0xc) << 60}};
    return patterns[bits / 32][x];
}

TEST(scales_floating_point_and_never_clips_it, .count = 3)
{
    TiffLayout layout = {BLACK,
                         1,
                         16 << _i,
                         .sample_format = SAMPLEFORMAT_IEEEFP,
                         .compression = COMPRESSION_ADOBE_DEFLATE,
                         .predictor = PREDICTOR_FLOATINGPOINT,
                         .width = 3,
                         .height = 1,
                         .stored = reals};
    assert_reads_as("auto", tiff_file("w", layout), (imgpipe_shape){3, 1, IMGPIPE_GRAY16},
                    (uint16_t[]){0, 16384, 65535});
    layout.width = 4;
    ASSERT_FAILS(coding_read("auto", tiff_file("w", layout), 0)->status, IMGPIPE_ERROR_UNSUPPORTED,
                 "from 0 to 1, and one is -2");
}

TEST(turns_every_orientation_upright, .count = 8)
{
    static const uint8_t upright[8][6] = {
        {0, 1, 2, 3, 4, 5}, {2, 1, 0, 5, 4, 3}, {5, 4, 3, 2, 1, 0}, {3, 4, 5, 0, 1, 2},
        {0, 3, 1, 4, 2, 5}, {3, 0, 4, 1, 5, 2}, {5, 2, 4, 1, 3, 0}, {2, 5, 1, 4, 0, 3}};
    const TiffLayout layout = {
        BLACK, 1, 8, .orientation = _i + 1, .width = 3, .height = 2, .stored = stripes};
    TIFF *tiff = tiff_begin("w");
    TIFFSetField(tiff, TIFFTAG_XRESOLUTION, 100.0);
    TIFFSetField(tiff, TIFFTAG_YRESOLUTION, 50.0);
    TIFFSetField(tiff, TIFFTAG_RESOLUTIONUNIT, RESUNIT_CENTIMETER);
    tiff_add_page(tiff, layout);
    const imgpipe_shape shape = {_i < 4 ? 3 : 2, _i < 4 ? 2 : 3, IMGPIPE_GRAY8};
    const Reading *read = assert_reads_as("auto", tiff_end(tiff), shape, upright[_i]);
    ck_assert_double_eq_tol(read->image.metadata.x_dpi, _i < 4 ? 254 : 127, 1e-6);
}

/* ---- Pages ---- */

static Buffer file_of_kinds(const char *mode, const int *kinds, int count)
{
    TIFF *tiff = tiff_begin(mode);
    for (int i = 0; i < count; i++)
        tiff_add_page(tiff, (TiffLayout){BLACK, 1, 1, .subfile_type = kinds[i], .width = i + 1});
    return tiff_end(tiff);
}

TEST(thumbnails_and_masks_are_not_pages, .count = 2)
{
    const int kinds[] = {FILETYPE_REDUCEDIMAGE, 0, FILETYPE_MASK, FILETYPE_PAGE,
                         FILETYPE_PAGE | FILETYPE_REDUCEDIMAGE};
    const Buffer file = file_of_kinds(_i ? "wb8" : "wl", kinds, COUNT_OF(kinds));
    Header header;
    ASSERT_OK(coding_inspect(file, &header));
    ck_assert_int_eq(header.pages, 2);
    ck_assert_int_eq(header.shape.width, 2);
    ck_assert_int_eq(coding_read("auto", file, 1)->image.view.shape.width, 4);
    ASSERT_FAILS(coding_read("auto", file, 2)->status, IMGPIPE_ERROR_DAMAGED, "no page 3");
    ASSERT_CONTAINS(
        warnings_text(&coding_read_well("auto", file_of_kinds("w", kinds, 1))->remarks.warnings),
        "thumbnail");
}

TEST(refuses_a_loop_of_directories, .count = 5)
{
    const Buffer file = file_of_kinds("wl", (int[5]){0}, 5);
    tiff_set32(tiff_link(file, 4), tiff_get32(tiff_link(file, _i - 1)));
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "loop");
}
