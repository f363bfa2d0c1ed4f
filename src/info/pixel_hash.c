/* A hash of the picture, whatever the channels and depth in which a file holds it. */
#include <endian.h>
#include <string.h>

#include "kernels/map.h"
#include "src/base/buffer.h"
#include "src/base/error.h"
#include "src/info/figures.h"

/* ---- XXH64 ---- */

static const uint64_t PRIME_1 = 0x9e3779b185ebca87, PRIME_2 = 0xc2b2ae3d27d4eb4f,
                      PRIME_3 = 0x165667b19e3779f9, PRIME_4 = 0x85ebca77c2b2ae63,
                      PRIME_5 = 0x27d4eb2f165667c5;

static uint64_t rotate_left(uint64_t word, int bits)
{
    return word << bits | word >> (64 - bits);
}

static uint64_t word_at(const uint8_t *bytes, size_t size)
{
    uint64_t word = 0;
    memcpy(&word, bytes, size);
    return le64toh(word);
}

static uint64_t absorb(uint64_t lane, uint64_t word)
{
    return rotate_left(lane + word * PRIME_2, 31) * PRIME_1;
}

static uint64_t hash_stripes(const uint8_t *at, size_t stripes, uint64_t seed)
{
    uint64_t a = seed + PRIME_1 + PRIME_2, b = seed + PRIME_2, c = seed, d = seed - PRIME_1;
    for (; stripes; stripes--, at += 32) {
        a = absorb(a, word_at(at, 8));
        b = absorb(b, word_at(at + 8, 8));
        c = absorb(c, word_at(at + 16, 8));
        d = absorb(d, word_at(at + 24, 8));
    }
    uint64_t hash = rotate_left(a, 1) + rotate_left(b, 7) + rotate_left(c, 12) + rotate_left(d, 18);
    const uint64_t lanes[] = {a, b, c, d};
    for (size_t i = 0; i < COUNT_OF(lanes); i++)
        hash = (hash ^ absorb(0, lanes[i])) * PRIME_1 + PRIME_4;
    return hash;
}

static uint64_t xxh64(const uint8_t *bytes, size_t size, uint64_t seed)
{
    uint64_t hash = (size < 32 ? seed + PRIME_5 : hash_stripes(bytes, size / 32, seed)) + size;
    size_t at = size / 32 * 32;
    for (; size - at >= 8; at += 8)
        hash = rotate_left(hash ^ absorb(0, word_at(bytes + at, 8)), 27) * PRIME_1 + PRIME_4;
    for (; size - at >= 4; at += 4)
        hash = rotate_left(hash ^ word_at(bytes + at, 4) * PRIME_1, 23) * PRIME_2 + PRIME_3;
    for (; at < size; at++)
        hash = rotate_left(hash ^ bytes[at] * PRIME_5, 11) * PRIME_1;
    hash = (hash ^ hash >> 33) * PRIME_2;
    hash = (hash ^ hash >> 29) * PRIME_3;
    return hash ^ hash >> 32;
}

/* ---- The narrowest format that loses nothing ---- */

/* Each member is 0 until a pixel has shown the need. */
typedef struct Needs {
    int colour, alpha, depth;
} Needs;

static void find_needs(Needs *needs, const uint8_t *row, size_t width, imgpipe_format format)
{
    const size_t channels = (size_t)format_channels(format);
    const bool is_16bit = format_is_16bit(format);
    Needs found = *needs;
    for (size_t i = 0; i < width * channels; i += channels) {
        int samples[4] = {0};
        for (size_t c = 0; c < channels; c++) {
            samples[c] = sample_get(row, i + c, is_16bit);
            found.depth |= is_16bit ? (samples[c] ^ samples[c] >> 8) & UINT8_MAX : 0;
        }
        if (channels >= 3)
            found.colour |= (samples[0] ^ samples[1]) | (samples[0] ^ samples[2]);
        if (channels % 2 == 0)
            found.alpha |= samples[channels - 1] ^ (is_16bit ? UINT16_MAX : UINT8_MAX);
    }
    *needs = found;
}

/* A photograph's first row settles it. */
static imgpipe_format narrowest_format(const imgpipe_view *view)
{
    const imgpipe_format stored = view->shape.format;
    imgpipe_format format = IMGPIPE_GRAY8;
    Needs needs = {0};
    for (int y = 0; y < view->shape.height && format != stored; y++) {
        find_needs(&needs, view_row(view, y), (size_t)view->shape.width, stored);
        format = format_make((needs.colour ? 3 : 1) + (needs.alpha != 0), needs.depth);
    }
    return format;
}

/* Little-endian. A narrowed level's two bytes are the same. */
static void narrow_row(uint8_t *to, imgpipe_format format, const imgpipe_view *view, int y)
{
    const int alpha = format_colours(view->shape.format);
    for (int x = 0; x < view->shape.width; x++)
        for (int c = 0; c < format_channels(format); c++) {
            const int level = view_get(view, x, y, c < format_colours(format) ? c : alpha);
            *to++ = (uint8_t)level;
            if (format_is_16bit(format))
                *to++ = (uint8_t)(level >> 8);
        }
}

imgpipe_status hash_pixels(const imgpipe_view *view, uint64_t *hash)
{
    const imgpipe_format format = narrowest_format(view);
    const size_t size = shape_row_size(shape_as(view->shape, format));
    const bool is_direct =
        format == view->shape.format && (BYTE_ORDER == LITTLE_ENDIAN || !format_is_16bit(format));
    Buffer row = {0};
    TRY(buffer_reset(&row, size));
    *hash += (uint64_t)format;
    for (int y = 0; y < view->shape.height; y++) {
        if (!is_direct)
            narrow_row(row.data, format, view, y);
        *hash = xxh64(is_direct ? view_row(view, y) : row.data, size, *hash);
    }
    buffer_free(&row);
    return IMGPIPE_OK;
}
