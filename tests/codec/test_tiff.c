/* Reading TIFF: every layout, as libtiff writes it, and libtiff's own samples. */
#include <math.h>
#include <string.h>

#include "src/compare/compare.h"
#include "src/engine/options.h"
#include "tests/codec/tiff_files.h"

enum { WHITE, BLACK, RGB, PALETTE, CMYK = 5, YCBCR, LAB = 8, ICC_LAB };
enum { SPARE, PREMULTIPLIED, STRAIGHT };

enum { HAS_64_BIT_PREDICTOR = TIFFLIB_VERSION >= 20220520 }; /* libtiff 4.4 */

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

/* ---- Lab ---- */

/* Published values for sRGB's primaries, adapted to D50, and then as they are under D65. */
static const struct {
    double lab[2][3];
    int rgb[3];
} patches[] = {
    {{{100, 0, 0}, {100, 0, 0}}, {255, 255, 255}},
    {{{0, 0, 0}, {0, 0, 0}}, {0, 0, 0}},
    {{{53.585, 0, 0}, {53.585, 0, 0}}, {128, 128, 128}},
    {{{54.291, 80.805, 69.891}, {53.237, 80.090, 67.203}}, {255, 0, 0}},
    {{{87.819, -79.271, 80.995}, {87.736, -86.182, 83.187}}, {0, 255, 0}},
    {{{29.568, 68.287, -112.030}, {32.301, 79.195, -107.855}}, {0, 0, 255}},
};

static struct {
    bool is_icc, is_d65;
} lab_kind;

static uint64_t lab_patch(int x, int y, int sample, int bits)
{
    if (sample == 3 || x >= (int)COUNT_OF(patches))
        return tiff_noise(x, y, sample, bits);
    const int unit = bits == 16 ? 256 : 1, max = 256 * unit - 1;
    const double value = patches[x].lab[lab_kind.is_d65][sample];
    return sample ? lround((value + 128 * lab_kind.is_icc) * unit) & max
                  : lround(value / 100 * (lab_kind.is_icc ? 255 * unit : max));
}

TEST(reads_every_kind_of_lab, .count = 16)
{
    static const int sample_counts[] = {1, 3, 3, 4};
    lab_kind.is_icc = _i & 1;
    lab_kind.is_d65 = _i / 4 == 2;
    const int bits = _i & 2 ? 16 : 8, count = sample_counts[_i / 4], scale = bits == 16 ? 257 : 1;
    TIFF *tiff = tiff_begin(_i % 3 ? "wl" : "wb");
    if (lab_kind.is_d65)
        TIFFSetField(tiff, TIFFTAG_WHITEPOINT, (float[]){0.3127F, 0.329F});
    tiff_add_page(tiff, (TiffLayout){lab_kind.is_icc ? ICC_LAB : LAB,
                                     count,
                                     bits,
                                     count == 4,
                                     {STRAIGHT},
                                     .planar = _i % 5 == 0,
                                     .tile = _i % 7 ? 0 : 16,
                                     .width = COUNT_OF(patches),
                                     .stored = lab_patch});
    const imgpipe_view *view = &coding_read_well("auto", tiff_end(tiff))->image.view;
    ck_assert_int_eq(view->shape.format, format_make(count, bits == 16));
    for (int x = 0; x < (count == 1 ? 3 : view->shape.width); x++) {
        /* Near 0 the curve is steep, and shows how coarse 8 bits of Lab are. */
        const double tolerance = x < 2 ? 0 : x == 2 || bits == 16 ? 1 : 16;
        for (int c = 0; c < imin(count, 3); c++)
            ck_assert_double_le(fabs((double)view_get(view, x, 1, c) / scale - patches[x].rgb[c]),
                                tolerance);
        if (count == 4)
            ck_assert_int_eq(view_get(view, x, 1, 3), tiff_noise(x, 1, 3, bits));
    }
}

