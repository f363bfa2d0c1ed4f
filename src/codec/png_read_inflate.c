/* A PNG's zlib streams: the image data and the colour profile. */
#include <libdeflate.h>
#include <png.h>
#include <string.h>

#include "src/codec/png_read.h"

enum { ZLIB_HEAD_SIZE = 2, ADLER_SIZE = 4 };
enum { MAX_PROFILE_SIZE = 16 << 20, MAX_SURPLUS = 1 << 20, SMALL_STREAM = 4 << 20 };

typedef enum Outcome { INFLATED, NO_MEMORY, BAD_STREAM, BAD_SUM, NO_ROOM } Outcome;

/* Unwraps the stream itself, as libdeflate would not tell a wrong sum from other damage. */
static Outcome inflate_zlib(const uint8_t *from, size_t size, uint8_t *to, size_t room, size_t *got)
{
    if (size < ZLIB_HEAD_SIZE + ADLER_SIZE || (from[0] & 0x8f) != 8 || from[1] & 0x20 ||
        (from[0] << 8 | from[1]) % 31)
        return BAD_STREAM;
    struct libdeflate_decompressor *decompressor = libdeflate_alloc_decompressor();
    if (!decompressor)
        return NO_MEMORY;
    size_t used;
    const enum libdeflate_result result =
        libdeflate_deflate_decompress_ex(decompressor, from + ZLIB_HEAD_SIZE,
                                         size - ZLIB_HEAD_SIZE - ADLER_SIZE, to, room, &used, got);
    libdeflate_free_decompressor(decompressor);
    if (result)
        return result == LIBDEFLATE_INSUFFICIENT_SPACE ? NO_ROOM : BAD_STREAM;
    const uint32_t sum = png_number(from + ZLIB_HEAD_SIZE + used);
    return libdeflate_adler32(1, to, *got) == sum ? INFLATED : BAD_SUM;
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

/*
 * libdeflate wants its input in one piece. To spare a second copy of a large file, the piece goes
 * at the end of the room for the lines, which grow towards it. It sticks out by an eighth, since
 * even deflate's fixed code spends no more than 9 bits on a byte, so they overwrite only what has
 * been read. If a stranger stream spoils itself, the sum shows it, and it gets a place of its own.
 */
imgpipe_status png_inflate_lines(PngFile *file, Buffer *buffer, size_t offset)
{
    const size_t wanted = lines_size(file), room = wanted + MAX_SURPLUS, size = file->data_size;
    size_t overlap = size_min(room, size - size_min(size, SMALL_STREAM + size / 8)), got = 0;
    Outcome outcome;
    for (;; overlap = 0) {
        TRY(buffer_reset(buffer, offset + room - overlap + size));
        uint8_t *lines = buffer->data + offset, *stream = lines + room - overlap;
        TRY(png_file_gather(file, stream));
        outcome = inflate_zlib(stream, size, lines, room, &got);
        if (outcome == INFLATED || !overlap)
            break;
    }
    switch (outcome) {
    case NO_MEMORY:
        return fail_memory();
    case BAD_STREAM:
        return damaged_png("its compressed data is invalid or cut short");
    case BAD_SUM:
        return damaged_png("the Adler checksum of its image data is wrong");
    case NO_ROOM:
        return damaged_png("it has far more image data than its size allows");
    case INFLATED:
        break;
    }
    if (got > wanted)
        file->warning = "surplus image data was ignored";
    return got < wanted ? damaged_png("its image data is cut short") : IMGPIPE_OK;
}

imgpipe_status png_inflate_profile(PngFile *file, Buffer *profile)
{
    /* A name, a NUL and the method, which is always 0, come before the stream. */
    const PngChunk chunk = file->profile;
    const size_t start = strnlen((const char *)chunk.data, chunk.size) + 2;
    Outcome outcome = start < chunk.size && !chunk.data[start - 1] ? NO_ROOM : BAD_STREAM;
    for (size_t room = MAX_PROFILE_SIZE >> 10; outcome == NO_ROOM && room <= MAX_PROFILE_SIZE;
         room *= 4) {
        TRY(buffer_reset(profile, room));
        outcome = inflate_zlib(chunk.data + start, chunk.size - start, profile->data, room,
                               &profile->size);
    }
    if (outcome != INFLATED) {
        buffer_free(profile);
        file->warning = "the colour profile is damaged or too large, and was dropped";
    }
    return outcome == NO_MEMORY ? fail_memory() : IMGPIPE_OK;
}
