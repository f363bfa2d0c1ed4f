/* The chunks of a PNG that hold no pixels. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/codec/png/colour.h"
#include "src/codec/png/read.h"
#include "tests/codec/png_files.h"

#define EXIF "MM\0*\0\0\0\x08\0\1\x01\x12\0\3\0\0\0\1\0\1\0\0\0\0\0\0"
enum { EXIF_SIZE = sizeof(EXIF) - 1, EXIF_ORIENTATION = 19 };

TEST(turns_upright_by_exif_before_or_after_the_data, .count = 8)
{
    static const char *const upright[] = {"\1\2\3\4\5\6", "\3\2\1\6\5\4", "\6\5\4\3\2\1",
                                          "\4\5\6\1\2\3", "\1\4\2\5\3\6", "\4\1\5\2\6\3",
                                          "\6\3\5\2\4\1", "\3\6\2\5\1\4"};
    char marked[] = "Exif\0\0" EXIF, *exif = marked + 6;
    exif[EXIF_ORIENTATION] = (char)(_i + 1);
    const Buffer plain = small_png(false);
    const Buffer files[] = {with_chunk(plain, HEADER_END, "eXIf", exif, EXIF_SIZE),
                            with_last_chunk(plain, "eXIf", exif, EXIF_SIZE),
                            with_last_chunk(plain, "eXIf", marked, 6 + EXIF_SIZE)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const imgpipe_image *image = png_decoded(files[i], NULL);
        ck_assert_int_eq(image->view.shape.width, _i < 4 ? 3 : 2);
        ck_assert_mem_eq(image->pixels.data, upright[_i], 6);
        ck_assert_uint_eq(image->metadata.exif.size, EXIF_SIZE);
        ck_assert_mem_eq(image->metadata.exif.data, EXIF, EXIF_SIZE);
    }
}

static const struct {
    const char *name, *fields; /* after the keyword and its NUL */
    size_t size;
    bool is_deflated;
} texts[] = {{"tEXt", "", 0, false},
             {"zTXt", "\0", 1, true},
             {"iTXt", "\0\0en\0word\0", 10, false},
             {"iTXt", "\1\0\0\0", 4, true}};

static Buffer with_raw_profile(int kind, const char *type, const char *bytes, size_t size,
                               size_t stated)
{
    char *text = test_printf("\n%s\n%8zu", type, stated);
    for (size_t i = 0; i < size; i++)
        text = test_printf(i % 2 ? "%s%s%02X" : "%s%s%02x", text, i % 9 ? "" : "\n",
                           (uint8_t)bytes[i]);
    const Buffer body = texts[kind].is_deflated ? deflated(text, strlen(text), 1)
                                                : (Buffer){(uint8_t *)text, strlen(text), 0};
    char *chunk = test_alloc(100 + body.size);
    char *end = chunk + sprintf(chunk, "Raw profile type %s", type) + 1;
    end = mempcpy(mempcpy(end, texts[kind].fields, texts[kind].size), body.data, body.size);
    return with_last_chunk(small_png(false), texts[kind].name, chunk, (size_t)(end - chunk));
}

TEST(reads_exif_and_profiles_from_text, .count = COUNT_OF(texts))
{
    char marked[] = "Exif\0\0" EXIF, *exif = marked + 6;
    exif[EXIF_ORIENTATION] = 6;
    const Buffer files[] = {with_raw_profile(_i, "exif", exif, EXIF_SIZE, EXIF_SIZE),
                            with_raw_profile(_i, "exif", marked, 6 + EXIF_SIZE, 6 + EXIF_SIZE),
                            with_raw_profile(_i, "APP1", marked, 6 + EXIF_SIZE, 6 + EXIF_SIZE)};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const imgpipe_image *image = png_decoded(files[i], NULL);
        ck_assert_mem_eq(image->pixels.data, "\4\1\5\2\6\3", 6);
        ck_assert_uint_eq(image->metadata.exif.size, EXIF_SIZE);
        ck_assert_mem_eq(image->metadata.exif.data, EXIF, EXIF_SIZE);
    }
    const Buffer both = with_last_chunk(files[0], "eXIf", EXIF, EXIF_SIZE);
    ck_assert_int_eq(png_decoded(both, NULL)->view.shape.width, 3);
    ck_assert(
        !png_decoded(with_raw_profile(_i, "APP1", "http://ns", 9, 9), NULL)->metadata.exif.size);
    ck_assert(
        !png_decoded(with_raw_profile(_i, "exif", exif, 9, SIZE_MAX), "Exif")->metadata.exif.size);
    const Buffer profile =
        png_decoded(with_raw_profile(_i, "icc", "abc", 3, 3), NULL)->metadata.profile;
    ck_assert(profile.size == 3 && !memcmp(profile.data, "abc", 3));
}