/* ---- Against libtiff's own conversion, which is what OpenCV uses ---- */

static void assert_like_rgba(const char *path, const imgpipe_view *view)
{
    TIFFSetWarningHandler(NULL);
    TIFF *tiff = TIFFOpen(path, "r");
    const imgpipe_shape shape = view->shape;
    uint32_t *rgba = test_alloc(shape_pixels(shape) * sizeof(*rgba));
    ck_assert(TIFFReadRGBAImageOriented(tiff, shape.width, shape.height, rgba, ORIENTATION_TOPLEFT,
                                        true));
    TIFFClose(tiff);
    const int colours = format_colours(shape.format);
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++, rgba++) {
            const int alpha = format_has_alpha(shape.format) ? view_get(view, x, y, colours) : 255;
            for (int c = 0; c < 3; c++) /* it multiplies by alpha */
                if ((view_get(view, x, y, c % colours) * alpha + 127) / 255 !=
                    imin((int)(*rgba >> 8 * c & 255), alpha))
                    ck_abort_msg("%s differs at %d,%d", path, x, y);
            if (alpha != (int)TIFFGetA(*rgba))
                ck_abort_msg("the alpha of %s differs at %d,%d", path, x, y);
        }
}

static const TiffLayout converted[] = {
    {YCBCR, 3, 8, .strip_rows = 5},
    {YCBCR, 3, 8, .planar = true},
    {YCBCR, 3, 8, .compression = COMPRESSION_JPEG, .strip_rows = 16},
    {YCBCR, 3, 8, .compression = COMPRESSION_JPEG, .tile = 16},
    {RGB, 3, 8, .compression = COMPRESSION_JPEG, .planar = true},
    {BLACK, 1, 8, .compression = COMPRESSION_JPEG, .strip_rows = 8},
    {CMYK, 4, 8, .compression = COMPRESSION_JPEG},
};

TEST(converts_colour_as_libtiff_does, .count = COUNT_OF(converted))
{
    const Reading *read = coding_read_well("auto", tiff_file("w", converted[_i]));
    assert_like_rgba(scratch_path("made.tif"), &read->image.view);
}

/* The last strip has a row too many. */
static Buffer subsampled(int compression, int tile, int across, int down)
{
    TIFF *tiff = tiff_begin("w");
    tiff_set_layout(
        tiff, (TiffLayout){YCBCR, 3, 8, .compression = compression, .tile = tile, .strip_rows = 8});
    TIFFSetField(tiff, TIFFTAG_YCBCRSUBSAMPLING, across, down);
    const int size = (int)(tile ? TIFFTileSize(tiff) : TIFFStripSize(tiff));
    for (int i = 0; i < (tile ? 6 : 3); i++) {
        void *block = view_noise((imgpipe_shape){size, 1, IMGPIPE_GRAY8}, &(Rng){i}).data;
        ck_assert((tile ? TIFFWriteEncodedTile : TIFFWriteEncodedStrip)(tiff, i, block, size) > 0);
    }
    return tiff_end(tiff);
}

TEST(reads_subsampled_chroma, .count = 10)
{
    static const int sampling[][2] = {{2, 1}, {2, 2}, {4, 1}, {4, 2}, {1, 2}};
    const int tile = _i % 2 * 16, across = sampling[_i / 2][0], down = sampling[_i / 2][1];
    const imgpipe_view *view =
        &coding_read_well("auto", subsampled(COMPRESSION_LZW, tile, across, down))->image.view;
    assert_like_rgba(scratch_path("made.tif"), view);
    assert_reads_as("auto", subsampled(COMPRESSION_ADOBE_DEFLATE, tile, across, down), view->shape,
                    view->data);
}

