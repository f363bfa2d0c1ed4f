/* The PNG reader's pixels, against libpng's writer and OpenCV's reader. */
#include <glob.h>
#include <libdeflate.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/file.h"
#include "src/codec/convert.h"
#include "src/codec/png/read.h"
#include "tests/codec/png_files.h"

static void write_to(png_structp png, png_bytep bytes, size_t size)
{
    if (buffer_append(png_get_io_ptr(png), bytes, size))
        ck_abort_msg("out of memory");
}

/* Each row gets a filter from `lowest` to `highest`, and the IDAT chunks a random size. */
static Buffer libpng_file(const imgpipe_view *image, bool mask, int interlace, int lowest,
                          int highest, Rng *rng)
{
    static const int types[] = {0, PNG_COLOR_TYPE_GRAY, PNG_COLOR_TYPE_GA, PNG_COLOR_TYPE_RGB,
                                PNG_COLOR_TYPE_RGBA};
    const imgpipe_shape shape = image->shape;
    Buffer file = {0};
    png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, NULL, NULL, NULL);
    png_infop info = png_create_info_struct(png);
    png_set_write_fn(png, &file, write_to, NULL);
    png_set_compression_level(png, rng_int(rng, 0, 1));
    png_set_compression_buffer_size(png, 6 << rng_int(rng, 0, 14));
    png_set_filter(png, 0, PNG_ALL_FILTERS);
    png_set_IHDR(png, info, shape.width, shape.height,
                 mask ? 1 : 8 * format_sample_size(shape.format),
                 types[format_channels(shape.format)], interlace, 0, 0);
    png_write_info(png, info);
    png_set_packing(png);
    png_set_swap(png);
    const bool can_choose = shape.width > 1 && shape.height > 1; /* or libpng warns */
    for (int passes = png_set_interlace_handling(png); passes; passes--)
        for (int y = 0; y < shape.height; y++) {
            png_write_row(png, view_row(image, y));
            if (can_choose)
                png_set_filter(png, 0, PNG_FILTER_NONE << rng_int(rng, lowest, highest));
        }
    png_write_end(png, NULL);
    png_destroy_write_struct(&png, &info);
    test_defer(free, file.data);
    return file;
}

TEST(every_instruction_set_undoes_random_filters, .count = 108)
{
    Rng rng = {(uint64_t)_i};
    const int kind = _i % 9, filter = rng_int(&rng, 0, 9);
    const bool mask = kind == 8;
    const int widths[] = {rng_int(&rng, 1, 9), rng_int(&rng, 1, 100), rng_int(&rng, 100, 300),
                          mask ? 1500 : 128};
    const imgpipe_shape shape = {widths[_i % 4], _i % 5 ? rng_int(&rng, 1, 200) : 128,
                                 format_make(kind % 4 + 1, kind / 4 == 1)};
    const imgpipe_view pixels = _i % 7 < 3 ? view_dull(shape, &rng) : view_noise(shape, &rng);
    for (size_t i = 0; mask && i < shape_size(shape); i++)
        view_row(&pixels, 0)[i] = view_row(&pixels, 0)[i] % 2 * 255;
    const Buffer file =
        libpng_file(&pixels, mask, _i % 11 == 0, filter < 5 ? filter : 0, imin(filter, 4), &rng);
    Probe probe;
    ASSERT_OK(probe_bytes(file.data, file.size, &probe));
    for (Isa isa = ISA_PORTABLE; isa <= isa_best(); isa++) {
        imgpipe_image *image = image_new();
        ASSERT_OK(png_decode_with(isa, &probe, image, &(Remarks){0}));
        assert_same_pixels(&pixels, &image->view, isa_name(isa));
        ck_assert_int_eq(image->is_mask, mask);
    }
}

