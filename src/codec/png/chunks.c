/* The chunks around a PNG's deflate stream. */
#include <libdeflate.h>
#include <math.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/density.h"
#include "src/codec/png/colour.h"
#include "src/codec/png/write.h"

enum { HEAD_SIZE = 8, CRC_SIZE = 4, ZLIB_HEAD_SIZE = 2 };

/* The format allows 2^31 bytes, but libpng and others check chunks against smaller limits. */
enum { MAX_IDAT_SIZE = 4 << 20 };

#define BIG_ENDIAN_BYTES(x)                                                                        \
    (uint8_t)((x) >> 24), (uint8_t)((x) >> 16), (uint8_t)((x) >> 8), (uint8_t)(x)

/* Fills in what comes before and after a chunk's data. */
static void frame_chunk(uint8_t *data, uint32_t size, const char name[4])
{
    const uint8_t head[HEAD_SIZE] = {BIG_ENDIAN_BYTES(size), name[0], name[1], name[2], name[3]};
    memcpy(data - HEAD_SIZE, head, HEAD_SIZE);
    const uint32_t crc = libdeflate_crc32(0, data - 4, (size_t)size + 4);
    memcpy(data + size, (const uint8_t[]){BIG_ENDIAN_BYTES(crc)}, CRC_SIZE);
}

static imgpipe_status add_chunk(Buffer *bytes, const char name[4], const void *data, size_t size)
{
    if (size > INT32_MAX)
        return fail(IMGPIPE_ERROR_UNSUPPORTED, "its metadata is too large for PNG");
    TRY(buffer_reserve(bytes, HEAD_SIZE + size + CRC_SIZE));
    uint8_t *to = bytes->data + bytes->size + HEAD_SIZE;
    memcpy(to, data, size);
    frame_chunk(to, (uint32_t)size, name);
    bytes->size += HEAD_SIZE + size + CRC_SIZE;
    return IMGPIPE_OK;
}

static imgpipe_status add_profile(Buffer *bytes, const Buffer *profile)
{
    static const char name_and_method[] = "ICC profile\0";
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    if (!compressor)
        return fail_memory();
    const size_t bound = libdeflate_zlib_compress_bound(compressor, profile->size);
    Buffer chunk = {0};
    imgpipe_status status = buffer_append(&chunk, name_and_method, sizeof(name_and_method));
    if (!status)
        status = buffer_reserve(&chunk, bound);
    if (!status) {
        chunk.size += libdeflate_zlib_compress(compressor, profile->data, profile->size,
                                               chunk.data + chunk.size, bound);
        status = add_chunk(bytes, "iCCP", chunk.data, chunk.size);
    }
    buffer_free(&chunk);
    libdeflate_free_compressor(compressor);
    return status;
}

static imgpipe_status spell_xmp(const Buffer *xmp, Buffer *chunk)
{
    static const char head[] = "XML:com.adobe.xmp\0\0\0\0"; /* not deflated, and in no language */
    TRY(buffer_append(chunk, head, sizeof(head)));
    return buffer_append(chunk, xmp->data, xmp->size);
}

/* PNG has no place for IPTC, but the usual tools agree on this raw profile. */
static imgpipe_status spell_iptc(const Buffer *iptc, Buffer *chunk)
{
    enum { BYTES_PER_LINE = 36 };
    TRY(buffer_printf(chunk, "Raw profile type iptc%c\nIPTC profile\n%8zu", '\0', iptc->size));
    for (size_t i = 0; i < iptc->size; i++)
        TRY(buffer_printf(chunk, "%s%02x", i % BYTES_PER_LINE ? "" : "\n", iptc->data[i]));
    return buffer_append(chunk, "\n", 1);
}

static imgpipe_status add_text(Buffer *bytes, const char name[4], const Buffer *content,
                               imgpipe_status (*spell)(const Buffer *content, Buffer *chunk))
{
    if (!content->size)
        return IMGPIPE_OK;
    Buffer chunk = {0};
    imgpipe_status status = spell(content, &chunk);
    if (!status)
        status = add_chunk(bytes, name, chunk.data, chunk.size);
    buffer_free(&chunk);
    return status;
}

