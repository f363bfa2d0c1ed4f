/* Any bytes as an image file. What decodes must be what its header promised. */
#include <libdeflate.h>

#include "src/codec/png/read.h"
#include "tests/fuzz/fuzz.h"

enum { MAX_PIXELS = 1 << 17, MAX_PAGES = 4 };

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

/* ---- Changes that get past PNG's checksums ---- */

enum { FIRST_CHUNK = 8, HEAD_SIZE = 8, FRAME_SIZE = 12, MAX_INFLATED = 1 << 18 };

static void put_number(uint8_t *at, uint32_t number)
{
    for (int i = 0; i < 4; i++)
        at[i] = (uint8_t)(number >> (24 - 8 * i));
}

static bool has_chunk(const uint8_t *file, size_t size, size_t at)
{
    return at + FRAME_SIZE <= size && load_be32(file + at) <= size - at - FRAME_SIZE;
}

/* Changes the lines inside an IDAT chunk that holds a whole stream. Gives the file's new size. */
static size_t mutate_lines(uint8_t *file, size_t size, size_t max_size, size_t at)
{
    static uint8_t lines[MAX_INFLATED], stream[MAX_INFLATED];
    static struct libdeflate_decompressor *decompressor;
    static struct libdeflate_compressor *compressor;
    if (!compressor) {
        decompressor = libdeflate_alloc_decompressor();
        compressor = libdeflate_alloc_compressor(1);
        REQUIRE(decompressor && compressor);
    }
    uint8_t *data = file + at + HEAD_SIZE;
    const size_t old = load_be32(file + at);
    size_t count;
    if (libdeflate_zlib_decompress(decompressor, data, old, lines, MAX_INFLATED, &count))
        return size;
    count = LLVMFuzzerMutate(lines, count, size_min(2 * count + 1, MAX_INFLATED));
    const size_t room = size_min(max_size - size + old, MAX_INFLATED);
    const size_t length = libdeflate_zlib_compress(compressor, lines, count, stream, room);
    if (!length)
        return size;
    memmove(data + length, data + old, size - at - HEAD_SIZE - old);
    memcpy(data, stream, length);
    put_number(file + at, (uint32_t)length);
    return size - old + length;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    const bool is_png = filetype_of_content(data, size) == FILE_PNG, inside = is_png && seed % 2;
    if (!inside)
        size = LLVMFuzzerMutate(data, size, max_size);
    for (size_t at = FIRST_CHUNK; is_png && has_chunk(data, size, at);) {
        if (inside && size <= max_size && !memcmp(data + at + 4, "IDAT", 4))
            size = mutate_lines(data, size, max_size, at);
        const size_t length = load_be32(data + at);
        put_number(data + at + HEAD_SIZE + length, libdeflate_crc32(0, data + at + 4, 4 + length));
        at += FRAME_SIZE + length;
    }
    return size;
}

/* ---- The target ---- */

static void check_image(const imgpipe_image *image, imgpipe_shape promised)
{
    const imgpipe_shape shape = image->view.shape;
    REQUIRE(shape.width == promised.width && shape.height == promised.height);
    REQUIRE((shape.format | FORMAT_BGR) == (promised.format | FORMAT_BGR));
    REQUIRE(image->pixels.size == shape_size(shape) && image->view.data == image->pixels.data);
    REQUIRE(image->metadata.x_dpi >= 0 && image->metadata.y_dpi >= 0);
    const uint8_t *samples = image->pixels.data;
    uint8_t grays = 0;
    for (size_t i = 0; image->is_mask && i < image->pixels.size; i++)
        grays |= (uint8_t)(samples[i] + 1) >> 1;
    REQUIRE(!grays);
}

static imgpipe_status read_pages(const uint8_t *data, size_t size, imgpipe_image *image)
{
    const CodecOptions options = {.max_pixels = MAX_PIXELS, .kept_scratch = 16 << 20};
    Probe probe;
    Header header = {.pages = 1};
    TRY(probe_bytes(data, size, &probe));
    if (!codec_direct_reader(probe.type))
        return IMGPIPE_OK;
    for (int page = 0; page < imin(header.pages, MAX_PAGES); page++) {
        TRY(codec_inspect(&options, &probe, page, &header));
        TRY(codec_decode(&options, &probe, page, &header, image, &(Remarks){0}));
        check_image(image, header.shape);
    }
    return IMGPIPE_OK;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    imgpipe_image image = {0};
    error_set("%s", "");
    REQUIRE(!read_pages(data, size, &image) || *imgpipe_error());
    image_release(&image);
    return 0;
}
