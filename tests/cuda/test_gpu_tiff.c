/* The GPU's TIFF decoder gives the CPU's pixels, or leaves the page alone. */
#include <string.h>

#include "tests/codec/tiff_files.h"
#include "tests/cuda/gpu_decoding.h"

static uint64_t flat(int x, int y, int sample, int bits)
{
    (void)x, (void)y, (void)sample, (void)bits;
    return 1;
}

static uint64_t grain(int x, int y, int sample, int bits)
{
    return (x / 9 + y / 5 + tiff_noise(x, y, sample, 2)) % (1U << bits);
}

static const TiffLayout LAYOUTS[] = {
    {PHOTOMETRIC_MINISBLACK, 1, .bits = 1},
    {PHOTOMETRIC_MINISWHITE, 1, .bits = 1},
    {PHOTOMETRIC_MINISBLACK, 1, .bits = 2},
    {PHOTOMETRIC_MINISWHITE, 1, .bits = 4},
    {PHOTOMETRIC_MINISBLACK, 1, .bits = 8},
    {PHOTOMETRIC_MINISWHITE, 1, .bits = 8},
    {PHOTOMETRIC_MINISBLACK, 1, .bits = 16},
    {PHOTOMETRIC_MINISBLACK, 2, .bits = 8},
    {PHOTOMETRIC_MINISBLACK, 2, .bits = 16},
    {PHOTOMETRIC_PALETTE, 1, .bits = 4},
    {PHOTOMETRIC_PALETTE, 1, .bits = 8},
    {PHOTOMETRIC_RGB, 3, .bits = 8},
    {PHOTOMETRIC_RGB, 3, .bits = 16},
    {PHOTOMETRIC_RGB, 4, .bits = 8},
    {PHOTOMETRIC_RGB, 4, 16, 1, .extra_kinds = {EXTRASAMPLE_UNASSALPHA}},
};

static const int COMPRESSIONS[] = {COMPRESSION_LZW, COMPRESSION_ADOBE_DEFLATE, COMPRESSION_NONE};

static Buffer random_file(size_t index, int compression, int side, Rng *rng)
{
    uint16_t map[3 * 256];
    for (size_t i = 0; i < COUNT_OF(map); i++)
        map[i] = rng_next(rng);
    TiffLayout layout = LAYOUTS[index % COUNT_OF(LAYOUTS)];
    layout.map = layout.photometric == PHOTOMETRIC_PALETTE ? map : NULL;
    layout.compression = compression;
    if (compression != COMPRESSION_NONE && layout.bits >= 8 && rng_int(rng, 0, 2))
        layout.predictor = PREDICTOR_HORIZONTAL;
    layout.width = rng_int(rng, 1, side);
    layout.height = rng_int(rng, 1, side);
    layout.orientation = rng_int(rng, 0, 8);
    layout.tile = rng_int(rng, 0, 2) ? 0 : 16 * rng_int(rng, 1 + side / 100, 2 + side / 50);
    layout.strip_rows = rng_int(rng, 0, 1) * rng_int(rng, 1 + side / 10, side);
    layout.stored = index % 4 == 1 ? tiff_noise : index % 7 == 2 ? flat : grain;
    TIFF *tiff = tiff_begin(rng_int(rng, 0, 1) ? "wb" : "wl");
    if (rng_int(rng, 0, 1))
        tiff_add_page(tiff, LAYOUTS[0]);
    tiff_add_page(tiff, layout);
    return tiff_end(tiff);
}

TEST(every_layout_in_one_batch, .needs = NEED_GPU, .count = 3)
{
    const int sides[] = {5, 45, test_is_light() ? 20 : 700};
    Rng rng = {_i};
    Buffer files[COUNT_OF(LAYOUTS) * COUNT_OF(COMPRESSIONS)];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const size_t method = i / (_i ? COUNT_OF(LAYOUTS) : 2) % COUNT_OF(COMPRESSIONS);
        files[i] = random_file(i, COMPRESSIONS[method], sides[_i], &rng);
    }
    assert_gpu_decodes_all(files, COUNT_OF(files), &rng);
}

/* They have many clear codes or blocks, and the flat ones long strings. */
TEST(long_strips, .needs = NEED_GPU, .count = 2)
{
    TiffLayout layout = {PHOTOMETRIC_RGB, 4, 16, .compression = COMPRESSIONS[_i],
                         .width = test_is_light() ? 150 : 1500};
    layout.height = layout.width * 2 / 3;
    Buffer files[3];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        layout.stored = i == 0 ? flat : i == 1 ? grain : tiff_noise;
        layout.strip_rows = i ? layout.height * 2 / 3 : 0;
        files[i] = tiff_file("w", layout);
    }
    assert_gpu_decodes_all(files, COUNT_OF(files), &(Rng){3});
}

TEST(other_kinds_are_left_to_the_cpu, .needs = NEED_GPU)
{
    static const TiffLayout others[] = {
        {PHOTOMETRIC_RGB, 3, 8, .planar = true},
        {PHOTOMETRIC_RGB, 4, 8, 1, .extra_kinds = {EXTRASAMPLE_ASSOCALPHA}},
        {PHOTOMETRIC_RGB, 4, 8, 1, .extra_kinds = {EXTRASAMPLE_UNSPECIFIED}},
        {PHOTOMETRIC_RGB, 3, 8, .compression = COMPRESSION_PACKBITS},
        {PHOTOMETRIC_RGB, 3, 8, .compression = COMPRESSION_LZW, .fill_order = FILLORDER_LSB2MSB},
        {PHOTOMETRIC_RGB, 3, 8, .subfile_type = FILETYPE_REDUCEDIMAGE},
        {PHOTOMETRIC_SEPARATED, 4, .bits = 8},
        {PHOTOMETRIC_MINISWHITE, 1, .bits = 16},
        {PHOTOMETRIC_MINISBLACK, 1, .bits = 12},
        {PHOTOMETRIC_MINISBLACK, 1, 8, .sample_format = SAMPLEFORMAT_INT},
    };
    Buffer files[COUNT_OF(others)];
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = tiff_file("w", others[i]);
    ck_assert_str_eq(gpu_decode_all(files, COUNT_OF(files), &(Rng){4}), "----------");
}

/* LZW has no checksum, so much damage only changes pixels, and must do so as in libtiff. */
TEST(damage_harms_no_neighbour, .needs = NEED_GPU, .count = 2)
{
    enum { FIRST_STRIP = 8 };
    Rng rng = {10 + _i};
    Buffer files[256];
    const size_t count = test_is_light() ? 40 : COUNT_OF(files);
    for (size_t i = 0; i < count; i++) {
        files[i] = random_file(i, COMPRESSIONS[_i], 30, &rng);
        const size_t at = FIRST_STRIP + rng_next(&rng) % (files[i].size - FIRST_STRIP);
        if (i % 4)
            files[i].data[at] ^= 1 << rng_int(&rng, 0, 7);
    }
    const char *letters = gpu_decode_all(files, count, &rng);
    for (size_t i = 0; i < count; i += 4)
        ck_assert_int_eq(letters[i], 'y');
    ck_assert_ptr_nonnull(strchr(letters, 'n'));
}
