#include <string.h>

#include "tests/codec/coding.h"

typedef struct Recipe {
    int header_size, bits, compression;
    imgpipe_shape shape;
    Buffer table, data; /* the table is a palette, or masks that lie at 54 with any header */
    const char *samples;
    bool top_down;
} Recipe;

static void put(Buffer file, size_t at, size_t width, int64_t value)
{
    for (size_t i = 0; i < width; i++)
        file.data[at + i] = (uint8_t)((uint64_t)value >> 8 * i);
}

static Buffer bmp_of(Recipe recipe)
{
    const size_t header_end = 14 + recipe.header_size, table = recipe.bits > 8 ? 54 : header_end;
    const size_t start = size_max(header_end, table + recipe.table.size);
    const Buffer file = {test_alloc(start + recipe.data.size), start + recipe.data.size, 0};
    const size_t side = recipe.header_size == 12 ? 2 : 4;
    put(file, 0, 2, 'B' | 'M' << 8);
    put(file, 10, 4, (int64_t)start);
    put(file, 14, 4, recipe.header_size);
    put(file, 18, side, recipe.shape.width);
    put(file, 18 + side, side, recipe.top_down ? -recipe.shape.height : recipe.shape.height);
    put(file, 18 + 2 * side, 4, 1 | recipe.bits << 16);
    put(file, 30, side == 4 ? 4 : 0, recipe.compression);
    memcpy(file.data + table, recipe.table.data, recipe.table.size);
    memcpy(file.data + start, recipe.data.data, recipe.data.size);
    return file;
}

#define NONE LITERAL("")
#define GRAYS LITERAL("aaa\0bbb\0ccc\0")
#define RGBA_MASKS LITERAL("\xff\0\0\0\0\xff\0\0\0\0\xff\0\0\0\0\xff")

/* clang-format off */
static const Recipe good[] = {
    {40, 24, 0, {1, 2, IMGPIPE_RGB8}, NONE, LITERAL("fed.cba."), "abcdef", false},
    {124, 24, 0, {1, 2, IMGPIPE_RGB8}, NONE, LITERAL("cba.fed."), "abcdef", true},
    /* The fourth byte: padding, whatever it holds, and alpha where the header has its mask. */
    {40, 32, 0, {2, 1, IMGPIPE_RGB8}, NONE, LITERAL("cba\0fed\0"), "abcdef", false},
    {40, 32, 0, {2, 1, IMGPIPE_RGB8}, NONE, LITERAL("cba\xffzyx\xff"), "abcxyz", false},
    {40, 32, 0, {1, 2, IMGPIPE_RGB8}, NONE, LITERAL("fed\0cba\xff"), "abcdef", false},
    {124, 32, 0, {1, 2, IMGPIPE_RGB8}, NONE, LITERAL("fed?cba!"), "abcdef", false},
    {124, 32, 0, {1, 2, IMGPIPE_RGBA8}, RGBA_MASKS, LITERAL("fed?cba!"), "abc!def?", false},
    /* Bit fields. */
    {108, 32, 3, {1, 1, IMGPIPE_RGBA8}, RGBA_MASKS, LITERAL("abcd"), "abcd", false},
    {40, 32, 6, {1, 1, IMGPIPE_RGBA8}, RGBA_MASKS, LITERAL("abcd"), "abcd", false},
    {40, 32, 3, {1, 1, IMGPIPE_RGB8}, RGBA_MASKS, LITERAL("abcd"), "abc", false},
    {108, 32, 3, {1, 1, IMGPIPE_RGB8}, RGBA_MASKS, LITERAL("abc\0"), "abc", false},
    {40, 32, 3, {1, 1, IMGPIPE_RGB8}, LITERAL("\0\0\xf0\x3f\0\xfc\x0f\0\xff\x03\0\0"),
     LITERAL("\0\0\xf8\x3f"), "\xff\x80\0", false},
    {40, 16, 0, {2, 1, IMGPIPE_RGB8}, NONE, LITERAL("\xff\x7f\x03\x40"), "\xff\xff\xff\x84\0\x19", false},
    {124, 16, 3, {1, 1, IMGPIPE_RGB8}, LITERAL("\0\xf8\0\0\xe0\x07\0\0\x1f\0\0\0"),
     LITERAL("\0\xfc.."), "\xff\x82\0", false},
    /* Palettes. */
    {40, 1, 0, {9, 1, IMGPIPE_GRAY8}, LITERAL("\xff\xff\xff\0\0\0\0\0"), LITERAL("\x7f\x80.."),
     "\xff\0\0\0\0\0\0\0\0", false},
    {40, 2, 0, {3, 1, IMGPIPE_GRAY8}, GRAYS, LITERAL("\x87..."), "cab", false},
    {40, 4, 0, {3, 1, IMGPIPE_GRAY8}, GRAYS, LITERAL("\x20\x1f.."), "cab", false},
    {40, 8, 0, {2, 1, IMGPIPE_RGB8}, LITERAL("cba\0fed\0"), LITERAL("\1\0.."), "defabc", false},
    {12, 1, 0, {2, 1, IMGPIPE_RGB8}, LITERAL("cbafed"), LITERAL("\x80..."), "defabc", false},
    /* Runs, with listed pixels, a jump, a run into the padding, and an early end. */
    {40, 8, 1, {3, 3, IMGPIPE_GRAY8}, GRAYS, LITERAL("\0\3\2\1\2.\0\0\0\2\1\1\3\1\0\1"), "abbaaacbc", false},
    {40, 4, 2, {5, 3, IMGPIPE_GRAY8}, GRAYS, LITERAL("\0\5\x21\x02\x10.\0\0\3\x12\0\1"),
     "aaaaabcbaacbacb", false},
};
/* clang-format on */

