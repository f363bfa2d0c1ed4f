/* What the PNG reader refuses, and what it passes over. */
#include <string.h>

#include "tests/codec/png_files.h"

static const char *const invalid[][2] = {
    {"xc1n0g08", "colour type 1"},   {"xc9n2c08", "colour type 9"}, {"xcrn0g04", "signature"},
    {"xcsn0g01", "CRC of its IDAT"}, {"xd0n2c08", "bit depth 0"},   {"xd3n2c08", "bit depth 3"},
    {"xd9n2c08", "bit depth 99"},    {"xdtn0g01", "no image data"}, {"xhdn0g08", "CRC of its IHDR"},
    {"xlfn0g04", "signature"},       {"xs1n0g01", "signature"},     {"xs2n0g01", "signature"},
    {"xs4n0g01", "signature"},       {"xs7n0g01", "signature"},
};

TEST(names_the_faults_of_pngsuite, .count = COUNT_OF(invalid), .needs = NEED_SHARED)
{
    assert_damaged_png(public_sample(test_printf("pngsuite/%s.png", invalid[_i][0])),
                       invalid[_i][1]);
}

TEST(refuses_a_file_cut_anywhere, .count = 2)
{
    const Buffer file = with_last_chunk(small_png(_i), "tEXt", "a\0b", 3);
    for (size_t at = 8; at < file.size; at++)
        assert_damaged_png((Buffer){memcpy(test_alloc(at), file.data, at), at, at}, "cut short");
}

TEST(refuses_a_change_to_any_chunk_that_the_pixels_need, .count = 2)
{
    const Buffer file =
        with_lines(with_last_chunk(small_png_start(_i), "tRNS", "\0\1", 2), LINES, 8);
    for (size_t at = 8; at < file.size - 4; at++) {
        file.data[at] ^= 1 << at % 8;
        assert_damaged_png(file, "can't read this PNG");
        file.data[at] ^= 1 << at % 8;
    }
}

TEST(ignores_other_chunks_whose_crc_is_wrong, .count = 2)
{
    static const char *const names[] = {"tEXt", "pHYs", "iCCP", "eXIf", "prVt", "PLTE"};
    const imgpipe_view *whole = &png_decoded(small_png(_i), NULL)->view;
    for (size_t i = 0; i < COUNT_OF(names) - _i; i++) {
        const Buffer file =
            with_chunk(small_png(_i), HEADER_END, names[i], "\0\0\1\0\0\0\1\0\1", 9);
        file.data[HEADER_END + 8]++;
        const imgpipe_image *image = png_decoded(file, names[i]);
        assert_same_pixels(whole, &image->view, names[i]);
        ck_assert(image->metadata.x_dpi == 0 && !image->metadata.exif.size);
    }
    const Buffer file = small_png(_i);
    file.data[file.size - 1]++;
    assert_same_pixels(whole, &png_decoded(file, "IEND")->view, "IEND");
}

TEST(refuses_bad_data_under_good_crcs, .count = 2)
{
    const Buffer start = small_png_start(_i), stream = deflated(LINES, sizeof(LINES), 1);
    for (size_t size = 1; size < stream.size; size++)
        assert_damaged_png(with_last_chunk(start, "IDAT", stream.data, size), "cut short");
    assert_damaged_png(with_lines(start, LINES, sizeof(LINES) - 1), "cut short");
    assert_damaged_png(with_lines(start, "\0\1\1\1\5\1\1\1", 8), "filter");
    assert_damaged_png(with_lines(start, test_alloc(2 << 20), 2 << 20), "far more");
    png_decoded(with_lines(start, test_alloc(100), 100), "surplus");

    const Buffer half = with_last_chunk(start, "IDAT", stream.data, stream.size - 1);
    uint8_t *last = stream.data + stream.size - 1;
    assert_damaged_png(with_last_chunk(with_last_chunk(half, "tIME", "", 0), "IDAT", last, 1),
                       "tIME");
    ++*last;
    assert_damaged_png(with_last_chunk(half, "IDAT", last, 1), "Adler");
}

TEST(refuses_missing_and_unknown_chunks)
{
    assert_damaged_png(with_lines(bare_png(3, 2, PNG_COLOR_TYPE_PALETTE), LINES, 8), "palette");
    assert_damaged_png(with_last_chunk(small_png(false), "ABCD", "", 0), "ABCD");
    assert_damaged_png(with_chunk(small_png(false), 8, "tEXt", "", 0), "IHDR");
    assert_damaged_png(bare_png(0, 2, 0), "0x2");
    ASSERT_FAILS(decode_png(with_lines(bare_png(1 << 20, 1 << 20, 0), LINES, 8), false, image_new(),
                            &(Remarks){0}),
                 IMGPIPE_ERROR_LIMIT, "limit");
}

TEST(ignores_an_invalid_transparency_in_silence, .count = 2)
{
    const Buffer file =
        with_lines(with_last_chunk(small_png_start(_i), "tRNS", test_alloc(9), 9), LINES, 8);
    const imgpipe_image *image = png_decoded(file, NULL);
    ck_assert_int_eq(view_get(&image->view, 2, 1, 0), 6);
    ck_assert_int_eq(view_get(&image->view, 2, 1, _i ? 3 : 1), 255);
    put_bytes("in.png", file.data, file.size);
    ck_assert_str_eq(expect_exit(0, "imgpipe in.png out.png --quiet").err, "");
}
