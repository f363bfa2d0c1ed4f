/* A warp's blends of 8-bit gray and colour, in lanes of 16 bits. Only for HAS_SIMD. */
#ifndef KERNELS_CPU_GEOMETRY_BLEND_H
#define KERNELS_CPU_GEOMETRY_BLEND_H

#include "kernels/cpu/geometry/spots.h"
#include "kernels/cpu/samples.h"

enum { BLOCKS = VECTOR_SIZE / BLOCK_SIZE };

/* A lane holds a level in its low byte, and the one to the right of that in its high byte. */
typedef struct Corners {
    Vector above, below;
} Corners;

/* As warp_level. `right` is 257 times the share, and `down` 256 times. */
HOST_DEVICE Vector blend_corners(Corners corners, VecU16 right, VecU16 down)
{
    /* What the high byte adds to the first product, the second takes away. */
    const VecU16 left = 256 - (right >> 8), upper = (VecU16)corners.above,
                 lower = (VecU16)corners.below;
    const VecU16 above = upper * left + (upper >> 8) * right,
                 below = lower * left + (lower >> 8) * right;
    const VecU16 rise = multiply_high_u16(below - above, down) - (down & ~(VecU16)(below >= above));
    return (Vector)((above + rise + 128) >> 8);
}

HOST_DEVICE Vector shuffle_each(Vector v, U8x16 order)
{
    return shuffle_blocks(v, repeat_block(&order));
}

/* ---- Colour. A block takes four pixels, in two halves ---- */

/* The pair of pixel i lies at first + offsets[i], or if there are no offsets, at first + 8 * i. */
HOST_DEVICE Vector load_colour_pairs(const uint8_t *first, const int32_t *offsets, size_t i,
                                     size_t size)
{
    Vector pairs = {0};
    if (offsets)
#pragma GCC unroll 8
        for (size_t lane = 0; lane < VECTOR_SIZE / 8; lane++) {
            long long pair;
            memcpy(&pair, first + offsets[i + lane / 2 * 4 + lane % 2], sizeof(pair));
            pairs[lane] = pair;
        }
    else
        pairs = load_blocks(first + 8 * i, (ptrdiff_t)2 * BLOCK_SIZE);
    const VecU8 order =
        (VecU8)repeat_block(&(U8x16){0, 0, 1, 1, 2, 2, 3, 3, 8, 8, 9, 9, 10, 10, 11, 11});
    return shuffle_blocks(pairs, (Vector)((VecU16)order + (uint16_t)(size << 8)));
}

HOST_DEVICE void blend_colour(uint8_t *restrict to, const Spots *spots, const uint8_t *above,
                              const uint8_t *below, const int32_t *offsets, size_t size)
{
    const VecU8 spread =
        (VecU8)repeat_block(&(U8x16){0, 0, 0, 0, 0, 0, 0, 0, 4, 4, 4, 4, 4, 4, 4, 4});
    for (size_t i = 0; i < RUN_PIXELS; i += VECTOR_SIZE / 4) {
        Vector halves[2];
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            const Vector order = (Vector)(spread + (uint8_t)(8 * half));
            halves[half] = blend_corners(
                (Corners){load_colour_pairs(above, offsets, i + 2 * half, size),
                          load_colour_pairs(below, offsets, i + 2 * half, size)},
                (VecU16)shuffle_blocks(vector_load(spots->x + i), order),
                (VecU16)shuffle_blocks(vector_load(spots->y + i), (Vector)((VecU16)order | 128)));
        }
        store_slots(to + i * size, pack_i16_to_u8(halves[0], halves[1]), size);
    }
}

/* ---- Gray. A block takes sixteen pixels, in two halves ---- */

enum { GRAY_HALVES = 2 * RUN_PIXELS / VECTOR_SIZE };

HOST_DEVICE size_t half_start(size_t half)
{
    return half / 2 * VECTOR_SIZE + half % 2 * 8;
}

/* Spots that are too large for 16 bits are clamped. */
HOST_DEVICE VecU16 load_half(const int32_t *spots, size_t half, int32_t mask)
{
    const int32_t *first = spots + half_start(half);
    const ptrdiff_t step = BLOCK_SIZE * sizeof(*spots);
    return (VecU16)pack_i32_to_u16((VecI32)load_blocks(first, step) & mask,
                                   (VecI32)load_blocks(first + 4, step) & mask);
}

HOST_DEVICE Vector blend_gray_half(Corners corners, VecU16 x, VecU16 y)
{
    const U8x16 low_twice = {0, 0, 2, 2, 4, 4, 6, 6, 8, 8, 10, 10, 12, 12, 14, 14};
    return blend_corners(corners, (VecU16)shuffle_each((Vector)x, low_twice), y << 8);
}

