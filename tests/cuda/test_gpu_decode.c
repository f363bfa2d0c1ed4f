/* The GPU's JPEG decoder gives libjpeg's pixels, or leaves the file alone. */
#include <string.h>

#include "src/codec/convert.h"
#include "src/codec/gpu.h"
#include "src/engine/options.h"
#include "tests/codec/jpeg_files.h"
#include "tests/harness/cuda_spy.h"

enum { MOST = 128 };

typedef enum Hints { HINT_NONE, HINT_REDUCTION = 1, HINT_REGION = 2 } Hints;

static void assert_as_libjpeg(const Decode *asked, const Canvas *canvas, Buffer file,
                              const char *what)
{
    CodecOptions options = options_default().codec;
    options.reduction = asked->reduction;
    options.is_reference = true;
    Reading *reading = coding_read_with(options, file, 0);
    ASSERT_OK(reading->status);
    ck_assert_pstr_eq(warnings_text(&asked->warnings), warnings_text(&reading->remarks.warnings));
    ASSERT_OK(image_set_format(&reading->image, asked->to.shape.format));
    if (!asked->region.width) {
        assert_canvas(&reading->image.view, canvas, what);
        return;
    }
    const imgpipe_view expected = view_within(&reading->image.view, asked->region),
                       actual = view_within(&asked->to, asked->region);
    assert_same_pixels(&expected, &actual, what);
}

/* Decodes all in one batch, and checks those that are done. Returns a letter for each: y or n. */
static const char *decode_with(const Buffer *files, size_t count, Hints hints, Rng *rng)
{
    CodecOptions options = options_default().codec;
    Probe *probes = test_alloc(MOST * sizeof(*probes));
    Decode asked[MOST];
    Canvas canvases[MOST];
    size_t indices[MOST], used = 0;
    ck_assert_uint_le(count, MOST);
    for (size_t i = 0; i < count; i++) {
        Header header;
        options.reduction = hints & HINT_REDUCTION ? rng_int(rng, 1, MAX_REDUCTION) : 0;
        if (probe_bytes(files[i].data, files[i].size, &probes[i]) ||
            codec_inspect(&options, &probes[i], 0, &header) ||
            !gpu_suits_decoding(&options, &header))
            continue;
        if (header.shape.format == IMGPIPE_RGB8 && rng_int(rng, 0, 1))
            header.shape.format = IMGPIPE_BGR8;
        const imgpipe_view blank = view_blank(header.shape);
        const uint64_t odd = rng_next(rng), guards = odd % 3 ? odd : 0;
        const imgpipe_memory memory =
            odd % 4 && !(hints & HINT_REGION) ? IMGPIPE_CUDA : IMGPIPE_HOST;
        canvases[used] = canvas_new(
            &blank, (Placement){memory, guards >> 8 & 7, guards >> 16 & 3, 9, odd >> 63});
        asked[used] =
            (Decode){&probes[i], canvases[used].view, .reduction = header.reduction,
                     .region = hints & HINT_REGION ? box_random(header.shape, rng) : (Box){0}};
        indices[used++] = i;
    }
    Executor *cuda = backend_open(BACKEND_CUDA, 2);
    ASSERT_OK(cuda->decode(cuda, asked, used, NULL));

    char *letters = memset(test_alloc(count + 1), 'n', count);
    for (size_t i = 0; i < used; i++) {
        if (!asked[i].is_done)
            continue;
        letters[indices[i]] = 'y';
        assert_as_libjpeg(&asked[i], &canvases[i], files[indices[i]],
                          test_printf("file %zu", indices[i]));
    }
    return letters;
}

static const char *decode_all(const Buffer *files, size_t count, Rng *rng)
{
    return decode_with(files, count, HINT_NONE, rng);
}

static void assert_none_left(const char *letters)
{
    ck_assert_msg(!strchr(letters, 'n'), "some were left undone: %s", letters);
}

static void assert_all_done(const Buffer *files, size_t count, Rng *rng)
{
    assert_none_left(decode_all(files, count, rng));
}

static Buffer random_file(Rng *rng, int side)
{
    const int width = rng_int(rng, 1, side), height = rng_int(rng, 1, side);
    const imgpipe_format format = rng_int(rng, 0, 3) ? IMGPIPE_RGB8 : IMGPIPE_GRAY8;
    const imgpipe_view pixels = view_varied((imgpipe_shape){width, height, format}, rng);
    JpegKind kind = rng_int(rng, 0, 1) ? jpeg_kind_progressive(rng) : jpeg_kind_random(rng);
    if (kind.progressive && kind.restart) /* the simulator is slow at many short intervals */
        kind.restart += width * height / 500;
    return jpeg_file(&pixels, kind);
}

