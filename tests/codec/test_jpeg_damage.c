/* JPEG files that are cut, irregular, or past a limit. */
#include <string.h>

#include "src/codec/jpeg/jpeg.h"
#include "src/compare/compare.h"
#include "tests/codec/jpeg_files.h"

enum { SOF0 = 0xc0, SOS = 0xda, APP1 = JPEG_APP0 + 1 };

static Buffer cut_and_closed(Buffer file, size_t size)
{
    return with_bytes((Buffer){file.data, size, 0}, size, (uint8_t[]){0xff, JPEG_EOI}, 2);
}

/* A decoder may do without the last bits of a file, but then must give every pixel. */
static bool is_refused_or_whole(const char *codec, Buffer file, const imgpipe_view *whole)
{
    const size_t mark = test_mark();
    const Reading *read = coding_read(codec, file, 0);
    const bool right = read->status ? read->status == IMGPIPE_ERROR_DAMAGED
                                    : !compare_views(whole, &read->image.view);
    test_release(mark);
    return right;
}

/* A light run tries some of the places, and the prime keeps them apart from the file's own rhythm.
 */
static int stride(void)
{
    return test_is_light() ? 13 : 1;
}

TEST(refuses_a_file_cut_anywhere, .count = 2 * JPEG_KIND_COUNT)
{
    const char *codec = _i % 2 ? "opencv" : "auto";
    const Buffer file = jpeg_noise(JPEG_KINDS[_i / 2]);
    for (Buffer cut = {file.data, 3, 0}; cut.size < file.size - 2; cut.size += stride()) {
        const size_t mark = test_mark();
        if (coding_read(codec, cut, 0)->status != IMGPIPE_ERROR_DAMAGED ||
            !strstr(imgpipe_error(), "cut short"))
            ck_abort_msg("%zu of %zu bytes: %s", cut.size, file.size, imgpipe_error());
        test_release(mark);
    }
}

TEST(refuses_a_file_cut_anywhere_and_closed, .count = JPEG_KIND_COUNT)
{
    /* Arithmetic data may end early by design, so there the cut stays before the last scan. */
    const Buffer file = jpeg_noise(JPEG_KINDS[_i]);
    size_t end = file.size - 2;
    while (JPEG_KINDS[_i].arithmetic && (file.data[end] != 0xff || file.data[end + 1] != SOS))
        end--;
    const imgpipe_view *whole = coding_pixels(file);
    for (size_t size = 3; size < end; size += stride()) {
        const Buffer cut = cut_and_closed(file, size);
        if (!is_refused_or_whole("auto", cut, whole) || !is_refused_or_whole("opencv", cut, whole))
            ck_abort_msg("%zu of %zu bytes: %s", size, file.size, imgpipe_error());
    }
}

/* As a download leaves a file whose space was set aside first. */
TEST(refuses_a_file_that_ends_in_zeros, .count = JPEG_KIND_COUNT)
{
    const Buffer file = jpeg_noise(JPEG_KINDS[_i]);
    const imgpipe_view *whole = coding_pixels(jpeg_noise(JPEG_KINDS[_i]));
    for (size_t size = file.size - 1; size > 3; size--) {
        file.data[size] = 0;
        if (size % stride() == 0 && !is_refused_or_whole("auto", file, whole))
            ck_abort_msg("%zu of %zu bytes: %s", size, file.size, imgpipe_error());
    }
}

TEST(refuses_a_lost_restart_interval)
{
    Buffer file = jpeg_noise((JpegKind){.restart = 1});
    const size_t from = jpeg_find_marker(file, JPEG_RST0 + 1),
                 to = jpeg_find_marker(file, JPEG_RST0 + 2);
    memmove(file.data + from, file.data + to, file.size - to);
    file.size -= to - from;
    ASSERT_FAILS(coding_read("auto", file, 0)->status, IMGPIPE_ERROR_DAMAGED, "Corrupt");
}

TEST(a_thumbnails_end_is_not_the_files)
{
    const Buffer plain = jpeg_noise(JPEG_KINDS[0]), file = jpeg_with_segment(plain, APP1, plain);
    ASSERT_OK(compare_views(coding_pixels(plain), coding_pixels(file)));
    assert_cuts_are_refused("auto", file, file.size - 2);
}

TEST(survives_damage, .count = JPEG_KIND_COUNT)
{
    assert_survives_damage(jpeg_with_exif(jpeg_noise(JPEG_KINDS[_i]), exif_with_orientation(6)));
}

