/* A PNG's zlib streams: the image data and metadata. */
#include <libdeflate.h>
#include <png.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "src/codec/png/read.h"

enum { MAX_METADATA_SIZE = 16 << 20, MAX_SURPLUS = 1 << 20 };

typedef enum InflateResult { INFLATED, NO_MEMORY, BAD_STREAM, BAD_SUM, TOO_LONG } InflateResult;

bool png_has_zlib_frame(const uint8_t *stream, size_t size)
{
    return size >= ZLIB_HEAD_SIZE + ADLER_SIZE && (stream[0] & 0x8f) == 8 && !(stream[1] & 0x20) &&
           !(load_be16(stream) % 31);
}

/* Unwraps the stream itself, as libdeflate would not tell a wrong sum from other damage. */
static InflateResult inflate_zlib(const uint8_t *from, size_t size, uint8_t *to, size_t capacity,
                                  size_t *got)
{
    if (!png_has_zlib_frame(from, size))
        return BAD_STREAM;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return NO_MEMORY;
    size_t used;
    const enum libdeflate_result result = libdeflate_deflate_decompress_ex(
        decompressor, from + ZLIB_HEAD_SIZE, size - ZLIB_HEAD_SIZE - ADLER_SIZE, to, capacity,
        &used, got);
    libdeflate_free_decompressor(decompressor);
    if (result)
        return result == LIBDEFLATE_INSUFFICIENT_SPACE ? TOO_LONG : BAD_STREAM;
    const uint32_t sum = load_be32(from + ZLIB_HEAD_SIZE + used);
    return libdeflate_adler32(1, to, *got) == sum ? INFLATED : BAD_SUM;
}

/* libdeflate is the faster by far, but wants its input in one piece. That goes after the output. */
static InflateResult inflate_joined(const PngFile *file, uint8_t *to, size_t capacity, size_t *got)
{
    uint8_t *end = to + capacity;
    for (PngChunk chunk = file->first_data; chunk.data; chunk = png_next_data(chunk))
        end = mempcpy(end, chunk.data, chunk.size);
    return inflate_zlib(to + capacity, file->data_size, to, capacity, got);
}

/* zlib takes the chunks where they lie, but counts in 32 bits. */
static InflateResult inflate_by_chunks(const PngFile *file, uint8_t *to, size_t capacity,
                                       size_t *got)
{
    PngChunk chunk = file->first_data;
    z_stream stream = {.next_out = to};
    if (inflateInit2(&stream, MAX_WBITS) != Z_OK)
        return NO_MEMORY;
    int result = Z_OK;
    while (result == Z_OK) {
        for (; !stream.avail_in && chunk.data; chunk = png_next_data(chunk)) {
            stream.next_in = chunk.data;
            stream.avail_in = (uInt)chunk.size;
        }
        stream.avail_out = (uInt)size_min(capacity - (size_t)(stream.next_out - to), UINT32_MAX);
        result = inflate(&stream, Z_NO_FLUSH);
    }
    *got = (size_t)(stream.next_out - to);
    const bool is_sum_wrong = stream.msg && !strcmp(stream.msg, "incorrect data check");
    inflateEnd(&stream);
    return result == Z_STREAM_END  ? INFLATED
           : result == Z_MEM_ERROR ? NO_MEMORY
           : is_sum_wrong          ? BAD_SUM
           : *got == capacity      ? TOO_LONG
                                   : BAD_STREAM;
}

static size_t pass_size(const PngFile *file, size_t width, size_t height)
{
    return width ? height * (1 + ceil_div(width * (size_t)file->pixel_bits, 8)) : 0;
}

static size_t lines_size(const PngFile *file)
{
    const size_t width = (size_t)file->shape.width, height = (size_t)file->shape.height;
    if (!file->is_interlaced)
        return pass_size(file, width, height);
    size_t size = 0;
    for (int pass = 0; pass < PNG_INTERLACE_ADAM7_PASSES; pass++)
        size += pass_size(file, PNG_PASS_COLS(width, pass), PNG_PASS_ROWS(height, pass));
    return size;
}

imgpipe_status png_inflate_lines(PngFile *file, Buffer *buffer, size_t offset)
{
    const size_t wanted = lines_size(file), capacity = wanted + MAX_SURPLUS;
    TRY(png_file_check_data(file));
    TRY(buffer_reset(buffer, offset + capacity + (file->may_copy_data ? file->data_size : 0)));
    size_t got = 0;
    const InflateResult outcome = (file->may_copy_data ? inflate_joined : inflate_by_chunks)(
        file, buffer->data + offset, capacity, &got);
    switch (outcome) {
    case NO_MEMORY:
        return fail_memory();
    case BAD_STREAM:
        return damaged_png("its compressed data is invalid or cut short");
    case BAD_SUM:
        return damaged_png("the Adler checksum of its image data is wrong");
    case TOO_LONG:
        return damaged_png("it has far more image data than its size allows");
    case INFLATED:
        break;
    }
    if (got > wanted)
        warnings_add(&file->warnings, "surplus image data was ignored");
    return got < wanted ? damaged_png("its image data is cut short") : IMGPIPE_OK;
}

imgpipe_status png_inflate_metadata(PngChunk stream, Buffer *bytes)
{
    InflateResult outcome = TOO_LONG;
    for (size_t capacity = MAX_METADATA_SIZE >> 10;
         outcome == TOO_LONG && capacity <= MAX_METADATA_SIZE; capacity *= 4) {
        TRY(buffer_reset(bytes, capacity));
        outcome = inflate_zlib(stream.data, stream.size, bytes->data, capacity, &bytes->size);
    }
    if (outcome != INFLATED)
        buffer_free(bytes);
    return outcome == NO_MEMORY ? fail_memory() : IMGPIPE_OK;
}
