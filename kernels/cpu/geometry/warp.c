/* Warps, run by run: find the spots, fetch their corners, and blend those as vectors. */
#include <stdlib.h>

#include "kernels/cpu/geometry/blend.h"
#include "kernels/cpu/geometry/fill.h"

/* Runs below each other make a tile, whose source stays in the cache at any angle. */
enum { TILE_ROWS = 32, MAX_PIXEL_SIZE = 8 };

/* Pixels of three samples are padded to four, so that each is copied and blended whole. */
typedef struct PixelRun {
    _Alignas(CACHE_LINE) uint8_t pairs[2][RUN_PIXELS * 2 * MAX_PIXEL_SIZE]; /* above, and below */
    uint8_t corners[4][RUN_PIXELS * MAX_PIXEL_SIZE];
    uint8_t right[RUN_PIXELS * 4], down[RUN_PIXELS * 4]; /* a share for each sample */
    uint8_t result[RUN_PIXELS * MAX_PIXEL_SIZE];
} PixelRun;

/* Whether the source has the spots' pixels, and so many columns and rows after them. */
HOST_DEVICE bool lie_inside(const Spots *spots, const imgpipe_view *from, int columns, int rows)
{
    return spots->left >= 0 && spots->top >= 0 &&
           spots->left + spots->across + columns < from->shape.width &&
           spots->top + spots->down + rows < from->shape.height;
}

HOST_DEVICE bool lie_outside(const Spots *spots, imgpipe_shape from)
{
    return spots->left + spots->across < -1 || spots->top + spots->down < -1 ||
           spots->left >= from.width || spots->top >= from.height;
}

HOST_DEVICE ptrdiff_t offset_of(const Spots *spots, size_t i, ptrdiff_t stride, size_t size)
{
    return (spots->y[i] >> SHARE_BITS) * stride + (spots->x[i] >> SHARE_BITS) * (ptrdiff_t)size;
}

/* Returns false if they don't fit. */
HOST_DEVICE bool find_offsets(int32_t *restrict offsets, const Spots *spots, ptrdiff_t stride,
                              size_t size)
{
    if (spots->down * labs(stride) > INT32_MAX / 2)
        return false;
    for (size_t i = 0; i < RUN_PIXELS; i++)
        offsets[i] = (spots->y[i] >> SHARE_BITS) * (int32_t)stride +
                     (spots->x[i] >> SHARE_BITS) * (int32_t)size;
    return true;
}

/* The next tile lies across too many rows for the processor to foresee. */
HOST_DEVICE void prefetch_next_run(const uint8_t *first, const Spots *spots, ptrdiff_t stride,
                                   size_t size)
{
    const ptrdiff_t start = offset_of(spots, 0, stride, size),
                    end = offset_of(spots, RUN_PIXELS - 1, stride, size);
    const ptrdiff_t onwards = end - start;
    const size_t step = CACHE_LINE / 2 / slot_size(size);
#pragma GCC unroll 8
    for (size_t i = step - 1; i < RUN_PIXELS; i += step)
        __builtin_prefetch(first + onwards + offset_of(spots, i, stride, size));
}

HOST_DEVICE const uint8_t *pixel_or_paint(const imgpipe_view *from, uint64_t x, uint64_t y,
                                          const Paint *paint, size_t size)
{
    return x < (uint64_t)from->shape.width && y < (uint64_t)from->shape.height
               ? view_row(from, (int)y) + x * size
               : paint->bytes;
}

HOST_DEVICE void pick_at_edge(uint8_t *restrict to, imgpipe_view from, const Spots *spots,
                              const Paint *paint, size_t size)
{
    for (size_t i = 0; i < RUN_PIXELS; i++)
        memcpy(to + i * size,
               pixel_or_paint(&from, (uint64_t)(spots->left + (spots->x[i] >> SHARE_BITS)),
                              (uint64_t)(spots->top + (spots->y[i] >> SHARE_BITS)), paint, size),
               size);
}

/* Each pixel covers the padding of the one before. */
HOST_DEVICE void pick_inside(uint8_t *restrict to, const uint8_t *first, const int32_t *offsets,
                             size_t size)
{
#pragma GCC unroll 9
    for (size_t i = 0; i < RUN_PIXELS - 1; i++)
        memcpy(to + i * size, first + offsets[i], slot_size(size));
    memcpy(to + (RUN_PIXELS - 1) * size, first + offsets[RUN_PIXELS - 1], size);
}

HOST_DEVICE void fetch_inside(PixelRun *restrict run, const uint8_t *first, ptrdiff_t stride,
                              const int32_t *offsets, size_t size)
{
    const size_t pair = 2 * slot_size(size);
#pragma GCC unroll 8
    for (size_t i = 0; i < RUN_PIXELS; i++) {
        memcpy(run->pairs[0] + i * pair, first + offsets[i], pair);
        memcpy(run->pairs[1] + i * pair, first + stride + offsets[i], pair);
    }
}

