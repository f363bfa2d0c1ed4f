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

/* ---- The band ---- */

typedef struct SlantedBand {
    VecU8 uses_left, uses_up, is_paeth, is_average; /* masks, by row */
    /* By column: a tile's bytes and those above them, after the end of the tile before. */
    VecU8 done[MAX_PIXEL + TILE], up[MAX_PIXEL + TILE];
    int pixel_size;
} SlantedBand;

HOST_DEVICE VecU8 choose(VecU8 mask, VecU8 a, VecU8 b)
{
    return (VecU8)vector_select((Vector)mask, (Vector)a, (Vector)b);
}

/* In 8 bits: a neighbour wins if the corner is at least twice as far from it as from the other. */
HOST_DEVICE VecU8 paeth(VecU8 left, VecU8 up, VecU8 corner)
{
    const VecU8 low = (VecU8)min_u8((Vector)left, (Vector)up),
                high = (VecU8)max_u8((Vector)left, (Vector)up);
    const VecU8 to_low = subtract_saturated_u8(corner, low),
                to_high = subtract_saturated_u8(high, corner);
    return choose((VecU8)(to_low <= subtract_saturated_u8(to_high, to_low)), high,
                  choose((VecU8)(to_high <= subtract_saturated_u8(to_low, to_high)), low, corner));
}

/* None, Sub and Up are Paeth with some of the neighbours taken as 0. */
HOST_DEVICE VecU8 predict(const SlantedBand *band, VecU8 left, VecU8 up, VecU8 corner)
{
    return choose(band->is_average, (left & up) + ((left ^ up) >> 1),
                  paeth(left & band->uses_left, up & band->uses_up, corner & band->is_paeth));
}

/* Transposes 16 by 16 bytes in each block. */
HOST_DEVICE void transpose(Vector tile[TILE])
{
#pragma GCC unroll 4
    for (int round = 0; round < 4; round++) {
        Vector zipped[TILE];
#pragma GCC unroll 8
        for (size_t i = 0; i < TILE / 2; i++) {
            zipped[2 * i] = interleave_low(tile[i], tile[i + TILE / 2], 1);
            zipped[2 * i + 1] = interleave_high(tile[i], tile[i + TILE / 2], 1);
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
    Vector tile[TILE];
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++)
        tile[i] = load_blocks(bytes + i * step, TILE * step);
    transpose(tile);

    VecU8 *done = band->done + MAX_PIXEL, *up = band->up + MAX_PIXEL;
    const VecU8 *left = done - band->pixel_size, *corner = up - band->pixel_size;
#pragma GCC unroll 16
    for (size_t i = 0; i < TILE; i++) {
        const VecU8 a = left[i], b = shift_in_u8(a, above[i]); /* from the row above */
        done[i] = (VecU8)tile[i] + predict(band, a, b, corner[i]);
        tile[i] = (Vector)done[i];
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
        store_blocks(bytes + i * step, TILE * step, tile[i]);
}

/* Of the TILE bytes from `x` on, those that lie in a row. */
typedef struct RowOverlap {
    size_t in_row, in_tile, size;
} RowOverlap;

HOST_DEVICE RowOverlap overlap(ptrdiff_t x, size_t size)
{
    const ptrdiff_t start = x > 0 ? x : 0;
    const ptrdiff_t end = x + TILE < (ptrdiff_t)size ? x + TILE : (ptrdiff_t)size;
    return start < end ? (RowOverlap){(size_t)start, (size_t)(start - x), (size_t)(end - start)}
                       : (RowOverlap){0};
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
    const RowOverlap first = overlap(x, size);
    if (above)
        copy_part(top, above + first.in_row, first.size);
    for (ptrdiff_t y = 0; y < count; y++) {
        const RowOverlap part = overlap(x - y * band->pixel_size, size);
        copy_part(copy + y * TILE + part.in_tile, rows + y * (size + 1) + part.in_row, part.size);
    }
    unfilter_tile(band, copy, TILE, top);
    for (ptrdiff_t y = 0; y < count; y++) {
        const RowOverlap part = overlap(x - y * band->pixel_size, size);
        copy_part(rows + y * (size + 1) + part.in_row, copy + y * TILE + part.in_tile, part.size);
    }
}

static bool unfilter_band(uint8_t *rows, const uint8_t *above, size_t size, int count,
                          int pixel_size)
{
    static const uint8_t zeros[TILE];
    VecU8 filters = {0};
    int highest = NONE;
    for (int y = 0; y < count; y++) {
        filters[y] = rows[y * (size + 1)];
        highest = imax(highest, filters[y]);
    }
    if (highest == NONE || highest > PAETH)
        return highest == NONE;

    SlantedBand band = {.uses_left =
                            (VecU8)((filters == (uint8_t)SUB) | (filters == (uint8_t)PAETH)),
                        .uses_up = (VecU8)((filters == (uint8_t)UP) | (filters == (uint8_t)PAETH)),
                        .is_paeth = (VecU8)(filters == (uint8_t)PAETH),
                        .is_average = (VecU8)(filters == (uint8_t)AVERAGE),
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