/* For pairs that lie side by side. */
HOST_DEVICE void blend_gray(uint8_t *restrict to, const Spots *spots, const uint8_t *above,
                            const uint8_t *below)
{
    for (size_t i = 0; i < GRAY_HALVES; i += 2) {
        Vector halves[2];
        for (size_t half = i; half < i + 2; half++) {
            const size_t at = 2 * half_start(half);
            const ptrdiff_t step = (ptrdiff_t)2 * BLOCK_SIZE;
            halves[half - i] = blend_gray_half(
                (Corners){load_blocks(above + at, step), load_blocks(below + at, step)},
                load_half(spots->x, half, UINT8_MAX), load_half(spots->y, half, UINT8_MAX));
        }
        vector_store(to + half_start(i), pack_i16_to_u8(halves[0], halves[1]));
    }
}

/*
 * Eight neighbours mostly read within a window of the source that is a block wide, and a few rows
 * high. Then a load and a shuffle for each of those rows fetch all their corners.
 */
typedef struct BlockWindows {
    VecU16 x[GRAY_HALVES], y[GRAY_HALVES];
    VecU16 corner[GRAY_HALVES], within[GRAY_HALVES]; /* a column, and above it a row */
    int rows;                                        /* that spots lie in, at most */
} BlockWindows;

/* Beyond so many rows, it is quicker to fetch pixel by pixel. */
enum { WINDOW_MAX_ROWS = 6 };

/* The least of a block's low bytes and of its high bytes, in all of its lanes. */
HOST_DEVICE VecU16 least_in_block(VecU16 lanes)
{
    const U8x16 places = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    Vector least = (Vector)lanes;
    least = min_u8(least, shuffle_each(least, places ^ 8));
    least = min_u8(least, shuffle_each(least, places ^ 4));
    return (VecU16)min_u8(least, shuffle_each(least, places ^ 2));
}

/* Returns false if the spots lie too far apart. */
HOST_DEVICE bool find_windows(BlockWindows *restrict windows, const Spots *spots)
{
    if (imax(spots->across, spots->down) > UINT8_MAX)
        return false;
    Vector most = {0};
#pragma GCC unroll 4
    for (size_t half = 0; half < GRAY_HALVES; half++) {
        const VecU16 x = windows->x[half] = load_half(spots->x, half, -1);
        const VecU16 y = windows->y[half] = load_half(spots->y, half, -1);
        const VecU16 pixel = x >> 8 | (y & 0xff00);
        windows->corner[half] = least_in_block(pixel);
        windows->within[half] = pixel - windows->corner[half];
        most = max_u8(most, (Vector)windows->within[half]);
    }
    for (windows->rows = 2; windows->rows <= WINDOW_MAX_ROWS; windows->rows++) {
        const VecU16 limit = (VecU16){0} + (uint16_t)((windows->rows - 1) << 8 | (BLOCK_SIZE - 2));
        if (!any_bit_set((Vector)subtract_saturated_u8((VecU8)most, (VecU8)limit)))
            return true;
    }
    return false;
}

HOST_DEVICE Corners load_window(const BlockWindows *windows, size_t half, const uint8_t *first,
                                ptrdiff_t stride, int rows)
{
    const uint8_t *starts[BLOCKS];
    for (int block = 0; block < BLOCKS; block++) {
        const int corner = windows->corner[half][8 * block];
        starts[block] = first + (corner >> 8) * stride + (corner & UINT8_MAX);
    }
    const VecU16 within = windows->within[half], row_of = within >> 8;
    const Vector order = (Vector)((within & UINT8_MAX) * 257 + 256);
    Vector lower = shuffle_blocks(gather_blocks(starts, stride), order);
    Corners corners = {shuffle_blocks(gather_blocks(starts, 0), order), lower};
    VecU16 row = {0};
    for (int i = 2; i <= rows; i++) {
        const Vector is_here = (Vector)(row_of == (row += 1));
        corners.above = vector_select(is_here, lower, corners.above);
        lower = shuffle_blocks(gather_blocks(starts, i * stride), order);
        corners.below = vector_select(is_here, lower, corners.below);
    }
    return corners;
}

/* `first` is the pixel that the spots count from. */
HOST_DEVICE void blend_windows(uint8_t *restrict to, const BlockWindows *windows,
                               const uint8_t *first, ptrdiff_t stride, int rows, bool is_nearest)
{
    for (size_t i = 0; i < GRAY_HALVES; i += 2) {
        Vector halves[2];
#pragma GCC unroll 2
        for (size_t half = i; half < i + 2; half++) {
            const Corners corners = load_window(windows, half, first, stride, rows);
            halves[half - i] = is_nearest
                                   ? (Vector)((VecU16)corners.above & UINT8_MAX)
                                   : blend_gray_half(corners, windows->x[half], windows->y[half]);
        }
        vector_store(to + half_start(i), pack_i16_to_u8(halves[0], halves[1]));
    }
}

#endif