HOST_DEVICE void fetch_at_edge(PixelRun *restrict run, imgpipe_view from, const Spots *spots,
                               const Paint *paint, size_t size)
{
    const size_t pair = 2 * slot_size(size);
    const uint64_t width = (uint64_t)from.shape.width, height = (uint64_t)from.shape.height;
    const uint64_t inner_width = (uint64_t)imax(from.shape.width - 2, 0);
    for (size_t i = 0; i < RUN_PIXELS; i++) {
        const uint64_t x = (uint64_t)(spots->left + (spots->x[i] >> SHARE_BITS));
        const uint64_t y = (uint64_t)(spots->top + (spots->y[i] >> SHARE_BITS));
        uint8_t *const above = run->pairs[0] + i * pair, *const below = run->pairs[1] + i * pair;
        if (x < inner_width && y < height - 1) {
            const uint8_t *pixel = view_row(&from, (int)y) + x * size;
            memcpy(above, pixel, pair);
            memcpy(below, pixel + from.stride, pair);
        } else if (x + 1 > width || y + 1 > height) {
            memcpy(above, paint->bytes, pair);
            memcpy(below, paint->bytes, pair);
        } else {
            for (size_t right = 0; right < 2; right++) {
                memcpy(above + right * size, pixel_or_paint(&from, x + right, y, paint, size),
                       size);
                memcpy(below + right * size, pixel_or_paint(&from, x + right, y + 1, paint, size),
                       size);
            }
        }
    }
}

/* ---- Blends for the formats and processors that blend.h leaves out ---- */

HOST_DEVICE void split_pairs(PixelRun *restrict run, size_t size)
{
    const size_t slot = slot_size(size);
    for (size_t row = 0; row < 2; row++)
        for (size_t i = 0; i < RUN_PIXELS; i++) {
            const uint8_t *pair = run->pairs[row] + 2 * i * slot;
            memcpy(run->corners[2 * row] + i * slot, pair, slot);
            memcpy(run->corners[2 * row + 1] + i * slot, pair + size, slot);
        }
}

/* 256 times the level that lies `share` of the way between two of 8 bits. */
HOST_DEVICE uint16_t between(uint16_t first, uint16_t second, uint16_t share)
{
    return (uint16_t)((first << 8) + (uint16_t)(second - first) * share);
}

/* As warp_level, but the second step takes high and low bytes apart, and so stays in 16 bits.
 */
HOST_DEVICE uint8_t warp_level_8(const int corners[2][2], uint8_t right, uint8_t down)
{
    const uint16_t above = between((uint16_t)corners[0][0], (uint16_t)corners[0][1], right);
    const uint16_t below = between((uint16_t)corners[1][0], (uint16_t)corners[1][1], right);
    const uint16_t high = between(above >> 8, below >> 8, down);
    const uint16_t low = between(above & UINT8_MAX, below & UINT8_MAX, down);
    return (uint8_t)((uint16_t)(high + (low >> 8) + 128) >> 8);
}

HOST_DEVICE void spread_shares(uint8_t *restrict shares, const int32_t *spots, size_t samples)
{
    for (size_t i = 0; i < RUN_PIXELS; i++) {
        const uint32_t repeated = (uint8_t)spots[i] * 0x01010101U;
        if (samples == 1)
            shares[i] = (uint8_t)spots[i];
        else
            memcpy(shares + i * samples, &repeated, samples);
    }
}

HOST_DEVICE void blend_samples(PixelRun *restrict run, size_t samples, bool is_16bit,
                               bool in_floats)
{
    for (size_t i = 0; i < RUN_PIXELS * samples; i++) {
        const int corners[2][2] = {
            {sample_get(run->corners[0], i, is_16bit), sample_get(run->corners[1], i, is_16bit)},
            {sample_get(run->corners[2], i, is_16bit), sample_get(run->corners[3], i, is_16bit)}};
        sample_set(run->result, i, is_16bit,
                   is_16bit ? warp_level(corners, run->right[i], run->down[i], in_floats)
                            : warp_level_8(corners, run->right[i], run->down[i]));
    }
}

HOST_DEVICE void close_gaps(uint8_t *pixels, size_t size)
{
    const size_t slot = slot_size(size);
    if (HAS_SIMD)
        for (size_t i = 0; i < RUN_PIXELS; i += VECTOR_SIZE / slot)
            store_slots(pixels + i * size, vector_load(pixels + i * slot), size);
    else
        for (size_t i = 0; i < RUN_PIXELS; i++)
            memmove(pixels + i * size, pixels + i * slot, size);
}