TEST(random_kinds_in_one_batch, .needs = NEED_GPU, .count = 12)
{
    static const int sides[] = {12, 70, 500};
    Rng rng = {_i};
    Buffer files[MOST];
    const size_t count = test_is_light() ? (size_t[]){20, 20, 3}[_i % 3] : MOST;
    for (size_t i = 0; i < count; i++)
        files[i] = random_file(&rng, sides[_i % 3]);
    assert_none_left(decode_with(files, count, (Hints)(_i / 3), &rng));
}

TEST(a_stream_of_many_spans, .needs = NEED_GPU)
{
    Rng rng = {1};
    const int side = test_is_light() ? 400 : 4000; /* the larger has more seams than threads */
    const imgpipe_view pixels = view_noise((imgpipe_shape){side, side, IMGPIPE_RGB8}, &rng);
    const Buffer files[] = {jpeg_file(&pixels, (JpegKind){90, .across = 2, .down = 2}),
                            jpeg_file(&pixels, (JpegKind){95, 1, 1, .restart = 1000}),
                            jpeg_file(&pixels, (JpegKind){99, 2, 2, .progressive = true})};
    assert_all_done(files, COUNT_OF(files), &rng);
}

/* Every block is the same few bits, so a reader that is out of step may stay so. */
TEST(blank_pages, .needs = NEED_GPU)
{
    Rng rng = {2};
    Buffer files[14];
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        const imgpipe_shape shape = {test_is_light() ? 620 : 2480, test_is_light() ? 400 : 3508,
                                     i % 3 ? IMGPIPE_RGB8 : IMGPIPE_GRAY8};
        const imgpipe_view page = view_blank(shape);
        memset(page.data, i < 6 ? 255 : 128, shape_size(shape));
        files[i] = jpeg_file(&page, (JpegKind){90, 1 + i % 3 / 2, 1 + i % 3 / 2,
                                               .own_tables = i % 2, .progressive = i >= 12});
    }
    assert_all_done(files, COUNT_OF(files), &rng);
}

TEST(other_kinds_are_left_to_the_cpu, .needs = NEED_GPU)
{
    Rng rng = {3};
    const imgpipe_view pixels = view_varied((imgpipe_shape){50, 40, IMGPIPE_RGB8}, &rng);
    const Buffer files[] = {jpeg_file(&pixels, (JpegKind){80, 1, 4, .progressive = true}),
                            jpeg_file(&pixels, (JpegKind){80, .across = 2, .down = 2}),
                            jpeg_file(&pixels, (JpegKind){80, .across = 4, .down = 1}),
                            jpeg_file(&pixels, (JpegKind){80, .across = 3, .down = 2})};
    ck_assert_str_eq(decode_all(files, COUNT_OF(files), &rng), "nynn");
}

/* decode_all sees to it that whatever the GPU accepts, libjpeg accepts too, with the same pixels.
 */
TEST(damage_harms_no_neighbour, .needs = NEED_GPU, .count = 4)
{
    Rng rng = {40 + _i};
    Buffer files[MOST];
    const size_t count = test_is_light() ? 32 : MOST;
    for (size_t i = 0; i < count; i++) {
        Buffer *file = &files[i];
        *file = random_file(&rng, 100);
        const size_t at = file->size - 1 - rng_next(&rng) % (file->size / (1 + _i % 2));
        if (i % 4 == 1) {
            file->data[at] ^= 1 << rng_int(&rng, 0, 7);
        } else if (i % 4 == 2) {
            for (size_t k = at; k < size_min(at + 40, file->size - 2); k++)
                file->data[k] = (uint8_t)rng_int(&rng, 0, 254);
        } else if (i % 4 == 3) {
            file->size = size_max(at, 2);
            if (_i >= 2)
                memcpy(file->data + file->size - 2, "\xff\xd9", 2);
        }
    }
    const char *letters = decode_all(files, count, &rng);
    for (size_t i = 0; i < count; i += 4)
        ck_assert_int_eq(letters[i], 'y');
    ck_assert_ptr_nonnull(strchr(letters, 'n'));
    decode_with(files, count, HINT_REDUCTION | HINT_REGION, &rng);
}

