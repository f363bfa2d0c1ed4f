/* TIFF's Lab and YCbCr, and libtiff's own samples. */
#include <math.h>

#include "src/compare/compare.h"
#include "tests/codec/tiff_files.h"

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
    tiff_add_page(tiff, (TiffLayout){lab_kind.is_icc ? PHOTOMETRIC_ICCLAB : LAB,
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