HOST_DEVICE void blend_pairs(uint8_t *restrict to, PixelRun *restrict run, const Spots *spots,
                             WarpKind kind, int channels, bool is_16bit)
{
    const size_t size = (size_t)channels << is_16bit, samples = slot_size((size_t)channels);
    if (HAS_SIMD && size == 1) {
        blend_gray(to, spots, run->pairs[0], run->pairs[1]);
    } else if (HAS_SIMD && !is_16bit && channels >= 3) {
        blend_colour(to, spots, run->pairs[0], run->pairs[1], NULL, size);
    } else {
        split_pairs(run, size);
        spread_shares(run->right, spots->x, samples);
        spread_shares(run->down, spots->y, samples);
        warp_blends_floats(kind, is_16bit) ? blend_samples(run, samples, is_16bit, true)
                                           : blend_samples(run, samples, is_16bit, false);
        if (channels == 3)
            close_gaps(run->result, size);
        memcpy(to, run->result, RUN_PIXELS * size);
    }
}

/* ---- Runs and tiles ---- */

HOST_DEVICE bool warp_by_windows(uint8_t *restrict to, const imgpipe_view *from,
                                 const uint8_t *first, const Spots *spots, bool is_nearest)
{
    BlockWindows windows;
    if (!find_windows(&windows, spots) || !lie_inside(spots, from, BLOCK_SIZE, windows.rows + 1))
        return false;
    /* Turns of up to 8 and 16 degrees get loops of their own. */
    if (windows.rows == 2)
        blend_windows(to, &windows, first, from->stride, 2, is_nearest);
    else if (windows.rows == 3)
        blend_windows(to, &windows, first, from->stride, 3, is_nearest);
    else
        blend_windows(to, &windows, first, from->stride, windows.rows, is_nearest);
    return true;
}

HOST_DEVICE void warp_run(uint8_t *restrict to, const imgpipe_view *from, const Warping *warp,
                          const Spots *spots, const Paint *paint, int channels, bool is_16bit)
{
    const size_t size = (size_t)channels << is_16bit;
    const ptrdiff_t stride = from->stride;
    PixelRun run;
    _Alignas(CACHE_LINE) int32_t offsets[RUN_PIXELS];
    const uint8_t *first = NULL;
    if (lie_inside(spots, from, 2, 1)) {
        first = view_row(from, (int)spots->top) + (size_t)spots->left * size;
        prefetch_next_run(first, spots, stride, size);
        if (HAS_SIMD && size == 1 &&
            (warp->is_nearest ? warp_by_windows(to, from, first, spots, true)
                              : warp_by_windows(to, from, first, spots, false)))
            return;
    }
    const bool is_inside = first && find_offsets(offsets, spots, stride, size);
    if (warp->is_nearest) {
        is_inside ? pick_inside(to, first, offsets, size)
                  : pick_at_edge(to, *from, spots, paint, size);
    } else if (HAS_SIMD && is_inside && !is_16bit && channels >= 3) {
        blend_colour(to, spots, first, first + stride, offsets, size);
    } else {
        is_inside ? fetch_inside(&run, first, stride, offsets, size)
                  : fetch_at_edge(&run, *from, spots, paint, size);
        blend_pairs(to, &run, spots, warp->kind, channels, is_16bit);
    }
}

HOST_DEVICE void warp_tile(const Pass *pass, const Paint *paint, const RunColumns *columns, int top,
                           int bottom, int channels, bool is_16bit)
{
    const size_t size = (size_t)channels << is_16bit, length = (size_t)columns->count * size;
    const bool is_whole = columns->count == RUN_PIXELS;
    for (int y = top; y < bottom; y++) {
        uint8_t *to = view_row(&pass->to, y) + (size_t)columns->left * size;
        for (size_t line = 0; line < RUN_PIXELS * size; line += CACHE_LINE)
            __builtin_prefetch(to + (size_t)2 * RUN_PIXELS * size + line);
        Spots spots;
        find_spots(&spots, columns, pass, y);
        if (lie_outside(&spots, pass->from.shape)) {
            paint_bytes(to, length, paint);
            continue;
        }
        uint8_t last[RUN_PIXELS * MAX_PIXEL_SIZE];
        warp_run(is_whole ? to : last, &pass->from, &pass->numbers->warp, &spots, paint, channels,
                 is_16bit);
        if (!is_whole)
            memcpy(to, last, length);
    }
}

static void warp(const Pass *pass, Share share)
{
    const imgpipe_shape shape = pass->to.shape;
    const Paint paint = paint_of(pass->kernel->fill, shape.format);
    const int end = share_start(share, share.index + 1, shape.height);
    for (int top = share_start(share, share.index, shape.height), bottom; top < end; top = bottom) {
        bottom = top + imin(TILE_ROWS, end - top);
        RunColumns columns;
        for (int x = 0; x < shape.width; x += columns.count) {
            find_columns(&columns, &pass->numbers->warp, x, imin(RUN_PIXELS, shape.width - x));
            FOR_ANY_FORMAT(shape.format, warp_tile, pass, &paint, &columns, top, bottom);
        }
        for (int y = top; y < bottom; y++)
            pass_stored(pass, 0, y, (size_t)shape.width);
    }
}

const CpuKernel PER_ISA(cpu_warp) = {NULL, {warp}};
