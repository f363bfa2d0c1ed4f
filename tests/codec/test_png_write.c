/* The PNG writer, with libpng as its reader. */
#include <png.h>
#include <string.h>

#include "kernels/png/deflate.h"
#include "src/codec/png/write.h"
#include "tests/harness/patches.h"

static void read_from(png_structp png, png_bytep to, size_t size)
{
    Buffer *rest = png_get_io_ptr(png);
    ck_assert_uint_le(size, rest->size);
    memcpy(to, rest->data, size);
    rest->data += size;
    rest->size -= size;
}

static void complain(png_structp png, png_const_charp message)
{
    (void)png;
    ck_abort_msg("libpng: %s", message);
}

static void assert_reads_back(Buffer file, const imgpipe_view *image, bool bilevel)
{
    png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, NULL, complain, complain);
    png_infop info = png_create_info_struct(png);
    png_set_read_fn(png, &file, read_from);
    png_read_png(png, info, PNG_TRANSFORM_EXPAND | PNG_TRANSFORM_SWAP_ENDIAN, NULL);
    ck_assert_uint_eq(file.size, 0);
    ck_assert_uint_eq(png_get_rowbytes(png, info), shape_row_size(image->shape));
    ck_assert_int_eq(png_get_image_height(png, info), image->shape.height);
    ck_assert_int_eq(file.data[-(ptrdiff_t)file.capacity + 24] == 1, bilevel);
    for (int y = 0; y < image->shape.height; y++)
        if (memcmp(png_get_rows(png, info)[y], view_row(image, y), shape_row_size(image->shape)) !=
            0)
            ck_abort_msg("row %d of %dx%d %s differs", y, image->shape.width, image->shape.height,
                         format_name(image->shape.format));
    png_destroy_read_struct(&png, &info, NULL);
}

static Buffer encode(Isa isa, const imgpipe_view *image, bool bilevel)
{
    Buffer file = {0};
    ASSERT_OK(png_encode_with(
        isa, image, &(Encoding){FILE_PNG, 0, bilevel, .metadata = &(Metadata){0}}, &file));
    test_defer(imgpipe_free, file.data);
    return (Buffer){file.data, file.size, file.size};
}

TEST(every_instruction_set_writes_one_right_file, .count = 60)
{
    Rng rng = {(uint64_t)_i};
    const bool bilevel = _i % 3 == 0;
    const imgpipe_format format =
        bilevel ? IMGPIPE_GRAY8 : format_as_rgb(ALL_FORMATS[rng_int(&rng, 0, FORMAT_COUNT - 1)]);
    const int widths[] = {rng_int(&rng, 1, 9), rng_int(&rng, 1, 700), 257, 20011};
    const int width = widths[_i % 4];
    const imgpipe_shape shape = {width, rng_int(&rng, 1, imin(400000 / width, 600)), format};
    const imgpipe_view image = view_patches(shape, bilevel, &rng);
    const Buffer file = encode(ISA_PORTABLE, &image, bilevel);
    assert_reads_back(file, &image, bilevel);
    for (Isa isa = ISA_AVX2; isa <= isa_best(); isa++) {
        const Buffer other = encode(isa, &image, bilevel);
        ck_assert(other.size == file.size && !memcmp(other.data, file.data, file.size));
    }
}

TEST(ends_on_the_edge_of_a_block_and_splits_large_data)
{
    Rng rng = {1};
    const imgpipe_shape shapes[] = {{SEGMENT_SIZE - 1, 2 * BLOCK_SEGMENTS, IMGPIPE_GRAY8},
                                    {1500, 1000, IMGPIPE_RGB16}};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const imgpipe_view image = view_noise(shapes[i], &rng);
        assert_reads_back(encode(isa_best(), &image, false), &image, false);
    }
}

/* Amid stripes, noise gets codes so long that a group of them overflows a word. */
TEST(writes_long_codes_in_a_row)
{
    Rng rng = {1};
    const imgpipe_view image = view_noise((imgpipe_shape){30000, 1, IMGPIPE_GRAY8}, &rng);
    for (int x = 100; x < image.shape.width - 100; x++)
        view_row(&image, 0)[x] = x % 2;
    for (Isa isa = ISA_PORTABLE; isa <= isa_best(); isa++)
        assert_reads_back(encode(isa, &image, false), &image, false);
}

/* Fibonacci counts give the deepest tree there is. */
TEST(limits_code_lengths_and_keeps_the_code_complete)
{
    enum { SYMBOLS = 21 };
    uint32_t keys[SYMBOLS], work[SYMBOLS], counts[MAX_CODE_LENGTH + 1], space = 0, codes = 0;
    for (uint32_t i = 0, a = 1, b = 2; i < SYMBOLS; i++, b += a, a = b - a)
        keys[i] = symbol_key((int)i, a);
    count_code_lengths(keys, SYMBOLS, work, counts);
    for (int length = 1; length <= MAX_CODE_LENGTH; length++) {
        codes += counts[length];
        space += counts[length] << (MAX_CODE_LENGTH - length);
    }
    ck_assert_uint_eq(codes, SYMBOLS);
    ck_assert_uint_eq(space, 1 << MAX_CODE_LENGTH);
}
