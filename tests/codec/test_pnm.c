#include <string.h>

#include "tests/codec/coding.h"

static const struct {
    Buffer file;
    imgpipe_shape shape;
    const void *samples;
} good[] = {
    {LITERAL("P1 3 2\n101\n0 # a\n1 1"), {3, 2, IMGPIPE_GRAY8}, "\0\xff\0\xff\0\0"},
    {LITERAL("P4\n3 2\n\xbf\x60"), {3, 2, IMGPIPE_GRAY8}, "\0\xff\0\xff\0\0"},
    {LITERAL("P4 9 1 \x7f\x7f"), {9, 1, IMGPIPE_GRAY8}, "\xff\0\0\0\0\0\0\0\xff"},
    {LITERAL("P2\r\n# a 7\r\n3#b\n1\r\n100\r\n0 50 100"), {3, 1, IMGPIPE_GRAY8}, "\0\x80\xff"},
    {LITERAL("P3 1 1 255 10 200 3\n"), {1, 1, IMGPIPE_RGB8}, "\x0a\xc8\x03"},
    {LITERAL("P5 3 1 255\n\n #"), {3, 1, IMGPIPE_GRAY8}, "\n #"},
    {LITERAL("P5 3 1 15#a\n\0\x01\x0f"), {3, 1, IMGPIPE_GRAY8}, "\0\x11\xff"},
    {LITERAL("P2 2 1 256 1 256"), {2, 1, IMGPIPE_GRAY16}, (uint16_t[]){256, 65535}},
    {LITERAL("P5 2 1 65534\n\xff\xfe\0\x01"), {2, 1, IMGPIPE_GRAY16}, (uint16_t[]){65535, 1}},
    {LITERAL("P6 1 1 1023\n\x03\xff\x02\0\0\0"),
     {1, 1, IMGPIPE_RGB16},
     (uint16_t[]){65535, 32800, 0}},
};

TEST(reads_every_kind_to_the_full_range, .count = COUNT_OF(good))
{
    const Buffer file = good[_i].file;
    const Reading *read = assert_reads_as("auto", file, good[_i].shape, good[_i].samples);
    ck_assert_ptr_null(warnings_text(&read->remarks.warnings));
    ck_assert_int_eq(read->image.is_mask, file.data[1] == '1' || file.data[1] == '4');
    assert_cuts_are_refused("auto", file, file.size);
    assert_survives_damage(file);
}

static const struct {
    Buffer file;
    const char *cause;
} bad[] = {
    {LITERAL("P5 1 1 100\n\x65"), "101, which is above its maxval"},
    {LITERAL("P5 1 1 256\n\x01\x01"), "257, which is above its maxval"},
    {LITERAL("P2 1 1 255 256\n"), "above its maxval"},
    {LITERAL("P1 1 1 2"), "above its maxval"},
    {LITERAL("P2 1 1 0 0\n"), "maxval is 0"},
    {LITERAL("P2 1 1 65536 0\n"), "maxval is 65536"},
    {LITERAL("P2 2 1 255 1 -1\n"), "not a number"},
    {LITERAL("P2 1 1 255 1.5\n"), "not a number"},
    {LITERAL("P5 2147483648 1 255\n"), "too large"},
    {LITERAL("P5 0 1 255\n"), "no pixels"},
};

TEST(names_what_is_wrong, .count = COUNT_OF(bad))
{
    ASSERT_FAILS(coding_read("auto", bad[_i].file, 0)->status, IMGPIPE_ERROR_DAMAGED,
                 bad[_i].cause);
}

TEST(warns_of_a_second_image)
{
    const Buffer file = LITERAL("P5 1 1 255\naP5 1 1 255\nb");
    const Reading *read = assert_reads_as("auto", file, (imgpipe_shape){1, 1, IMGPIPE_GRAY8}, "a");
    ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), "follows the first image");
}

TEST(writes_the_bytes_of_opencv, .count = FORMAT_COUNT)
{
    const imgpipe_image image = {.view =
                                     view_noise((imgpipe_shape){7, 3, ALL_FORMATS[_i]}, &(Rng){1})};
    const Buffer ours = coding_write("auto", &image, FILE_PNM, 0);
    const Buffer theirs = coding_write("opencv", &image, FILE_PNM, 0);
    ck_assert_uint_eq(ours.size, theirs.size);
    ck_assert_mem_eq(ours.data, theirs.data, ours.size);
    if (!format_has_alpha(ALL_FORMATS[_i]))
        assert_reads_as("auto", ours, image.view.shape, image.view.data);
}
