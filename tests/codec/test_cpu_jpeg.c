/* The CPU's JPEG kernels give libjpeg's pixels, verdicts and bytes, on each instruction set. */
#include <string.h>

#include "src/codec/jpeg/jpeg.h"
#include "tests/codec/jpeg_files.h"

enum { VECTOR_BACKENDS = 1 << BACKEND_AVX2 | 1 << BACKEND_AVX512 };

static Isa isa_of(Backend backend)
{
    return backend == BACKEND_AVX512 ? ISA_AVX512 : ISA_AVX2;
}

/* ---- Reading ---- */

static void release_reading(void *reading)
{
    image_release(&((Reading *)reading)->image);
}

static Reading *read_with(Isa isa, Buffer file, Portion portion)
{
    Reading *reading = test_alloc(sizeof(*reading));
    test_defer(release_reading, reading);
    const Probe probe = {file.data, file.size, .type = FILE_JPEG};
    reading->status = jpeg_decode_with(isa, &probe, portion, &reading->image, &reading->remarks);
    return reading;
}

/* Beside libjpeg's reading of the whole, in a random region if `rng` is given. Returns whether
 * the kernels did the work. */
static bool reads_alike(Backend backend, Buffer file, int reduction, Rng *rng)
{
    Header header = {0};
    if (jpeg_inspect(&(Probe){file.data, file.size, .type = FILE_JPEG}, 0, &header) ||
        shape_pixels(header.shape) > 1 << 25)
        return false;
    const size_t mark = test_mark();
    const imgpipe_shape shape = shape_reduced(header.shape, reduction);
    const Box whole = {0, 0, shape.width, shape.height}, box = rng ? box_random(shape, rng) : whole;
    const Reading *expected = read_with(ISA_PORTABLE, file, (Portion){reduction, whole});
    const Reading *actual = read_with(isa_of(backend), file, (Portion){reduction, box});
    ck_assert_ptr_null(expected->remarks.decoder);
    const bool is_ours = actual->remarks.decoder;
    ck_assert_int_eq(actual->status, expected->status);
    ck_assert_str_eq(actual->remarks.warnings.text, expected->remarks.warnings.text);
    if (!actual->status) {
        const imgpipe_view wanted = view_within(&expected->image.view, box);
        const imgpipe_view got = view_within(&actual->image.view, box);
        assert_same_pixels(&wanted, &got, test_printf("reduction %d", reduction));
    }
    test_release(mark);
    return is_ours;
}

static Buffer random_file(Rng *rng, int width, int height)
{
    const imgpipe_shape shape = {rng_int(rng, 1, width), rng_int(rng, 1, height),
                                 rng_int(rng, 0, 3) ? IMGPIPE_RGB8 : IMGPIPE_GRAY8};
    const imgpipe_view pixels =
        rng_int(rng, 0, 2) ? view_varied(shape, rng) : view_scene(shape, rng);
    return jpeg_file(&pixels, jpeg_kind_random(rng));
}

TEST(random_kinds_at_each_reduction, .count = 4, .backends = VECTOR_BACKENDS)
{
    static const int widths[] = {20, 90, 400, 4500}, heights[] = {20, 90, 300, 24};
    Rng rng = {_i};
    for (int i = 0; i < (_i < 2 ? 80 : 12); i++) {
        const Buffer file = random_file(&rng, widths[_i], heights[_i]);
        for (int reduction = 0; reduction <= MAX_REDUCTION; reduction++) {
            ck_assert(reads_alike(backend, file, reduction, NULL));
            ck_assert(reads_alike(backend, file, reduction, &rng));
        }
    }
}

TEST(long_streams_and_intervals_of_any_length, .backends = VECTOR_BACKENDS)
{
    static const int restarts[] = {0, 1, 7, 100, 600};
    const imgpipe_view pixels = view_noise((imgpipe_shape){500, 400, IMGPIPE_RGB8}, &(Rng){1});
    for (size_t i = 0; i < COUNT_OF(restarts); i++) {
        const JpegKind kind = {100 - 10 * (int)i, 2, 2, .restart = restarts[i]};
        ck_assert(reads_alike(backend, jpeg_file(&pixels, kind), 0, NULL));
    }
}