static uint32_t per_metre(double dpi)
{
    return (uint32_t)fmin(fmax(per_metre_of(dpi), 1), INT32_MAX);
}

static imgpipe_status add_metadata(Buffer *bytes, const Metadata *metadata)
{
    for (int tag = 0; tag < COLOUR_TAG_COUNT; tag++)
        if (metadata->colour.has[tag])
            TRY(add_chunk(bytes, PNG_COLOUR_CHUNKS[tag].name, metadata->colour.data[tag],
                          PNG_COLOUR_CHUNKS[tag].size));
    if (metadata->profile.size)
        TRY(add_profile(bytes, &metadata->profile));
    const Palette *palette = &metadata->palette;
    if (palette->count)
        TRY(add_chunk(bytes, "PLTE", palette->rgb, (size_t)palette->count * 3));
    if (palette->count && palette->alpha_count)
        TRY(add_chunk(bytes, "tRNS", palette->alpha, (size_t)palette->alpha_count));
    if (metadata->x_dpi > 0 && metadata->y_dpi > 0) {
        const uint32_t x = per_metre(metadata->x_dpi), y = per_metre(metadata->y_dpi);
        const uint8_t density[] = {BIG_ENDIAN_BYTES(x), BIG_ENDIAN_BYTES(y), 1};
        TRY(add_chunk(bytes, "pHYs", density, sizeof(density)));
    }
    TRY(add_text(bytes, "iTXt", &metadata->xmp, spell_xmp));
    TRY(add_text(bytes, "tEXt", &metadata->iptc, spell_iptc));
    return metadata->exif.size ? add_chunk(bytes, "eXIf", metadata->exif.data, metadata->exif.size)
                               : IMGPIPE_OK;
}

imgpipe_status png_file_start(Buffer *bytes, imgpipe_shape shape, const Encoding *encoding)
{
    static const uint8_t colour_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6};
    static const uint8_t data_start[HEAD_SIZE + ZLIB_HEAD_SIZE] = {[HEAD_SIZE] = 0x78, 0x01};
    const uint8_t depth = encoding->bilevel ? 1 : format_is_16bit(shape.format) ? 16 : 8;
    enum { INDEXED = 3 };
    const uint8_t type =
        encoding->metadata->palette.count ? INDEXED : colour_types[format_channels(shape.format)];
    const uint8_t header[13] = {BIG_ENDIAN_BYTES(shape.width), BIG_ENDIAN_BYTES(shape.height),
                                depth, type};
    TRY(buffer_append(bytes, "\x89PNG\r\n\x1a\n", 8));
    TRY(add_chunk(bytes, "IHDR", header, sizeof(header)));
    TRY(add_metadata(bytes, encoding->metadata));
    return buffer_append(bytes, data_start, sizeof(data_start));
}

imgpipe_status png_file_end(Buffer *bytes, size_t start, uint32_t adler)
{
    TRY(buffer_append(bytes, (const uint8_t[]){BIG_ENDIAN_BYTES(adler)}, 4));
    start -= ZLIB_HEAD_SIZE;
    const size_t size = bytes->size - start, chunks = ceil_div(size, MAX_IDAT_SIZE);
    const size_t framing = chunks * (HEAD_SIZE + CRC_SIZE) - HEAD_SIZE;
    TRY(buffer_reserve(bytes, framing));
    for (size_t i = chunks; i-- > 0;) { /* from the last, to move each up into free room */
        const size_t part = size_min(size - i * MAX_IDAT_SIZE, MAX_IDAT_SIZE);
        uint8_t *from = bytes->data + start + i * MAX_IDAT_SIZE,
                *to = from + i * (HEAD_SIZE + CRC_SIZE);
        memmove(to, from, part);
        frame_chunk(to, (uint32_t)part, "IDAT");
    }
    bytes->size += framing;
    return add_chunk(bytes, "IEND", "", 0);
}
