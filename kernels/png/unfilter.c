/*
 * A byte depends on its neighbours to the left, above and above left, so one row gives a vector
 * little to do. Here each byte of a vector follows a row of its own, one pixel behind the row
 * above, whatever its filter. Tiles of that slanted band are transposed on the way in and out.
 */
#include "kernels/png/unfilter.h"

#include <endian.h>

#include "kernels/cpu/simd.h"

enum { NONE, SUB, UP, AVERAGE, PAETH };
enum { ROWS = VECTOR_SIZE, TILE = 16, MAX_PIXEL = 8 };
enum { TILES_PER_LINE = CACHE_LINE / TILE, AHEAD = 2 * CACHE_LINE };

/* ---- What differs between instruction sets ---- */

#ifdef SIMD
#define ON_BYTES(name, a, b) ((Bytes)SIMD(name)((Vector)(a), (Vector)(b)))
#define LESSER(a, b) ON_BYTES(min_epu8, a, b)
#define GREATER(a, b) ON_BYTES(max_epu8, a, b)
#define EXCESS(a, b) ON_BYTES(subs_epu8, a, b)
#define ZIP_LOW(a, b) ON_BYTES(unpacklo_epi8, a, b)
#define ZIP_HIGH(a, b) ON_BYTES(unpackhi_epi8, a, b)
#define LOAD_LANES(from, step) ((Bytes)vector_load_lanes(from, step))
#else
#ifdef __clang__
#define SHUFFLE(a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define SHUFFLE(a, b, ...) __builtin_shuffle(a, b, (Bytes){__VA_ARGS__})
#endif
#define LESSER(a, b) ((b)-EXCESS(b, a))
#define GREATER(a, b) ((a) + EXCESS(b, a))
#define EXCESS(a, b) (((a) - (b)) & (Bytes)((a) >= (b)))
#define ZIP_LOW(a, b) SHUFFLE(a, b, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23)
#define ZIP_HIGH(a, b) SHUFFLE(a, b, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31)
#define LOAD_LANES(from, step) ((Bytes)vector_load(from))
#endif

HOST_DEVICE void store_lanes(uint8_t *to, size_t step, Bytes bytes)
{
#if VECTOR_SIZE == 64
    _mm256_storeu2_m128i((__m128i *)(to + step), (__m128i *)to,
                         _mm512_castsi512_si256((Vector)bytes));
    _mm256_storeu2_m128i((__m128i *)(to + 3 * step), (__m128i *)(to + 2 * step),
                         _mm512_extracti64x4_epi64((Vector)bytes, 1));
#elif VECTOR_SIZE == 32
    _mm256_storeu2_m128i((__m128i *)(to + step), (__m128i *)to, (Vector)bytes);
#else
    (void)step;
    vector_store(to, (Vector)bytes);
#endif
}

/* Hands each row's byte to the row below. The first row gets `first`. */
HOST_DEVICE Bytes shift_down(Bytes bytes, uint8_t first)
{
#if VECTOR_SIZE == 64
    const Vector lanes = _mm512_alignr_epi64((Vector)bytes, _mm512_set1_epi8((char)first), 6);
    return (Bytes)_mm512_alignr_epi8((Vector)bytes, lanes, 15);
#elif VECTOR_SIZE == 32
    const Vector lanes =
        _mm256_permute2x128_si256(_mm256_set1_epi8((char)first), (Vector)bytes, 32);
    return (Bytes)_mm256_alignr_epi8((Vector)bytes, lanes, 15);
#else
    const Bytes zero = {0};
    return SHUFFLE(zero, bytes, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30) |
           (Bytes){first};
#endif
}

/* ---- The band ---- */

typedef struct SlantedBand {
    Bytes uses_left, uses_up, is_paeth, is_average; /* masks, by row */
    /* By column: a tile's bytes and those above them, after the end of the tile before. */
    Bytes done[MAX_PIXEL + TILE], up[MAX_PIXEL + TILE];
    int pixel_size;
} SlantedBand;