/* A reader that is out of step may stay so, and with codes of one bit a subsequence overflows. */
TEST(blank_pages, .count = 4, .backends = VECTOR_BACKENDS)
{
    const imgpipe_shape shape = {2480, 2000, _i % 2 ? IMGPIPE_RGB8 : IMGPIPE_GRAY8};
    const imgpipe_view page = view_blank(shape);
    memset(page.data, 255, shape_size(shape));
    ck_assert(reads_alike(backend, jpeg_file(&page, (JpegKind){90, 2, 2, .own_tables = _i / 2}),
                          MAX_REDUCTION, NULL));
}

TEST(damage_gets_libjpegs_verdict, .count = 3, .backends = VECTOR_BACKENDS)
{
    enum { FILES = 12, TRIES = 25 };
    Rng rng = {20 + _i};
    int taken = 0;
    for (int i = 0; i < FILES; i++) {
        const Buffer sound = random_file(&rng, 150, 100);
        for (int k = 0; k < TRIES; k++) {
            Buffer file = {memcpy(test_alloc(sound.size), sound.data, sound.size), sound.size, 0};
            const size_t at = 4 + rng_next(&rng) % (file.size - 4);
            if (_i == 0) {
                file.data[at] ^= 1 << rng_int(&rng, 0, 7);
            } else if (_i == 1) {
                for (size_t j = at; j < size_min(at + 20, file.size - 2); j++)
                    file.data[j] = (uint8_t)rng_int(&rng, 0, 254);
            } else {
                file.size = at;
                memcpy(file.data + at - 2, "\xff\xd9", 2);
            }
            taken += reads_alike(backend, file, k % 4, k % 3 ? NULL : &rng);
        }
    }
    ck_assert_int_lt(taken, FILES * TRIES);
    ck_assert(taken || _i == 2);
}

/* With steps that the coefficients were not made for, libjpeg's numbers overflow. */
TEST(samples_far_out_of_range_are_left_to_libjpeg, .backends = VECTOR_BACKENDS)
{
    const imgpipe_view pixels = view_varied((imgpipe_shape){64, 64, IMGPIPE_GRAY8}, &(Rng){3});
    const Buffer file = jpeg_file(&pixels, (JpegKind){100, .across = 1, .down = 1});
    uint8_t *steps = (uint8_t *)memmem(file.data, file.size, "\xff\xdb\0\x43", 4) + 5;
    for (int reduction = 0; reduction <= MAX_REDUCTION; reduction++)
        for (int step = 1; step < 256; step += 1 + step / 4) {
            memset(steps, step, DCTSIZE2);
            const bool is_ours = reads_alike(backend, file, reduction, NULL);
            ck_assert(step <= 3 ? is_ours : step < 64 || !is_ours);
        }
}

/* Gives a letter for each: y if the kernels read it, and else n. */
static const char *read_matches(Backend backend, const char *pattern)
{
    size_t count;
    const Buffer *files = shared_files(pattern, &count);
    char *letters = test_alloc(count + 1);
    for (size_t i = 0; i < count; i++) {
        letters[i] = reads_alike(backend, files[i], 0, NULL) ? 'y' : 'n';
        reads_alike(backend, files[i], 1 + (int)i % MAX_REDUCTION, NULL);
    }
    return letters;
}

/* Left undone: CMYK, RGB, DNL, several scans, and Cb sampled unlike Cr. */
TEST(public_files, .needs = NEED_SHARED, .backends = VECTOR_BACKENDS)
{
    ck_assert_str_eq(read_matches(backend, "data/formats/jpegsuite/baseline/*.jpg"),
                     "yyyyyyyyynnyynyyynnnnynnynyyyyyyyyyyyy");
    ck_assert_str_eq(read_matches(backend, "data/formats/jpeg_flower/*.jpg"), "ynyyynynnnn");
    ck_assert_str_eq(read_matches(backend, "data/photos/[fp]*.jpg"), "yyy");
}

