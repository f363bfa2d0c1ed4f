/* The GPU's PNG decoder gives the CPU's pixels, or leaves the file alone. */
#include <libdeflate.h>
#include <png.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "tests/codec/jpeg_files.h"
#include "tests/cuda/gpu_decoding.h"

/* ---- Making files. Any bytes are some picture's filtered lines. ---- */

typedef struct PngForm {
    int type, depth, width, height;
    bool has_trns;
    int orientation;   /* 0 for no Exif */
    size_t chunk_size; /* 0 for one IDAT chunk */
} PngForm;

typedef enum Pattern { GRAIN, NOISE, FLAT, PATCHES, PATTERN_COUNT } Pattern;

static size_t line_size(PngForm form)
{
    static const int samples[] = {1, 0, 3, 1, 2, 0, 4};
    return 1 + ceil_div((size_t)form.width * form.depth * samples[form.type], 8);
}

/* Grain has long codes for its rare bytes. Patches have long matches at every distance. */
static Buffer make_lines(PngForm form, Pattern pattern, Rng *rng)
{
    const size_t size = line_size(form) * form.height;
    uint8_t *bytes = test_alloc(size);
    for (size_t i = 0; i < size && pattern != FLAT;) {
        const uint64_t draw = rng_next(rng);
        if (pattern == PATCHES && i && draw % 3 == 0) {
            const size_t distance = 1 + (draw >> 8) % size_min(i, 1 << (draw >> 60));
            for (const size_t end = size_min(size, i + (draw >> 40) % 600); i < end; i++)
                bytes[i] = bytes[i - distance];
        } else {
            bytes[i++] = pattern == NOISE ? draw : (draw >> 56) % (2 << __builtin_ctz(draw | 128));
        }
    }
    for (size_t i = 0; i < size; i += line_size(form))
        bytes[i] = pattern == FLAT ? PNG_FILTER_VALUE_UP : bytes[i] % PNG_FILTER_VALUE_LAST;
    return (Buffer){bytes, size, 0};
}

/* It flushes after every `piece` bytes. */
static Buffer by_zlib(Buffer plain, int level, int memory, int strategy, size_t piece)
{
    const size_t room = 2 * plain.size + 16 * (plain.size / piece + 9);
    z_stream stream = {.next_in = plain.data, .next_out = test_alloc(room), .avail_out = room};
    uint8_t *start = stream.next_out;
    ck_assert_int_eq(deflateInit2(&stream, level, Z_DEFLATED, MAX_WBITS, memory, strategy), Z_OK);
    for (size_t left = plain.size; left;) {
        left -= stream.avail_in = size_min(left, piece);
        ck_assert_int_eq(deflate(&stream, left ? Z_SYNC_FLUSH : Z_FINISH),
                         left ? Z_OK : Z_STREAM_END);
    }
    deflateEnd(&stream);
    return (Buffer){start, stream.total_out, 0};
}

static Buffer by_libdeflate(Buffer plain, int level)
{
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(level);
    const size_t room = libdeflate_zlib_compress_bound(compressor, plain.size);
    Buffer stream = {test_alloc(room), 0, 0};
    stream.size = libdeflate_zlib_compress(compressor, plain.data, plain.size, stream.data, room);
    libdeflate_free_compressor(compressor);
    return stream;
}

static Buffer by_anyone(Buffer plain, Rng *rng)
{
    if (!rng_int(rng, 0, 3))
        return by_libdeflate(plain, rng_int(rng, 0, 12));
    const int level = rng_int(rng, 0, 9), strategy = rng_int(rng, Z_DEFAULT_STRATEGY, Z_FIXED);
    return by_zlib(plain, level, 8, strategy, plain.size / rng_int(rng, 1, 3) + 1);
}

static void put_chunk(Buffer *file, const char *name, const uint8_t *data, size_t size)
{
    uint8_t *at = file->data + file->size;
    png_save_uint_32(at, size);
    memcpy(mempcpy(at + 4, name, 4), data, size);
    png_save_uint_32(at + 8 + size, libdeflate_crc32(0, at + 4, 4 + size));
    file->size += 12 + size;
}

static Buffer wrap(PngForm form, Buffer stream, Rng *rng)
{
    const size_t chunk_size = form.chunk_size ? form.chunk_size : stream.size;
    Buffer file = {test_alloc(2000 + stream.size + 12 * (stream.size / chunk_size)), 8, 0};
    memcpy(file.data, "\x89PNG\r\n\x1a\n", 8);
    uint8_t header[13] = {[8] = form.depth, form.type}, colours[3 * 256], zeros[6] = {0};
    png_save_uint_32(header, form.width);
    png_save_uint_32(header + 4, form.height);
    put_chunk(&file, "IHDR", header, sizeof(header));
    for (size_t i = 0; i < sizeof(colours); i++)
        colours[i] = rng_next(rng);
    if (form.type == PNG_COLOR_TYPE_PALETTE)
        put_chunk(&file, "PLTE", colours, 3 << form.depth);
    if (form.has_trns && form.type == PNG_COLOR_TYPE_PALETTE)
        put_chunk(&file, "tRNS", colours + 9, rng_int(rng, 1, 1 << form.depth));
    else if (form.has_trns)
        put_chunk(&file, "tRNS", zeros, form.type & PNG_COLOR_MASK_COLOR ? 6 : 2);
    if (form.orientation) {
        const Buffer exif = exif_with_orientation(form.orientation);
        put_chunk(&file, "eXIf", exif.data, exif.size);
        put_chunk(&file, "pHYs", (const uint8_t[]){0, 0, 9, 0, 0, 0, 7, 0, 1}, 9);
        put_chunk(&file, "IDAT", zeros, 0);
    }
    for (size_t at = 0; at < stream.size; at += chunk_size)
        put_chunk(&file, "IDAT", stream.data + at, size_min(chunk_size, stream.size - at));
    put_chunk(&file, "IEND", zeros, 0);
    return file;
}

