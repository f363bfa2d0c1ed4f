#include <gif_lib.h>
#include <stdlib.h>

#include "tests/codec/jpeg_files.h"

typedef struct Recipe {
    int canvas_width, canvas_height, left, top;
    int transparent; /* 0 for none */
    int later_frames;
    bool interlaced, own_palette;
} Recipe;

enum { WIDTH = 7, HEIGHT = 11, COLOURS = 16 };

static int index_at(int x, int y)
{
    return (x * x + y) % COLOURS;
}

static int append(GifFileType *gif, const GifByteType *bytes, int size)
{
    return buffer_append(gif->UserData, bytes, size) ? 0 : size;
}

static Buffer gif_of(Recipe recipe)
{
    static const int interlaced_rows[HEIGHT] = {0, 8, 4, 2, 6, 10, 1, 3, 5, 7, 9};
    GifColorType colours[COLOURS], black[2] = {{0}};
    for (int i = 0; i < COLOURS; i++)
        colours[i] = (GifColorType){i, i + 50, i + 100};
    const ColorMapObject palette = {COLOURS, 4, false, colours}, other = {2, 1, false, black};
    Buffer file = {0};
    GifFileType *gif = EGifOpen(&file, append, NULL);
    EGifSetGifVersion(gif, true);
    ck_assert(EGifPutScreenDesc(gif, recipe.canvas_width, recipe.canvas_height, 8, 0,
                                recipe.own_palette ? &other : &palette));
    const GifByteType control[4] = {recipe.transparent != 0, 0, 0, recipe.transparent};
    for (int frame = 0; frame <= recipe.later_frames; frame++) {
        ck_assert(EGifPutExtension(gif, GRAPHICS_EXT_FUNC_CODE, sizeof(control), control));
        ck_assert(EGifPutImageDesc(gif, recipe.left, recipe.top, WIDTH, HEIGHT, recipe.interlaced,
                                   recipe.own_palette ? &palette : NULL));
        for (int i = 0; i < WIDTH * HEIGHT; i++) {
            const int y = recipe.interlaced ? interlaced_rows[i / WIDTH] : i / WIDTH;
            EGifPutPixel(gif, index_at(i % WIDTH + frame, y));
        }
    }
    ck_assert(EGifCloseFile(gif, NULL));
    test_defer(free, file.data);
    return file;
}

static const struct {
    Recipe recipe;
    imgpipe_shape shape;
} kinds[] = {
    {{WIDTH, .canvas_height = HEIGHT}, {WIDTH, HEIGHT, IMGPIPE_RGB8}},
    {{WIDTH, HEIGHT, .interlaced = true, .own_palette = true}, {WIDTH, HEIGHT, IMGPIPE_RGB8}},
    {{WIDTH, HEIGHT, .transparent = 5}, {WIDTH, HEIGHT, IMGPIPE_RGBA8}},
    {{12, 15, 3, 2, .later_frames = 2, .interlaced = true}, {12, 15, IMGPIPE_RGBA8}},
    {{0}, {WIDTH, HEIGHT, IMGPIPE_RGB8}},
};

TEST(draws_the_first_frame_on_its_canvas, .count = COUNT_OF(kinds))
{
    const Recipe recipe = kinds[_i].recipe;
    const imgpipe_view expected = view_blank(kinds[_i].shape);
    for (int i = 0; i < WIDTH * HEIGHT; i++) {
        const int x = i % WIDTH, y = i / WIDTH, index = index_at(x, y);
        const int alpha = recipe.transparent && index == recipe.transparent ? 0 : 255;
        for (int c = 0; c < format_channels(expected.shape.format); c++)
            view_set(&expected, recipe.left + x, recipe.top + y, c, c < 3 ? index + 50 * c : alpha);
    }
    const Buffer file = gif_of(recipe);
    const Reading *read = assert_reads_as("auto", file, expected.shape, expected.data);
    if (recipe.later_frames)
        ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "first frame");
    else
        ck_assert_ptr_null(warnings_text(&read->remarks.warnings));
    assert_survives_damage(file);
}