/* libjpeg would smooth the blocks of a file that lacks a scan, or warn of one that comes twice. */
TEST(a_progression_must_give_each_bit_once, .needs = NEED_GPU)
{
    Rng rng = {7};
    const imgpipe_view pixels = view_varied((imgpipe_shape){30, 20, IMGPIPE_RGB8}, &rng);
    const Buffer whole = jpeg_file(&pixels, (JpegKind){90, 2, 2, .progressive = true});
    Buffer files[1 + 2 * 10] = {whole};
    size_t count = 1;
    for (const uint8_t *scan = whole.data, *last = scan + whole.size;
         (scan = memmem(scan, (size_t)(last - scan), "\xff\xda", 2));) {
        const uint8_t *end = scan + 2;
        while (*end != 0xff || !end[1])
            end++;
        for (int twice = 0; twice < 2; twice++) {
            const size_t head = (size_t)((twice ? end : scan) - whole.data),
                         tail = (size_t)(last - (twice ? scan : end));
            files[count] = (Buffer){test_alloc(head + tail), head + tail, 0};
            memcpy(mempcpy(files[count++].data, whole.data, head), last - tail, tail);
        }
        scan = end;
    }
    ck_assert_str_eq(decode_all(files, count, &rng), "ynnnnnnnnnnnnnnnnnnnn");
}

TEST(spare_bytes_get_the_cpus_warning_or_are_left_to_it, .needs = NEED_GPU)
{
    Rng rng = {6};
    Buffer files[24];
    for (size_t spare = 0; spare < COUNT_OF(files); spare++) {
        const Buffer whole = random_file(&rng, 40);
        files[spare] = (Buffer){test_alloc(whole.size + spare), whole.size + spare, 0};
        uint8_t *end = mempcpy(files[spare].data, whole.data, whole.size - 2);
        for (size_t i = 0; i < spare; i++)
            *end++ = (uint8_t)(spare % 2 * rng_int(&rng, 0, 254));
        memcpy(end, whole.data + whole.size - 2, 2);
        coding_read_well("auto", files[spare]);
    }
    ck_assert_int_eq(*decode_all(files, COUNT_OF(files), &rng), 'y');
}

static const char *decode_matches(const char *pattern)
{
    size_t count;
    const Buffer *files = shared_files(pattern, &count);
    return decode_all(files, count, &(Rng){4});
}

/* Left undone: 12 bits, CMYK, RGB, DNL, a baseline scan for each component, and Cb sampled unlike
 * Cr. */
TEST(jpegsuite, .needs = NEED_GPU | NEED_SHARED)
{
    ck_assert_str_eq(decode_matches("data/formats/jpegsuite/baseline/*.jpg"),
                     "yyyyyyyyynnyynyyynnnnynnynyyyyyyyyyyyy");
    ASSERT_CONTAINS(decode_matches("data/formats/jpegsuite/extended_huffman/*.jpg"), "yyyyyyyy");
    ck_assert_str_eq(decode_matches("data/formats/jpegsuite/progressive_huffman/*.jpg"),
                     "yyyyyyyyynnnnnyynyyyyyyyynnyyynnyyyyyyynnnnyyyyyyy");
}

TEST(flowers, .needs = NEED_GPU | NEED_SHARED)
{
    if (test_is_light())
        ck_assert_str_eq(decode_matches("data/formats/jpeg_flower/*gray.jpg"), "y");
    else
        ck_assert_str_eq(decode_matches("data/formats/jpeg_flower/*.jpg"), "yyyyynynnnn");
}

TEST(photos, .needs = NEED_GPU | NEED_SHARED)
{
    if (test_is_light())
        ck_assert_str_eq(decode_matches("data/photos/[bf]*.jpg"), "yy");
    else
        ck_assert_str_eq(decode_matches("data/photos/*.jpg"), "yyyyyyyyyyyyyy");
}

TEST(short_of_memory_it_takes_smaller_slices, .needs = NEED_GPU)
{
    Rng rng = {5};
    Buffer files[8];
    const imgpipe_view pixels = view_varied((imgpipe_shape){200, 150, IMGPIPE_RGB8}, &rng);
    for (size_t i = 0; i < COUNT_OF(files); i++)
        files[i] = jpeg_file(&pixels, jpeg_kind_random(&rng));
    CudaSpy *spy = cuda_spy();
    spy->allocation_limit = 500000;
    assert_all_done(files, COUNT_OF(files), &rng);
    ck_assert_uint_gt(spy->refused_allocations, 0);
}