static void assert_quirk(Buffer file, const imgpipe_view *expected, const char *warning)
{
    for (int i = 0; i < 2; i++) {
        const Reading *read =
            assert_reads_as(i ? "opencv" : "auto", file, expected->shape, expected->data);
        if (warning)
            ASSERT_CONTAINS(warnings_text(&read->remarks.warnings), warning);
        else
            ck_assert_ptr_null(warnings_text(&read->remarks.warnings));
    }
}

TEST(reads_irregular_files_that_have_every_pixel, .count = 2)
{
    const Buffer file = jpeg_noise((JpegKind){.progressive = _i});
    const imgpipe_view *whole = coding_pixels(file);
    assert_quirk(with_bytes(file, file.size, file.data, 100), whole, NULL);
    assert_quirk((Buffer){file.data, file.size - 2, 0}, whole, "end marker");
    assert_quirk((Buffer){file.data, file.size - 1, 0}, whole, "end marker");
    assert_quirk(with_bytes(file, jpeg_find_marker(file, SOS), "stray", 5), whole, "stray");
    assert_quirk(with_bytes(file, file.size - 2, test_alloc(100), 100), whole, "stray");
}

/* Markers of every kind turn up in the noise. */
TEST(ignores_anything_after_the_last_block, .count = JPEG_KIND_COUNT)
{
    const Buffer file = jpeg_noise(JPEG_KINDS[_i]), open = {file.data, file.size - 2, 0};
    const imgpipe_view *whole = coding_pixels(file);
    const char *spare = "thirty-one bytes of spare data.";
    assert_quirk(with_bytes(file, open.size, spare, strlen(spare)), whole, "after the last block");
    if (JPEG_KINDS[_i].arithmetic)
        return;
    assert_quirk(with_bytes(open, open.size, test_alloc(99), 99), whole, "end marker");
    assert_quirk(with_bytes(open, open.size, file.data, file.size), whole, "after the last block");
    for (int code = 1; code < 256; code += stride()) {
        const size_t mark = test_mark();
        uint8_t *trailer = view_noise((imgpipe_shape){300, 1, IMGPIPE_GRAY8}, &(Rng){code}).data;
        memcpy(trailer + code % 3 * 20, (uint8_t[]){0xff, code}, 2);
        const Buffer trailed = with_bytes(open, open.size, trailer, 300);
        assert_reads_as(code % 8 ? "auto" : "opencv", trailed, whole->shape, whole->data);
        test_release(mark);
    }
}

TEST(a_trailer_does_not_mend_a_cut, .count = JPEG_KIND_COUNT)
{
    const Buffer file = jpeg_noise(JPEG_KINDS[_i]),
                 trailer = LITERAL("\xff\x23\xff\x23\xff\x23\xff\x23 a trailer");
    for (size_t size = 3; size < file.size - 12; size += 7)
        ck_assert(coding_read("auto", with_bytes(trailer, 0, file.data, size), 0)->status);
}

/* ---- Limits ---- */

TEST(refuses_too_many_scans_from_the_header)
{
    enum { SCANS_OF_GRAY = 6 };
    static const uint8_t scan[] = {0xff, SOS, 0, 8, 1, 1, 0, 1, 63, 0x10, 0};
    Buffer file = jpeg_noise((JpegKind){.space = JCS_GRAYSCALE, .progressive = true});
    for (int scans = SCANS_OF_GRAY; scans < JPEG_SCAN_LIMIT; scans++)
        file = with_bytes(file, file.size - 2, scan, sizeof(scan));
    ASSERT_OK(coding_inspect(file, &(Header){0}));
    ASSERT_FAILS(coding_inspect(with_bytes(file, file.size - 2, scan, sizeof(scan)), &(Header){0}),
                 IMGPIPE_ERROR_LIMIT, "256 scans");
}

TEST(counts_the_coefficients_of_several_scans_as_scratch, .count = JPEG_KIND_COUNT)
{
    const JpegKind kind = JPEG_KINDS[_i];
    const Buffer file = jpeg_noise(kind);
    Header header;
    ASSERT_OK(coding_inspect(file, &header));
    const size_t blocks = kind.space == JCS_GRAYSCALE ? 5 * 3 : 3 * 2 * 6;
    ck_assert_uint_eq(header.scratch,
                      kind.progressive || kind.scan_for_each_colour ? blocks * sizeof(JBLOCK) : 0);
}

TEST(refuses_too_many_pixels_from_the_header)
{
    enum { HEIGHT = 5, WIDTH = 7 };
    const Buffer file = jpeg_noise(JPEG_KINDS[0]);
    uint8_t *frame = file.data + jpeg_find_marker(file, SOF0);
    frame[HEIGHT] = frame[WIDTH] = 0x80;
    ASSERT_FAILS(coding_inspect(file, &(Header){0}), IMGPIPE_ERROR_LIMIT,
                 "32805x32791 is more than the limit");
}