HOST_DEVICE Bytes choose(Bytes mask, Bytes a, Bytes b)
{
    return (Bytes)vector_select((Vector)mask, (Vector)a, (Vector)b);
}

/* In 8 bits: a neighbour wins if the corner is at least twice as far from it as from the other. */
HOST_DEVICE Bytes paeth(Bytes left, Bytes up, Bytes corner)
{
    const Bytes low = LESSER(left, up), high = GREATER(left, up);
    const Bytes to_low = EXCESS(corner, low), to_high = EXCESS(high, corner);
    return choose((Bytes)(to_low <= EXCESS(to_high, to_low)), high,
                  choose((Bytes)(to_high <= EXCESS(to_low, to_high)), low, corner));
}

/* None, Sub and Up are Paeth with some of the neighbours taken as 0. */
HOST_DEVICE Bytes predict(const SlantedBand *band, Bytes left, Bytes up, Bytes corner)
{
    return choose(band->is_average, (left & up) + ((left ^ up) >> 1),
                  paeth(left & band->uses_left, up & band->uses_up, corner & band->is_paeth));
}

/* Transposes 16 by 16 bytes in each lane. */
HOST_DEVICE void transpose(Bytes tile[TILE])
{
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        Bytes zipped[TILE];
#pragma GCC unroll 8
        for (size_t i = 0; i < TILE / 2; i++) {
            zipped[2 * i] = ZIP_LOW(tile[i], tile[i + TILE / 2]);
            zipped[2 * i + 1] = ZIP_HIGH(tile[i], tile[i + TILE / 2]);
        }
#pragma GCC unroll 16
        for (size_t i = 0; i < TILE; i++)
            tile[i] = zipped[i];
    }
}

/* Does TILE bytes of each row. Those of a row start `step` after those of the row above. */
static void unfilter_tile(SlantedBand *restrict band, uint8_t *bytes, size_t step,
                          const uint8_t *above)
{
    Bytes tile[TILE];
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++)
        tile[i] = LOAD_LANES(bytes + i * step, TILE * step);
    transpose(tile);

    Bytes *done = band->done + MAX_PIXEL, *up = band->up + MAX_PIXEL;
    const Bytes *left = done - band->pixel_size, *corner = up - band->pixel_size;
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++) {
        const Bytes a = left[i], b = shift_down(a, above[i]);
        tile[i] += predict(band, a, b, corner[i]);
        done[i] = tile[i];
        up[i] = b;
    }
#pragma GCC unroll 8
    for (size_t i = 0; i < MAX_PIXEL; i++) {
        band->done[i] = band->done[TILE + i];
        band->up[i] = band->up[TILE + i];
    }

    transpose(tile);
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++)
        store_lanes(bytes + i * step, TILE * step, tile[i]);
}

/* Of the TILE bytes from `x` on, those that lie in a row. */
typedef struct Overlap {
    size_t in_row, in_tile, size;
} Overlap;

HOST_DEVICE Overlap overlap(ptrdiff_t x, size_t size)
{
    const ptrdiff_t start = x > 0 ? x : 0;
    const ptrdiff_t end = x + TILE < (ptrdiff_t)size ? x + TILE : (ptrdiff_t)size;
    return start < end ? (Overlap){(size_t)start, (size_t)(start - x), (size_t)(end - start)}
                       : (Overlap){0};
}

HOST_DEVICE void copy_part(uint8_t *to, const uint8_t *from, size_t size)
{
    if (size == TILE)
        memcpy(to, from, TILE);
    else if (size)
        memcpy(to, from, size);
}

