/* TIFF files that must be refused. */
#include <string.h>

#include "tests/codec/tiff_files.h"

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