/* Colour types and depths. */
static const int FORMS[][2] = {{0, 1}, {0, 2}, {0, 4}, {0, 8}, {0, 16}, {2, 8}, {2, 16}, {3, 1},
                               {3, 2}, {3, 4}, {3, 8}, {4, 8}, {4, 16}, {6, 8}, {6, 16}};

static PngForm random_form(size_t index, int side, Rng *rng)
{
    const int *kind = FORMS[index % COUNT_OF(FORMS)];
    PngForm form = {kind[0], .depth = kind[1]};
    form.width = rng_int(rng, 1, side);
    form.height = rng_int(rng, 1, side);
    form.has_trns = index / COUNT_OF(FORMS) % 2;
    form.orientation = rng_int(rng, 0, 8);
    form.chunk_size = rng_int(rng, 0, 1) ? rng_int(rng, 1, 700) : 0;
    return form;
}

/* ---- Tests ---- */

TEST(every_form_in_one_batch, .needs = NEED_GPU, .count = 3)
{
    const int sides[] = {5, 80, test_is_light() ? 20 : 900};
    Rng rng = {_i};
    Buffer files[2 * COUNT_OF(FORMS)];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const PngForm form = random_form(i, sides[_i], &rng);
        const Buffer lines = make_lines(form, rng_int(&rng, 0, PATTERN_COUNT - 1), &rng);
        files[i] = wrap(form, by_anyone(lines, &rng), &rng);
    }
    assert_gpu_decodes_all(files, COUNT_OF(files), &rng);
}

TEST(many_blocks_of_each_encoder, .needs = NEED_GPU, .count = PATTERN_COUNT)
{
    Rng rng = {10 + _i};
    const PngForm form = {6, 16, test_is_light() ? 130 : 1300, test_is_light() ? 100 : 700,
                          .chunk_size = 8192};
    const Buffer lines = make_lines(form, _i, &rng);
    const Buffer streams[] = {by_zlib(lines, 0, 8, Z_DEFAULT_STRATEGY, SIZE_MAX),
                              by_zlib(lines, 1, 8, Z_RLE, lines.size / 4),
                              by_zlib(lines, 6, 8, Z_FILTERED, SIZE_MAX),
                              by_zlib(lines, 4, 9, Z_FIXED, SIZE_MAX),
                              by_zlib(lines, 6, 9, Z_HUFFMAN_ONLY, SIZE_MAX),
                              by_libdeflate(lines, 6)};
    Buffer files[COUNT_OF(streams)];
    const size_t count = test_is_light() ? 2 : COUNT_OF(files);
    for (size_t i = 0; i < count; i++)
        files[i] = wrap(form, streams[(count * _i + i) % COUNT_OF(streams)], &rng);
    assert_gpu_decodes_all(files, count, &rng);
}

TEST(our_own_files, .needs = NEED_GPU)
{
    Rng rng = {20};
    const int side = test_is_light() ? 150 : 2000;
    imgpipe_image image = {.view = view_varied((imgpipe_shape){side, side, IMGPIPE_RGB8}, &rng)};
    const Buffer file = coding_write("auto", &image, FILE_PNG, 0);
    assert_gpu_decodes_all(&file, 1, &rng);
}

/* Of under 3 KB each, as libdeflate too may make them. */
TEST(small_blocks, .needs = NEED_GPU)
{
    Rng rng = {24};
    const PngForm form = {6, 16, 500, .height = test_is_light() ? 100 : 500};
    const Buffer file =
        wrap(form, by_zlib(make_lines(form, GRAIN, &rng), 1, 7, Z_HUFFMAN_ONLY, SIZE_MAX), &rng);
    assert_gpu_decodes_all(&file, 1, &rng);
}

/* Stored blocks that hold a deflate stream, whose headers are found but begin no block. */
TEST(false_headers_mislead_nobody, .needs = NEED_GPU)
{
    Rng rng = {21};
    const Buffer inner = by_zlib(make_lines((PngForm){0, 8, 999, .height = 120}, GRAIN, &rng), 6, 8,
                                 Z_DEFAULT_STRATEGY, SIZE_MAX);
    memset(inner.data, PNG_FILTER_VALUE_NONE, 1);
    const PngForm form = {0, 8, (int)inner.size - 1, .height = 1};
    const Buffer file = wrap(form, by_zlib(inner, 0, 8, Z_DEFAULT_STRATEGY, SIZE_MAX), &rng);
    assert_gpu_decodes_all(&file, 1, &rng);
}