TEST(reads_the_valid_files_of_pngsuite, .needs = NEED_SHARED)
{
    glob_t found;
    ck_assert_int_eq(glob(shared_path("data/formats/pngsuite/[!x]*.png"), 0, NULL, &found), 0);
    ck_assert_uint_ge(found.gl_pathc, 162);
    for (char **path = found.gl_pathv; *path; path++) {
        const Buffer file = public_sample(test_printf("pngsuite/%s", path_name(*path)));
        imgpipe_image *ours = png_decoded(file, NULL), *theirs = image_new();
        ASSERT_OK(decode_png(file, true, theirs, &(Remarks){0}));
        const imgpipe_format format = theirs->view.shape.format;
        if (format_channels(format) == 1 && format_has_alpha(ours->view.shape.format)) {
            /* OpenCV ignores the transparent level of a gray file, which here is its corner's. */
            const int clear = view_get(&theirs->view, 0, 0, 0);
            for (int y = 0; y < ours->view.shape.height; y++)
                for (int x = 0; x < ours->view.shape.width; x++) {
                    const int level = view_get(&theirs->view, x, y, 0);
                    if (view_get(&ours->view, x, y, 0) != level ||
                        view_get(&ours->view, x, y, 1) != (level != clear) * format_max(format))
                        ck_abort_msg("%s differs at %d,%d", *path, x, y);
                }
            continue;
        }
        ASSERT_OK(image_set_format(theirs,
                                   format_make(format_channels(format), format_is_16bit(format))));
        assert_same_pixels(&theirs->view, &ours->view, *path);
        ck_assert_int_eq(ours->is_mask, strstr(*path, "0g01") != NULL);
    }
    globfree(&found);
}

TEST(reads_image_data_split_anywhere, .count = 2)
{
    const Buffer stream = deflated(LINES, sizeof(LINES), 1);
    Buffer file = small_png_start(_i);
    for (size_t i = 0; i < stream.size; i++)
        file = with_last_chunk(with_last_chunk(file, "IDAT", "", 0), "IDAT", stream.data + i, 1);
    const imgpipe_image *image = png_decoded(with_last_chunk(file, "IDAT", "", 0), NULL);
    for (int i = 0; i < 6; i++)
        ck_assert_int_eq(view_get(&image->view, i % 3, i / 3, 0), i + 1);
}

/* Stored blocks, of which as many empty ones follow as bring the stream to the limit, or past it.
 */
TEST(copies_image_data_only_up_to_a_limit, .count = 2)
{
    enum { SIDE = 8000, BLOCK = SIDE + 1, FILLED = 2 + SIDE * (5 + BLOCK) + 4 };
    const size_t empty = (CODEC_MAX_COPY - FILLED) / 5 + _i, size = FILLED + 5 * empty;
    Rng rng = {1};
    const imgpipe_view noise = view_noise((imgpipe_shape){SIDE, 7, IMGPIPE_GRAY8}, &rng);
    uint8_t *stream = test_alloc(size), *at = mempcpy(stream, "\x78\x01", 2);
    uint32_t sum = 1;
    for (int y = 0; y < SIDE; y++, at += BLOCK) {
        at = mempcpy(at, (uint8_t[]){0, BLOCK & 255, BLOCK >> 8, ~BLOCK & 255, ~BLOCK >> 8 & 255},
                     5);
        memcpy(at + 1, view_row(&noise, y % 7), SIDE);
        sum = libdeflate_adler32(sum, at, BLOCK);
    }
    for (size_t i = 1; i <= empty; i++)
        at = mempcpy(at, (uint8_t[]){i == empty, 0, 0, 255, 255}, 5);
    png_save_uint_32(at, sum);

    const imgpipe_image *image =
        png_decoded(with_last_chunk(bare_png(SIDE, SIDE, 0), "IDAT", stream, size), NULL);
    for (int y = 0; y < SIDE; y++)
        if (memcmp(view_row(&image->view, y), view_row(&noise, y % 7), SIDE) != 0)
            ck_abort_msg("row %d differs", y);
    ck_assert_int_eq(image->pixels.capacity < image->pixels.size / 2 * 3, _i);
}