static const struct {
    const char *name;
    enum { OPENCV, RGBA, REFUSED } judge; /* RGBA where OpenCV fails, or multiplies by alpha */
} samples[] = {
    {"32bpp-None-jpeg.tiff", OPENCV},
    {"32bpp-None.tiff", RGBA},
    {"logluv-3c-16b.tiff", RGBA},
    {"lzw-single-strip.tiff", OPENCV},
    {"minisblack-1c-16b.tiff", OPENCV},
    {"minisblack-1c-8b.tiff", OPENCV},
    {"minisblack-2c-8b-alpha.tiff", RGBA},
    {"miniswhite-1c-1b.tiff", OPENCV},
    {"ojpeg_chewey_subsamp21_multi_strip.tiff", OPENCV},
    {"ojpeg_zackthecat_subsamp22_single_strip.tiff", OPENCV},
    {"palette-1c-1b.tiff", RGBA},
    {"palette-1c-4b.tiff", RGBA},
    {"palette-1c-8b.tiff", OPENCV},
    {"quad-lzw-compat.tiff", OPENCV},
    {"quad-tile.jpg.tiff", OPENCV},
    {"rgb-3c-16b.tiff", OPENCV},
    {"rgb-3c-8b.tiff", OPENCV},
    {"test_float64_predictor2_be_lzw.tif", REFUSED},
    {"test_float64_predictor2_le_lzw.tif", REFUSED},
    {"test_two_ifds.tif", OPENCV},
    {"testfax4.tiff", OPENCV},
};

TEST(reads_the_public_samples_and_no_cut_of_them, .count = COUNT_OF(samples), .needs = NEED_SHARED)
{
    const char *path = shared_path(test_printf("data/formats/tiff/%s", samples[_i].name));
    expect_exit(0, test_printf("cp '%s' sample", path));
    Buffer file = get_bytes("sample");
    const Reading *read = coding_read("auto", file, 0);
    if (samples[_i].judge == REFUSED) {
        if (HAS_64_BIT_PREDICTOR)
            ASSERT_FAILS(read->status, IMGPIPE_ERROR_UNSUPPORTED, "from 0 to 1, and one is 107");
        else
            ASSERT_FAILS(read->status, IMGPIPE_ERROR_DAMAGED, "not supported with 64-bit");
        return;
    }
    ASSERT_OK(read->status);
    if (samples[_i].judge == OPENCV)
        ASSERT_OK(compare_views(&coding_read_well("opencv", file)->image.view, &read->image.view));
    else
        assert_like_rgba(path, &read->image.view);
    for (const size_t step = file.size / 40; file.size > 2 * step;) {
        file.size -= step;
        ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "cut short");
    }
}

/* ---- Pages ---- */

static Header inspect(Buffer file, int page)
{
    const CodecOptions options = options_default().codec;
    Probe probe;
    Header header;
    ASSERT_OK(probe_bytes(file.data, file.size, &probe));
    ASSERT_OK(codec_inspect(&options, &probe, page, &header));
    return header;
}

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
    ck_assert_int_eq(inspect(file, 0).pages, 2);
    ck_assert_int_eq(inspect(file, 0).shape.width, 2);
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

/* ---- Damage ---- */

static const TiffLayout compressed[] = {
    {RGB, 3, 8, .compression = COMPRESSION_NONE},
    {RGB, 3, 8, .compression = COMPRESSION_LZW},
    {RGB, 3, 8, .compression = COMPRESSION_PACKBITS},
    {RGB, 3, 8, .compression = COMPRESSION_ADOBE_DEFLATE},
    {BLACK, 1, 32, .compression = COMPRESSION_ADOBE_DEFLATE},
    {BLACK, 1, 8, .compression = COMPRESSION_LZW, .tile = 32, .width = 32, .height = 32},
    {YCBCR, 3, 8, .compression = COMPRESSION_JPEG},
    {WHITE, 1, 1, .compression = COMPRESSION_CCITTRLE},
    {WHITE, 1, 1, .compression = COMPRESSION_CCITTFAX3},
    {WHITE, 1, 1, .compression = COMPRESSION_CCITTFAX4},
};