/* Enough pixels to fill the table many times, with strings both short and long. */
TEST(undoes_the_lzw_of_giflib, .count = 8)
{
    const int bits = _i + 1;
    const imgpipe_shape shape = {400, 300, IMGPIPE_GRAY8};
    const imgpipe_view indices = view_varied(shape, &(Rng){(uint64_t)_i});
    const imgpipe_view expected = view_blank(shape_as(shape, IMGPIPE_RGB8));
    GifColorType colours[256];
    for (int i = 0; i < 256; i++)
        colours[i] = (GifColorType){i, 0, 0};
    Buffer file = {0};
    GifFileType *gif = EGifOpen(&file, append, NULL);
    ck_assert(EGifPutScreenDesc(gif, shape.width, shape.height, bits, 0,
                                &(ColorMapObject){1 << bits, bits, false, colours}));
    ck_assert(EGifPutImageDesc(gif, 0, 0, shape.width, shape.height, false, NULL));
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            const int index = view_get(&indices, x, y, 0) >> (8 - bits);
            view_set(&expected, x, y, 0, index);
            EGifPutPixel(gif, (GifPixelType)index);
        }
    ck_assert(EGifCloseFile(gif, NULL));
    test_defer(free, file.data);
    assert_reads_as("auto", file, expected.shape, expected.data);
}

TEST(needs_everything_but_the_trailer)
{
    Buffer file = gif_of(kinds[0].recipe);
    file.size--;
    assert_cuts_are_refused("auto", file, file.size);
    ASSERT_CONTAINS(warnings_text(&coding_read_well("auto", file)->remarks.warnings), "end marker");

    Buffer animation = gif_of(kinds[3].recipe);
    animation.size -= 5;
    ASSERT_FAILS(coding_read("auto", animation, 0)->status, IMGPIPE_ERROR_DAMAGED, "cut short");
}

#define TWO_COLOURS "GIF89a\1\0\1\0\x80\0\0uvwxyz"
#define PLACE ",\0\0\0\0\1\0\1\0\0"
#define FRAME PLACE "\2"
#define INDEX_1 "\2\x4c\1\0"

static const struct {
    Buffer file;
    const char *pixel, *warning;
} odd[] = {
    {LITERAL(TWO_COLOURS "\0" FRAME INDEX_1 ";"), "xyz", "stray"},
    {LITERAL(TWO_COLOURS "!\xfe\1c\0??" FRAME INDEX_1 ";"), "xyz", "stray"},
    {LITERAL(TWO_COLOURS FRAME INDEX_1 "\0;"), "xyz", "stray"},
    {LITERAL(TWO_COLOURS PLACE "\x09\3\0\6\0\0;"), "xyz", "code size"},
    {LITERAL(TWO_COLOURS PLACE "\x0b\3\0\x18\0\0;"), "xyz", "code size"},
    {LITERAL("GIF89a\1\0\1\0\0\0\0" FRAME INDEX_1 ";"), "\1\1\1", "no palette"},
};

TEST(reads_odd_files_with_a_warning, .count = COUNT_OF(odd))
{
    const Reading *read =
        assert_reads_as("auto", odd[_i].file, (imgpipe_shape){1, 1, IMGPIPE_RGB8}, odd[_i].pixel);
    ASSERT_CONTAINS(read->remarks.warnings.text, odd[_i].warning);
}

static const struct {
    Buffer file;
    const char *cause;
} bad[] = {
    {LITERAL(TWO_COLOURS ";"), "no first frame"},
    {LITERAL(TWO_COLOURS "?"), "cut short"},
    {LITERAL(TWO_COLOURS FRAME "\2\x5c\1\0;"), "outside the palette"},
    {LITERAL(TWO_COLOURS FRAME "\1\x2c\0;"), "data is damaged"},
    {LITERAL(TWO_COLOURS PLACE "\x0c\2\0\0\0;"), "code size"},
    {LITERAL(TWO_COLOURS FRAME "\2\x44\0\0\0\0"), "cut short"},
};

TEST(names_what_is_wrong, .count = COUNT_OF(bad))
{
    ASSERT_FAILS(coding_read("auto", bad[_i].file, 0)->status, IMGPIPE_ERROR_DAMAGED,
                 bad[_i].cause);
}