TEST(carries_each_colour_chunk_to_png, .count = COLOUR_TAG_COUNT)
{
    const PngColourChunk *kind = &PNG_COLOUR_CHUNKS[_i];
    const char *data = "any thirty-two bytes will do here";
    const Buffer in = with_chunk(small_png(true), HEADER_END, kind->name, data, kind->size);
    put_bytes("in.png", in.data, in.size);
    expect_exit(0, "imgpipe in.png out.png --ops resize:200%");
    ck_assert_mem_eq(get_bytes("out.png").data + HEADER_END, in.data + HEADER_END, 12 + kind->size);

    imgpipe_image *image = png_decoded(in, NULL);
    ASSERT_OK(decode_png(small_png(true), false, image, &(Remarks){0}));
    ck_assert(!image->metadata.colour.has[_i]);
}

TEST(metadata_comes_back_as_it_was_written)
{
    enum { PROFILE_SIZE = 100000 };
    Rng rng = {1};
    const imgpipe_view noise = view_noise((imgpipe_shape){PROFILE_SIZE, 1, IMGPIPE_GRAY8}, &rng);
    const Metadata written = {
        300, 72.5, {view_row(&noise, 0), PROFILE_SIZE, 0}, .exif = {(uint8_t *)EXIF, EXIF_SIZE, 0}};
    Buffer file = {0};
    ASSERT_OK(png_codec.encode(png_decoded(small_png(false), NULL),
                               &(Encoding){FILE_PNG, .metadata = &written}, &file));
    test_defer(free, file.data);
    imgpipe_image *image = png_decoded(file, NULL);
    const Metadata *read = &image->metadata;
    ck_assert_double_eq(read->x_dpi, 300);
    ck_assert_double_eq_tol(read->y_dpi, 72.5, 0.0127);
    ck_assert_uint_eq(read->profile.size, PROFILE_SIZE);
    ck_assert(!memcmp(read->profile.data, written.profile.data, PROFILE_SIZE));
    ck_assert_mem_eq(read->exif.data, EXIF, EXIF_SIZE);

    /* Without a unit, pHYs gives only the shape of a pixel. */
    file = with_chunk(small_png(false), HEADER_END, "pHYs", "\0\0\0\1\0\0\0\2\0", 9);
    ASSERT_OK(decode_png(file, false, image, &(Remarks){0}));
    ck_assert(read->x_dpi == 0 && !read->profile.size && !read->exif.size);
}

TEST(drops_a_damaged_or_huge_profile)
{
    enum { HUGE_SIZE = (16 << 20) + 1 };
    const Buffer stream = deflated(test_alloc(HUGE_SIZE), HUGE_SIZE, 1);
    uint8_t *chunk = test_alloc(3 + stream.size);
    *chunk = 'p';
    memcpy(chunk + 3, stream.data, stream.size);
    const size_t sizes[] = {0, 1, 2, 3, 20, 3 + stream.size};
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        const Buffer file = with_chunk(small_png(false), HEADER_END, "iCCP", chunk, sizes[i]);
        ck_assert_uint_eq(png_decoded(file, "profile")->metadata.profile.size, 0);
    }
}

TEST(warns_of_an_animation)
{
    const uint8_t frame[26] = {[7] = 3, [11] = 2};
    const Buffer file = with_chunk(small_png(false), HEADER_END, "acTL", "\0\0\0\2\0\0\0\0", 8);
    const imgpipe_image *first =
        png_decoded(with_chunk(file, HEADER_END + 20, "fcTL", frame, 26), "first frame");
    ck_assert_mem_eq(first->pixels.data, "\1\2\3\4\5\6", 6);
    png_decoded(with_last_chunk(file, "fcTL", frame, 26), "still image");
}
