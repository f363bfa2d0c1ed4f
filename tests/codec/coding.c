#include "tests/codec/coding.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/file.h"
#include "src/compare/compare.h"
#include "src/engine/options.h"

static CodecOptions options_with(const char *codec)
{
    return (CodecOptions){.only_opencv = !strcmp(codec, "opencv"),
                          .is_reference = !strcmp(codec, "reference"),
                          .max_pixels = 1 << 25,
                          .kept_scratch = 16 << 20,
                          .keep = KEEP_EXIF | KEEP_GPS};
}

static void release_image(void *image)
{
    image_release(image);
}

static imgpipe_status read_page(const CodecOptions *options, Buffer file, int page,
                                Reading *reading)
{
    Probe probe;
    Header header;
    /* A block of the exact size lets the sanitizer see a read past the end. */
    TRY(probe_bytes(memcpy(test_alloc(file.size), file.data, file.size), file.size, &probe));
    TRY(codec_inspect(options, &probe, page, &header));
    TRY(codec_decode(options, &probe, page, &header, &reading->image, &reading->remarks));
    const imgpipe_shape shape = reading->image.view.shape;
    if (strcmp(reading->remarks.decoder, "opencv") != 0)
        ck_assert(shape_equal(shape_as(shape, shape.format | FORMAT_BGR),
                              shape_as(header.shape, header.shape.format | FORMAT_BGR)));
    return IMGPIPE_OK;
}

Reading *coding_read_with(CodecOptions options, Buffer file, int page)
{
    Reading *reading = test_alloc(sizeof(*reading));
    test_defer(release_image, &reading->image);
    reading->status = read_page(&options, file, page, reading);
    return reading;
}

Reading *coding_read(const char *codec, Buffer file, int page)
{
    return coding_read_with(options_with(codec), file, page);
}

Reading *coding_read_well(const char *codec, Buffer file)
{
    Reading *reading = coding_read(codec, file, 0);
    ASSERT_OK(reading->status);
    return reading;
}

const imgpipe_view *coding_pixels(Buffer file)
{
    return &coding_read_well("auto", file)->image.view;
}

imgpipe_status coding_inspect(Buffer file, Header *header)
{
    const CodecOptions options = options_default().codec;
    Probe probe;
    ASSERT_OK(probe_bytes(file.data, file.size, &probe));
    return codec_inspect(&options, &probe, 0, header);
}

Buffer coding_write(const char *codec, const imgpipe_image *image, FileType type, int quality)
{
    CodecOptions options = options_with(codec);
    options.quality = quality;
    Buffer file = {0};
    const char *encoder;
    ASSERT_OK(codec_encode(&options, image, type, &file, &encoder));
    test_defer(free, file.data);
    ck_assert_int_eq(!strcmp(encoder, "opencv"), options.only_opencv);
    return file;
}

Reading *assert_reads_as(const char *codec, Buffer file, imgpipe_shape shape, const void *samples)
{
    Reading *reading = coding_read_well(codec, file);
    const imgpipe_view expected = view_packed((void *)samples, shape, IMGPIPE_HOST);
    ASSERT_OK(compare_views(&expected, &reading->image.view));
    return reading;
}

void assert_cuts_are_refused(const char *codec, Buffer file, size_t needed)
{
    for (file.size = 1; file.size<needed; file.size += needed - file.size> 200 ? 5 : 1) {
        const size_t mark = test_mark();
        ASSERT_FAILS(coding_read(codec, file, 0)->status, IMGPIPE_ERROR_DAMAGED,
                     filetype_of_content(file.data, file.size) ? "cut short" : "not an image");
        test_release(mark);
    }
}

void assert_survives_damage(Buffer file)
{
    Rng rng = {file.size};
    for (int round = 0; round < 100; round++) {
        const size_t mark = test_mark();
        const Buffer copy = {memcpy(test_alloc(file.size), file.data, file.size), file.size, 0};
        for (int i = rng_int(&rng, 1, 3); i > 0; i--)
            copy.data[rng_next(&rng) % copy.size] = (uint8_t)(rng_next(&rng) >> (round % 2 * 61));
        error_set("%s", "");
        ck_assert(!coding_read("auto", copy, 0)->status || *imgpipe_error());
        test_release(mark);
    }
}

void assert_same_bytes(Buffer expected, Buffer actual)
{
    ck_assert_uint_eq(actual.size, expected.size);
    ck_assert(!memcmp(actual.data, expected.data, expected.size));
}

Buffer with_bytes(Buffer file, size_t at, const void *bytes, size_t size)
{
    uint8_t *copy = test_alloc(file.size + size);
    memcpy(mempcpy(mempcpy(copy, file.data, at), bytes, size), file.data + at, file.size - at);
    return (Buffer){copy, file.size + size, 0};
}

Buffer public_sample(const char *name)
{
    Buffer bytes = {0};
    ASSERT_OK(file_read(shared_path(test_printf("data/formats/%s", name)), SIZE_MAX, &bytes));
    test_defer(free, bytes.data);
    return bytes;
}

Buffer *shared_files(const char *pattern, size_t *count)
{
    glob_t found;
    ck_assert_int_eq(glob(shared_path(pattern), 0, NULL, &found), 0);
    *count = found.gl_pathc;
    Buffer *files = test_alloc(*count * sizeof(*files));
    for (size_t i = 0; i < *count; i++) {
        test_defer(free_buffer, &files[i]);
        ASSERT_OK(file_read(found.gl_pathv[i], SIZE_MAX, &files[i]));
    }
    globfree(&found);
    return files;
}

Buffer exif_with_orientation(int orientation)
{
    enum { SIZE = 26, VALUE = 19 };
    static const char exif[SIZE] = "MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01";
    const Buffer copy = {memcpy(test_alloc(SIZE), exif, SIZE), SIZE, 0};
    copy.data[VALUE] = (uint8_t)orientation;
    return copy;
}