TEST(reads_every_kind, .count = COUNT_OF(good))
{
    const Buffer file = bmp_of(good[_i]);
    const Reading *read = assert_reads_as("auto", file, good[_i].shape, good[_i].samples);
    ck_assert_int_eq(read->image.is_mask,
                     good[_i].bits == 1 && good[_i].shape.format == IMGPIPE_GRAY8);
    assert_cuts_are_refused("auto", file, file.size);
    assert_survives_damage(file);
}

static void assert_refused(Recipe recipe, imgpipe_status status, const char *cause)
{
    ASSERT_FAILS(coding_read("auto", bmp_of(recipe), 0)->status, status, cause);
}

TEST(names_what_is_wrong)
{
    Recipe recipe = {40, 8, 0, {1, 1, IMGPIPE_GRAY8}, GRAYS, .data = LITERAL("\3...")};
    assert_refused(recipe, IMGPIPE_ERROR_DAMAGED, "outside the palette");
    recipe.compression = 5;
    assert_refused(recipe, IMGPIPE_ERROR_UNSUPPORTED, "compression 5");
    recipe.compression = 1;
    recipe.data = (Buffer)LITERAL("\5\1\0\1");
    assert_refused(recipe, IMGPIPE_ERROR_DAMAGED, "outside the image");
    recipe.data = (Buffer)LITERAL("\0\0\1\1\0\1");
    assert_refused(recipe, IMGPIPE_ERROR_DAMAGED, "outside the image");
    recipe.shape.width = recipe.shape.height = INT32_MAX;
    assert_refused(recipe, IMGPIPE_ERROR_LIMIT, "--max-pixels");
    recipe.shape.height = INT32_MIN;
    assert_refused(recipe, IMGPIPE_ERROR_DAMAGED, "header");
}

TEST(warns_if_the_unused_byte_could_be_alpha)
{
    Recipe recipe = {40, 32, 0, {2, 1, IMGPIPE_RGB8}, NONE, .data = LITERAL("cba\0fed\0")};
    ck_assert_str_eq(coding_read_well("auto", bmp_of(recipe))->remarks.warnings.text, "");
    recipe.data = (Buffer)LITERAL("cba\0fed?");
    ASSERT_CONTAINS(coding_read_well("auto", bmp_of(recipe))->remarks.warnings.text, "fourth byte");
}

TEST(reads_an_embedded_profile)
{
    const Buffer file =
        bmp_of((Recipe){124, 24, 0, {1, 1, IMGPIPE_RGB8}, NONE, .data = LITERAL("abc.profile")});
    put(file, 70, 4, 0x4d424544);
    put(file, 126, 4, 124 + 4);
    put(file, 130, 4, 7);
    const Buffer profile = coding_read_well("auto", file)->image.metadata.profile;
    ck_assert_uint_eq(profile.size, 7);
    ck_assert_mem_eq(profile.data, "profile", 7);
    assert_cuts_are_refused("auto", file, file.size);
}

TEST(writes_the_bytes_of_opencv_and_the_resolution, .count = FORMAT_COUNT)
{
    imgpipe_image image = {.view =
                               view_noise((imgpipe_shape){5 + _i, 3, ALL_FORMATS[_i]}, &(Rng){1})};
    const Buffer ours = coding_write("auto", &image, FILE_BMP, 0);
    const Buffer theirs = coding_write("opencv", &image, FILE_BMP, 0);
    ck_assert_uint_eq(ours.size, theirs.size);
    ck_assert_mem_eq(ours.data, theirs.data, ours.size);

    image.metadata = (Metadata){.x_dpi = 300, .y_dpi = 25.4};
    const Reading *read = coding_read_well("auto", coding_write("auto", &image, FILE_BMP, 0));
    ck_assert_double_eq(read->image.metadata.x_dpi, 300);
    ck_assert_double_eq_tol(read->image.metadata.y_dpi, 25.4, 1e-9);
}
