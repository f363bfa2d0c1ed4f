/*
 * Raw profiles, as ImageMagick and exiv2 keep them in text chunks: a line with a name, one with the
 * number of bytes, and the bytes in hexadecimal.
 */
#include <string.h>

#include "src/codec/png/read.h"

imgpipe_status png_read_text(PngChunk chunk, Buffer *text)
{
    const char kind = (char)chunk.data[-4], *data = (const char *)chunk.data;
    size_t at = strnlen(data, chunk.size) + 1; /* past the keyword */
    const bool is_deflated = kind == 'z' || (kind == 'i' && at < chunk.size && data[at]);
    at += kind == 'i' ? 2 : kind == 'z';                          /* the flag and the method */
    for (int i = 0; kind == 'i' && i < 2 && at < chunk.size; i++) /* a language and a translation */
        at += strnlen(data + at, chunk.size - at) + 1;
    text->size = 0;
    if (at >= chunk.size)
        return IMGPIPE_OK;
    const PngChunk rest = {chunk.data + at, chunk.size - at};
    return is_deflated ? png_inflate_metadata(rest, text)
                       : buffer_append(text, rest.data, rest.size);
}

static int digit_value(uint8_t byte)
{
    const int letter = byte | 0x20;
    return byte >= '0' && byte <= '9'       ? byte - '0'
           : letter >= 'a' && letter <= 'f' ? letter - 'a' + 10
                                            : -1;
}

/* In place. Returns the number of bytes, or 0 if they are not all there. */
static size_t decode_profile(uint8_t *text, size_t size)
{
    size_t at = 1, wanted = 0, digits = 0;
    while (at < size && text[at] != '\n')
        at++;
    while (at < size && pnm_is_blank(text[at]))
        at++;
    for (; at < size && text[at] >= '0' && text[at] <= '9' && wanted < size; at++)
        wanted = wanted * 10 + (size_t)(text[at] - '0');
    for (; at < size && digits < 2 * wanted; at++) {
        const int value = digit_value(text[at]);
        if (value >= 0) {
            text[digits / 2] = (uint8_t)(digits % 2 ? text[digits / 2] | value : value << 4);
            digits++;
        } else if (!pnm_is_blank(text[at])) {
            return 0;
        }
    }
    return digits == 2 * wanted ? wanted : 0;
}

imgpipe_status png_read_raw_profile(PngChunk chunk, Buffer *bytes)
{
    TRY(png_read_text(chunk, bytes));
    bytes->size = decode_profile(bytes->data, bytes->size);
    return IMGPIPE_OK;
}