/* ---- Writing ---- */

static void assert_writes_alike(Backend backend, const imgpipe_view *pixels, int quality)
{
    const char *encoder = NULL;
    const Encoding encoding = {FILE_JPEG, quality, .metadata = &(Metadata){0}, .encoder = &encoder};
    Buffer expected = {0}, actual = {0};
    ASSERT_OK(jpeg_encode_with(ISA_PORTABLE, pixels, &encoding, &expected));
    ck_assert_ptr_null(encoder);
    ASSERT_OK(jpeg_encode_with(isa_of(backend), pixels, &encoding, &actual));
    ck_assert_pstr_eq(encoder, "cpu-jpeg");
    ck_assert_msg(actual.size == expected.size && !memcmp(actual.data, expected.data, actual.size),
                  "%dx%d in format %d at quality %d", pixels->shape.width, pixels->shape.height,
                  pixels->shape.format, quality);
    buffer_free(&expected);
    buffer_free(&actual);
}

static const imgpipe_format formats[] = {IMGPIPE_GRAY8, IMGPIPE_RGB8, IMGPIPE_BGR8};

TEST(writes_any_size_at_each_quality, .count = COUNT_OF(formats), .backends = VECTOR_BACKENDS)
{
    Rng rng = {30 + _i};
    for (int i = 0; i < 200; i++) {
        const imgpipe_shape shape = {1 + i, rng_int(&rng, 1, 50), formats[_i]};
        const imgpipe_view pixels = i % 3 ? view_varied(shape, &rng) : view_scene(shape, &rng);
        const Placement placement = {.between = (size_t)i % 5, .bottom_up = i % 2};
        const Canvas canvas = canvas_new(&pixels, placement);
        assert_writes_alike(backend, &canvas.view, 1 + i * 37 % 100);
    }
}

/* Each block is one frequency's signs at full contrast: the largest values, after the longest runs.
 */
TEST(writes_the_extremes, .count = COUNT_OF(formats), .backends = VECTOR_BACKENDS)
{
    const imgpipe_view pixels = view_blank((imgpipe_shape){1024, 64, formats[_i]});
    for (int y = 0; y < pixels.shape.height; y++)
        for (int x = 0; x < pixels.shape.width; x++)
            for (int c = 0; c < format_channels(formats[_i]); c++) {
                const int across = (x % 8 * 2 + 1) * (x / 8 % 8), down = (y % 8 * 2 + 1) * (y / 8);
                const int flips = (across + 8) / 16 + (down + 8) / 16 + (x / 64 >> c);
                view_set(&pixels, x, y, c, flips % 2 * 255);
            }
    for (int quality = 100; quality > 0; quality -= 11)
        assert_writes_alike(backend, &pixels, quality);
}

/* Each colour is flat over a whole MCU, so that an error of 1 either way is not averaged out. */
TEST(converts_colours_alike, .backends = VECTOR_BACKENDS)
{
    Rng rng = {40};
    const imgpipe_view pixels = view_blank((imgpipe_shape){1024, 1024, IMGPIPE_RGB8});
    for (int top = 0; top < pixels.shape.height; top += 16)
        for (int left = 0; left < pixels.shape.width; left += 16) {
            const uint64_t colour = rng_next(&rng);
            for (int i = 0; i < 16 * 16; i++)
                memcpy(view_row(&pixels, top + i / 16) + (size_t)3 * (left + i % 16), &colour, 3);
        }
    assert_writes_alike(backend, &pixels, 100);
    ck_assert(
        reads_alike(backend, jpeg_file(&pixels, (JpegKind){100, .across = 2, .down = 2}), 0, NULL));
}
