/* A JPEG's region, and its reductions. */
#include "src/engine/options.h"
#include "tests/codec/jpeg_files.h"

static Buffer random_file(Rng *rng)
{
    const int width = rng_int(rng, 1, 150), height = rng_int(rng, 1, 150);
    const imgpipe_format format = rng_int(rng, 0, 3) ? IMGPIPE_RGB8 : IMGPIPE_GRAY8;
    const imgpipe_view pixels = view_varied((imgpipe_shape){width, height, format}, rng);
    JpegKind kind = rng_int(rng, 0, 1) ? jpeg_kind_progressive(rng) : jpeg_kind_random(rng);
    kind.across = rng_int(rng, 0, 4) ? kind.across : 4;
    return jpeg_file(&pixels, kind);
}

TEST(a_region_changes_neither_its_pixels_nor_the_verdict, .count = 3)
{
    Rng rng = {_i};
    for (int i = 0; i < (test_is_light() ? 60 : 600); i++) {
        const Buffer file = random_file(&rng);
        if (i % 2)
            file.data[file.size - 1 - rng_next(&rng) % (file.size / 2)] ^= 1 << rng_int(&rng, 0, 7);
        CodecOptions options = options_default().codec;
        options.reduction = imax(rng_int(&rng, -2, MAX_REDUCTION), 0);
        const Reading *whole = coding_read_with(options, file, 0);
        options.region =
            whole->status ? (Box){0, 0, 1, 1} : box_random(whole->image.view.shape, &rng);
        const Reading *part = coding_read_with(options, file, 0);
        ck_assert_int_eq(part->status, whole->status);
        ck_assert_pstr_eq(warnings_text(&part->remarks.warnings),
                          warnings_text(&whole->remarks.warnings));
        if (whole->status)
            continue;
        const imgpipe_view expected = view_within(&whole->image.view, options.region),
                           actual = view_within(&part->image.view, options.region);
        assert_same_pixels(&expected, &actual, test_printf("file %d", i));
    }
}
