/* TIFF files that are flawed, but have every pixel, and those like them that lack some. */
#include <string.h>

#include "tests/codec/tiff_files.h"

static Buffer file_of_strip(TiffLayout layout, int fax_options, Buffer strip)
{
    TIFF *tiff = tiff_begin("wl");
    tiff_set_layout(tiff, layout);
    if (fax_options)
        TIFFSetField(tiff, TIFFTAG_GROUP3OPTIONS, fax_options);
    ck_assert(TIFFWriteRawStrip(tiff, 0, strip.data, (tmsize_t)strip.size) > 0);
    return tiff_end(tiff);
}

/* ---- Fax ---- */

enum { GROUP3_1D, GROUP3_2D, GROUP4, WIDTH = 16, HEIGHT = 12 };

#define EOL "000000000001"

/* Each letter is a line: g is good, s short, l long, c has a bad code, and e is the page's end. */
static Reading *read_fax(int coding, bool reversed, const char *lines)
{
    /* 8 white, and then 8, 4 or 9 black. In Group 4 they are coded in horizontal mode. */
    static const char *const starts[] = {EOL "10011", EOL "110011", "00110011"};
    static const char *const ends[] = {EOL EOL EOL EOL EOL EOL,
                                       EOL "1" EOL "1" EOL "1" EOL "1" EOL "1" EOL "1", EOL EOL};
    const char *text = "";
    for (; *lines; lines++)
        text = test_printf("%s%s%s", text, *lines == 'e' ? ends[coding] : starts[coding],
                           *lines == 'g'   ? "000101"
                           : *lines == 's' ? "011"
                           : *lines == 'l' ? "000100"
                           : *lines == 'c' ? "0000000011111"
                                           : "");
    const Buffer strip = {test_alloc(strlen(text) / 8 + 1), ceil_div(strlen(text), 8), 0};
    for (size_t i = 0; text[i]; i++)
        strip.data[i / 8] |= (text[i] - '0') << (reversed ? i % 8 : 7 - i % 8);
    const TiffLayout layout = {PHOTOMETRIC_MINISWHITE,
                               1,
                               1,
                               .width = WIDTH,
                               .height = HEIGHT,
                               .compression =
                                   coding == GROUP4 ? COMPRESSION_CCITTFAX4 : COMPRESSION_CCITTFAX3,
                               .fill_order = reversed * FILLORDER_LSB2MSB};
    return coding_read("auto", file_of_strip(layout, coding == GROUP3_2D, strip), 0);
}

TEST(reads_a_fax_with_bad_lines, .count = 6)
{
    static const char *const pages[] = {"gggggggggggge", "gggglggggggge", "lggggggggggle",
                                        "ggsgggcgggsge", "gggggggggggse"};
    const int coding = _i / 2;
    for (size_t i = 0; i < (coding == GROUP4 ? 3 : COUNT_OF(pages)); i++) {
        const Reading *read = read_fax(coding, _i % 2, pages[i]);
        ASSERT_OK(read->status);
        if (i)
            ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "bad lines");
        else
            ck_assert_ptr_null(warnings_text(&read->remarks.warnings));
        for (int y = 0; y < HEIGHT; y++) {
            const int black = pages[i][y] == 's' ? 4 : pages[i][y] == 'c' ? 0 : 8;
            for (int x = 0; x < WIDTH && pages[i][y] != 'l'; x++)
                ck_assert_int_eq(view_get(&read->image.view, x, y, 0),
                                 x >= 8 && x < 8 + black ? 0 : 255);
        }
    }
}

TEST(refuses_a_fax_that_lacks_lines_or_is_mostly_bad, .count = 6)
{
    static const char *const pages[] = {"ggggggggggge", "gggggggggge",  "ggglgge",      "ggglgg",
                                        "ggggggggggg",  "gggggggggggs", "glglglglgggge"};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        ASSERT_FAILS(read_fax(_i / 2, _i % 2, pages[i])->status, IMGPIPE_ERROR_DAMAGED, "TIFF");
}

/* ---- JPEG ---- */

/* The strip loses its end marker and `cut` bytes more, and gains the tail. */
static Buffer jpeg_with_tail(TiffLayout layout, size_t cut, Buffer tail)
{
    const Buffer file = tiff_file("wl", layout);
    const size_t kept = tiff_get32(tiff_value(file, TIFFTAG_STRIPBYTECOUNTS)) - 2 - cut;
    const Buffer longer = {test_alloc(file.size + kept + tail.size), file.size + kept + tail.size,
                           0};
    memcpy(longer.data, file.data, file.size);
    memcpy(longer.data + file.size, file.data + tiff_get32(tiff_value(file, TIFFTAG_STRIPOFFSETS)),
           kept);
    memcpy(longer.data + file.size + kept, tail.data, tail.size);
    tiff_set32(tiff_value(longer, TIFFTAG_STRIPOFFSETS), file.size);
    tiff_set32(tiff_value(longer, TIFFTAG_STRIPBYTECOUNTS), kept + tail.size);
    return longer;
}

static const TiffLayout jpegs[] = {
    {PHOTOMETRIC_YCBCR, 3, 8, .compression = COMPRESSION_JPEG},
    {PHOTOMETRIC_MINISBLACK, 1, 8, .compression = COMPRESSION_JPEG},
    {PHOTOMETRIC_SEPARATED, 4, 8, .compression = COMPRESSION_JPEG},
};

static const Buffer tails[] = {
    LITERAL(""),
    LITERAL("0123456789\xff\xd9"),
    LITERAL("\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\0\xff\xd9"),
    LITERAL("more spare bytes than any padding has\xff\xd9"),
    LITERAL("a trailer, and no end marker"),
    LITERAL("a trailer with \xff\x51 a false marker"),
};

TEST(reads_jpeg_with_data_after_its_last_block, .count = COUNT_OF(jpegs) * COUNT_OF(tails))
{
    const TiffLayout layout = jpegs[_i / COUNT_OF(tails)];
    const imgpipe_view *sound = &coding_read_well("auto", tiff_file("wl", layout))->image.view;
    const Reading *read = assert_reads_as(
        "auto", jpeg_with_tail(layout, 0, tails[_i % COUNT_OF(tails)]), sound->shape, sound->data);
    ck_assert_ptr_nonnull(warnings_text(&read->remarks.warnings));
}

TEST(refuses_jpeg_that_is_cut_whether_closed_or_not, .count = COUNT_OF(jpegs))
{
    for (size_t cut = 3; cut < 300; cut += 17)
        for (size_t end = 0; end <= 2; end += 2) {
            const Buffer file =
                jpeg_with_tail(jpegs[_i], cut, (Buffer){(uint8_t[]){0xff, 0xd9}, end, 0});
            ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "this TIFF");
        }
}