TEST(each_flaw_is_left_to_the_cpu, .needs = NEED_GPU)
{
    enum { SOUND, CRC, ADLER, FILTER, TOO_FEW, TOO_MANY, SPARE, FLUSHES, TOO_FAR, INDEX, COUNT };
    Rng rng = {22};
    Buffer files[COUNT];
    for (int flaw = 0; flaw < COUNT; flaw++) {
        PngForm form = {flaw == INDEX ? 3 : 0, 8, 40, 40, .chunk_size = 100};
        const Buffer lines = make_lines(form, flaw == TOO_FAR ? FLAT : GRAIN, &rng);
        lines.data[line_size(form)] = flaw == FILTER ? PNG_FILTER_VALUE_LAST : 0;
        Buffer stream = by_zlib(lines, 6, 8, Z_FIXED, flaw == FLUSHES ? 9 : SIZE_MAX);
        stream.data[stream.size - 1] ^= flaw == ADLER;
        stream.size += flaw == SPARE;
        /* One run from before the start, whose checksum is right if there were zeros. */
        const Buffer too_far = LITERAL("\x78\x01\x03\x02\x00\x00\x03\x00\x01");
        form.height += (flaw == TOO_FEW) - (flaw == TOO_MANY);
        files[flaw] = flaw == TOO_FAR ? wrap((PngForm){0, 8, 2, .height = 1}, too_far, &rng)
                                      : wrap(form, stream, &rng);
    }
    files[CRC].data[files[CRC].size - 13] ^= 1;
    enum { PLTE_AT = 33, PLTE_SIZE = 12 + 768 };
    Buffer *indexed = &files[INDEX];
    const size_t rest = indexed->size - PLTE_AT - PLTE_SIZE;
    indexed->size = PLTE_AT;
    put_chunk(indexed, "PLTE", (const uint8_t[]){1, 2, 3}, 3);
    memmove(indexed->data + indexed->size, indexed->data + PLTE_AT + PLTE_SIZE, rest);
    indexed->size += rest;
    ck_assert_str_eq(gpu_decode_all(files, COUNT, &rng), "ynnnnnnnnn");
}

TEST(a_very_long_row_is_not_offered, .needs = NEED_GPU)
{
    Rng rng = {23};
    Buffer files[2];
    for (int i = 0; i < 2; i++) {
        const PngForm form = {0, 1, (1 << 17) + i, .height = 1};
        files[i] = wrap(form, by_libdeflate(make_lines(form, PATCHES, &rng), 6), &rng);
    }
    ck_assert_str_eq(gpu_decode_all(files, 2, &rng), "y-");
}

/* The CRCs are right, so the damage reaches inflate. */
TEST(damage_harms_no_neighbour, .needs = NEED_GPU, .count = 2)
{
    Rng rng = {30 + _i};
    Buffer files[256];
    const size_t count = test_is_light() ? 32 : COUNT_OF(files);
    for (size_t i = 0; i < count; i++) {
        const PngForm form = random_form(i, test_is_light() || _i ? 40 : 400, &rng);
        Buffer stream = by_anyone(make_lines(form, i % 3 ? GRAIN : PATCHES, &rng), &rng);
        const size_t at = rng_next(&rng) % (_i ? size_min(stream.size, 60) : stream.size);
        if (i % 4 == 1)
            stream.data[at] ^= 1 << rng_int(&rng, 0, 7);
        for (size_t k = at; i % 4 == 2 && k < size_min(at + 40, stream.size); k++)
            stream.data[k] = rng_next(&rng);
        stream.size = i % 4 == 3 ? at + 1 : stream.size;
        files[i] = wrap(form, stream, &rng);
    }
    const char *letters = gpu_decode_all(files, count, &rng);
    for (size_t i = 0; i < count; i += 4)
        ck_assert_int_eq(letters[i], 'y');
    ck_assert_ptr_nonnull(strchr(letters, 'n'));
}

/* A name's fourth letter is i if the file is interlaced, and its first is x if it is damaged. */
TEST(pngsuite, .needs = NEED_GPU | NEED_SHARED)
{
    const char *letters = gpu_decode_shared(test_is_light() ? "data/formats/pngsuite/[btz]??n*.png"
                                                            : "data/formats/pngsuite/[!x]??n*.png");
    ck_assert_msg(!letters[strspn(letters, "y")], "some were left undone: %s", letters);
    ck_assert_ptr_null(strchr(gpu_decode_shared("data/formats/pngsuite/x*.png"), 'y'));
    ck_assert_ptr_null(strchr(gpu_decode_shared("data/formats/pngsuite/basi*.png"), 'y'));
}

TEST(photos, .needs = NEED_GPU | NEED_SHARED)
{
    if (test_is_light())
        ck_assert_str_eq(gpu_decode_shared("data/photos/chelsea.png"), "y");
    else
        ck_assert_str_eq(gpu_decode_shared("data/photos/*.png"), "yyy");
}