/* A tile that sticks out of the image is done in a copy, with zeros for what is missing. */
static void unfilter_edge(SlantedBand *band, uint8_t *rows, const uint8_t *above, size_t size,
                          int count, ptrdiff_t x)
{
    uint8_t copy[ROWS * TILE] = {0}, top[TILE] = {0};
    const Overlap first = overlap(x, size);
    if (above)
        copy_part(top, above + first.in_row, first.size);
    for (ptrdiff_t y = 0; y < count; y++) {
        const Overlap part = overlap(x - y * band->pixel_size, size);
        copy_part(copy + y * TILE + part.in_tile, rows + y * (size + 1) + part.in_row, part.size);
    }
    unfilter_tile(band, copy, TILE, top);
    for (ptrdiff_t y = 0; y < count; y++) {
        const Overlap part = overlap(x - y * band->pixel_size, size);
        copy_part(rows + y * (size + 1) + part.in_row, copy + y * TILE + part.in_tile, part.size);
    }
}

static bool unfilter_band(uint8_t *rows, const uint8_t *above, size_t size, int count,
                          int pixel_size)
{
    static const uint8_t zeros[TILE];
    Bytes filters = {0};
    int highest = NONE;
    for (int y = 0; y < count; y++) {
        filters[y] = rows[y * (size + 1)];
        highest = imax(highest, filters[y]);
    }
    if (highest == NONE || highest > PAETH)
        return highest == NONE;

    SlantedBand band = {.uses_left =
                            (Bytes)((filters == (uint8_t)SUB) | (filters == (uint8_t)PAETH)),
                        .uses_up = (Bytes)((filters == (uint8_t)UP) | (filters == (uint8_t)PAETH)),
                        .is_paeth = (Bytes)(filters == (uint8_t)PAETH),
                        .is_average = (Bytes)(filters == (uint8_t)AVERAGE),
                        .pixel_size = pixel_size};
    const size_t slant = (size_t)(count - 1) * pixel_size;
    for (size_t x = 0; x < size + slant; x += TILE) {
        /* The processor can't follow so many rows by itself. Each gets a line ahead. */
        for (int y = (int)(x / TILE % TILES_PER_LINE); y < count && x + AHEAD < size;
             y += TILES_PER_LINE)
            __builtin_prefetch(rows + y * (size + 1 - pixel_size) + x + AHEAD);
        if (count == ROWS && x >= slant && x + TILE <= size)
            unfilter_tile(&band, rows + 1 + x, size + 1 - pixel_size, above ? above + x : zeros);
        else
            unfilter_edge(&band, rows + 1, above, size, count, (ptrdiff_t)x);
    }
    return true;
}

static bool unfilter(uint8_t *rows, const uint8_t *above, size_t size, int count, int pixel_size)
{
    for (int y = 0; y < count; y += ROWS) {
        uint8_t *band = rows + y * (size + 1);
        if (!unfilter_band(band, y ? band - size : above, size, imin(ROWS, count - y), pixel_size))
            return false;
    }
    return true;
}

/* ---- From finished lines to pixels ---- */

static void move_samples(uint8_t *to, const uint8_t *from, size_t size, bool is_16bit)
{
    memmove(to, from, size);
    uint16_t *samples = (void *)to;
    for (size_t i = 0; i < (is_16bit ? size / 2 : 0); i++)
        samples[i] = be16toh(samples[i]);
}

HOST_DEVICE uint64_t spread_bits(uint8_t byte)
{
    return htole64((byte * 0x8040201008040201U >> 7 & 0x0101010101010101) * 0xff);
}

static void unpack_mask(uint8_t *restrict to, const uint8_t *restrict from, size_t pixels)
{
    for (size_t i = 0; i < pixels / 8; i++)
        memcpy(to + 8 * i, &(uint64_t){spread_bits(from[i])}, 8);
    if (pixels % 8)
        memcpy(to + pixels / 8 * 8, &(uint64_t){spread_bits(from[pixels / 8])}, pixels % 8);
}

const PngUnfilterKernels PER_ISA(png_unfilter) = {unfilter, move_samples, unpack_mask};