TEST(refuses_a_file_cut_anywhere, .count = 2)
{
    TIFF *tiff = tiff_begin(_i ? "wb8" : "wl");
    tiff_add_page(tiff, compressed[1]);
    tiff_add_page(tiff, compressed[9]);
    const Buffer file = tiff_end(tiff);
    assert_cuts_are_refused("auto", file, file.size);
}

TEST(refuses_a_block_that_ends_early, .count = COUNT_OF(compressed))
{
    enum { END_MARK = 12 };
    const Buffer file = tiff_file("wl", compressed[_i]);
    assert_survives_damage(file);
    uint8_t *count =
        tiff_value(file, compressed[_i].tile ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS);
    const uint32_t whole = tiff_get32(count);
    /* libtiff mends the count of a lone strip without compression. */
    for (uint32_t size = 1; _i && size < whole - END_MARK; size += 1 + whole / 100) {
        tiff_set32(count, size);
        ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "this TIFF");
    }
}

TEST(refuses_a_block_with_too_few_rows, .count = COUNT_OF(compressed))
{
    const Buffer file = tiff_file("wl", compressed[_i]);
    tiff_set32(tiff_value(file, TIFFTAG_IMAGELENGTH), 48);
    tiff_set32(tiff_value(file, compressed[_i].tile ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP),
               48);
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "this TIFF");
}

TEST(notices_any_changed_byte_of_deflate)
{
    const imgpipe_image image = {.view =
                                     view_dull((imgpipe_shape){30, 20, IMGPIPE_GRAY8}, &(Rng){1})};
    const Buffer file = coding_write("auto", &image, FILE_TIFF, 0);
    uint8_t *strip = file.data + tiff_get32(tiff_value(file, TIFFTAG_STRIPOFFSETS));
    for (uint32_t i = 0; i < tiff_get32(tiff_value(file, TIFFTAG_STRIPBYTECOUNTS)); i++) {
        strip[i] ^= 1;
        ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "corrupt");
        strip[i] ^= 1;
    }
}

TEST(names_what_it_refuses)
{
    static const struct {
        int tag, value;
        imgpipe_status status;
        const char *words;
    } edits[] = {
        {TIFFTAG_TILEWIDTH, 65520, IMGPIPE_ERROR_LIMIT, "tiles are out of proportion"},
        {TIFFTAG_TILEOFFSETS, 0, IMGPIPE_ERROR_DAMAGED, "tile 0 is missing"},
        {TIFFTAG_TILEBYTECOUNTS, 1 << 30, IMGPIPE_ERROR_DAMAGED, "cut short"},
        {TIFFTAG_COMPRESSION, 34712, IMGPIPE_ERROR_UNSUPPORTED, "compression method 34712"},
        {TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_CFA, IMGPIPE_ERROR_UNSUPPORTED, "interpretation 32803"},
        {TIFFTAG_PHOTOMETRIC, RGB, IMGPIPE_ERROR_DAMAGED, "too few samples"},
        {TIFFTAG_BITSPERSAMPLE, 40, IMGPIPE_ERROR_UNSUPPORTED, "40-bit"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        const Buffer file = tiff_file("wl", compressed[5]);
        tiff_set32(tiff_value(file, TIFFTAG_TILELENGTH), 2048);
        tiff_set32(tiff_value(file, edits[i].tag), edits[i].value);
        ASSERT_FAILS(coding_read("auto", file, 0)->status, edits[i].status, edits[i].words);
    }
}

TEST(prints_nothing_of_its_own)
{
    const Buffer file = tiff_file("wl", compressed[9]);
    tiff_set32(tiff_value(file, TIFFTAG_STRIPBYTECOUNTS), 50);
    put_bytes("short.tif", file.data, file.size);
    const Result run = expect_exit(1, "imgpipe short.tif out.tif --quiet");
    ASSERT_CONTAINS(run.err, "can't read this TIFF");
    ck_assert_str_eq(strchr(run.err, '\n'), "\n");
}
