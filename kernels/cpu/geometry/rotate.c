/* Free rotation. The corners of a run of pixels are fetched one by one, and blended as vectors. */
#include "kernels/cpu/band.h"
#include "kernels/cpu/geometry/fill.h"
#include "kernels/cpu/samples.h"

/* Runs below each other make a tile, whose source stays in the cache at any angle. */
enum { RUN_PIXELS = 64, TILE_ROWS = 32, MAX_PIXEL_SIZE = 8 };

/* Pixels of three samples are padded to four, so that each is copied and blended whole. */
typedef struct PixelRun {
    _Alignas(CACHE_LINE) uint8_t pairs[2][RUN_PIXELS * 2 * MAX_PIXEL_SIZE]; /* above, and below */
    uint8_t corners[4][RUN_PIXELS * MAX_PIXEL_SIZE];
    uint8_t right[RUN_PIXELS * 4], down[RUN_PIXELS * 4]; /* a share for each sample */
    uint8_t result[RUN_PIXELS * MAX_PIXEL_SIZE];
} PixelRun;

/* The whole parts of the spots of a run. */
typedef struct Reach {
    int64_t left, right, top, bottom;
} Reach;

HOST_DEVICE Spot spot_after(Spot spot, const Rotation *rotation, int steps)
{
    return (Spot){spot.x + (int64_t)steps * rotation->cos, spot.y - (int64_t)steps * rotation->sin};
}

HOST_DEVICE Reach reach_between(Spot a, Spot b)
{
    return (Reach){
        (a.x < b.x ? a.x : b.x) >> ROTATION_BITS, (a.x < b.x ? b.x : a.x) >> ROTATION_BITS,
        (a.y < b.y ? a.y : b.y) >> ROTATION_BITS, (a.y < b.y ? b.y : a.y) >> ROTATION_BITS};
}

/* Where a run lies relative to its first pixel, which fits 32 bits. */
HOST_DEVICE int32_t place_after(int64_t first, int32_t step, int steps)
{
    return (int32_t)(first & ((1 << ROTATION_BITS) - 1)) + step * steps;
}

HOST_DEVICE void fetch_inside(PixelRun *restrict run, const imgpipe_view *from,
                              const Rotation *rotation, Spot spot, size_t size)
{
    const size_t pair = 2 * slot_size(size);
    const ptrdiff_t stride = from->stride;
    const uint8_t *first =
        view_pixel(from, (int)(spot.x >> ROTATION_BITS), (int)(spot.y >> ROTATION_BITS));
    ptrdiff_t offsets[RUN_PIXELS];
    for (int i = 0; i < RUN_PIXELS; i++)
        offsets[i] =
            (place_after(spot.y, -rotation->sin, i) >> ROTATION_BITS) * stride +
            (ptrdiff_t)((place_after(spot.x, rotation->cos, i) >> ROTATION_BITS) * (int)size);
    /* The next tile lies across too many rows for the processor to foresee. */
    for (size_t i = 0; i < RUN_PIXELS; i += CACHE_LINE / pair)
        __builtin_prefetch(first + offsets[RUN_PIXELS - 1] + offsets[i]);
    for (int row = 0; row < 2; row++)
#pragma GCC unroll 8
        for (size_t i = 0; i < RUN_PIXELS; i++)
            memcpy(run->pairs[row] + i * pair, first + row * stride + offsets[i], pair);
}

HOST_DEVICE void fetch_at_edge(PixelRun *restrict run, const imgpipe_view *from,
                               const Rotation *rotation, Spot spot, const Paint *paint, size_t size)
{
    const uint64_t width = (uint64_t)from->shape.width, height = (uint64_t)from->shape.height;
    for (size_t i = 0; i < RUN_PIXELS; i++, spot = spot_after(spot, rotation, 1))
#pragma GCC unroll 4
        for (int corner = 0; corner < 4; corner++) {
            const uint64_t x = (uint64_t)((spot.x >> ROTATION_BITS) + corner % 2);
            const uint64_t y = (uint64_t)((spot.y >> ROTATION_BITS) + corner / 2);
            memcpy(run->pairs[corner / 2] + i * 2 * slot_size(size) + corner % 2 * size,
                   x < width && y < height ? view_row(from, (int)y) + x * size : paint->bytes,
                   size);
        }
}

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

_Static_assert(ROTATION_WEIGHT_BITS == 8, "a share must be a byte");

/* 256 times the level that lies `share` of the way between two of 8 bits. */
HOST_DEVICE uint16_t between(uint16_t first, uint16_t second, uint16_t share)
{
    return (uint16_t)((first << 8) + (uint16_t)(second - first) * share);
}

/* As rotation_level, but the second step takes high and low bytes apart, and so stays in 16 bits.
 */
HOST_DEVICE uint8_t rotation_level_8(const int corners[2][2], uint8_t right, uint8_t down)
{
    const uint16_t above = between((uint16_t)corners[0][0], (uint16_t)corners[0][1], right);
    const uint16_t below = between((uint16_t)corners[1][0], (uint16_t)corners[1][1], right);
    const uint16_t high = between(above >> 8, below >> 8, down);
    const uint16_t low = between(above & UINT8_MAX, below & UINT8_MAX, down);
    return (uint8_t)((uint16_t)(high + (low >> 8) + 128) >> 8);
}

HOST_DEVICE void spread_shares(uint8_t *restrict shares, int64_t first, int32_t step,
                               size_t samples)
{
    uint32_t place = (uint32_t)first;
    for (size_t i = 0; i < RUN_PIXELS; i++, place += (uint32_t)step) {
        const uint8_t share = (uint8_t)(place >> (ROTATION_BITS - ROTATION_WEIGHT_BITS));
        const uint32_t repeated = share * 0x01010101U;
        if (samples == 1)
            shares[i] = share;
        else
            memcpy(shares + i * samples, &repeated, samples);
    }
}

HOST_DEVICE void blend(PixelRun *restrict run, const Rotation *rotation, Spot spot, size_t samples,
                       bool is_16bit)
{
    spread_shares(run->right, spot.x, rotation->cos, samples);
    spread_shares(run->down, spot.y, -rotation->sin, samples);
    for (size_t i = 0; i < RUN_PIXELS * samples; i++) {
        const int corners[2][2] = {
            {sample_get(run->corners[0], i, is_16bit), sample_get(run->corners[1], i, is_16bit)},
            {sample_get(run->corners[2], i, is_16bit), sample_get(run->corners[3], i, is_16bit)}};
        sample_set(run->result, i, is_16bit,
                   is_16bit ? rotation_level(corners, run->right[i], run->down[i])
                            : rotation_level_8(corners, run->right[i], run->down[i]));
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

HOST_DEVICE void rotate_run(const Pass *pass, const Paint *paint, int x, int y, int channels,
                            bool is_16bit)
{
    const Rotation *rotation = &pass->numbers->rotation;
    const imgpipe_shape from = pass->from.shape;
    const size_t size = (size_t)channels << is_16bit;
    const size_t count = (size_t)imin(RUN_PIXELS, pass->to.shape.width - x);
    uint8_t *to = view_pixel(&pass->to, x, y);
    for (size_t line = 0; line < RUN_PIXELS * size; line += CACHE_LINE)
        __builtin_prefetch(to + RUN_PIXELS * size + line);
    const Spot spot = rotation_spot(rotation, from, pass->to.shape, x, y);
    const Reach reach = reach_between(spot, spot_after(spot, rotation, RUN_PIXELS - 1));
    if (reach.right < -1 || reach.bottom < -1 || reach.left >= from.width ||
        reach.top >= from.height) {
        paint_bytes(to, count * size, paint);
        return;
    }
    PixelRun run;
    if (reach.left >= 0 && reach.top >= 0 && reach.right + 2 < from.width &&
        reach.bottom + 1 < from.height)
        fetch_inside(&run, &pass->from, rotation, spot, size);
    else
        fetch_at_edge(&run, &pass->from, rotation, spot, paint, size);
    split_pairs(&run, size);
    if (rotation->is_nearest)
        memcpy(run.result, run.corners[0], RUN_PIXELS * slot_size(size));
    else
        blend(&run, rotation, spot, slot_size((size_t)channels), is_16bit);
    if (channels == 3)
        close_gaps(run.result, size);
    if (count == RUN_PIXELS)
        memcpy(to, run.result, RUN_PIXELS * size);
    else
        memcpy(to, run.result, count * size);
}

HOST_DEVICE void rotate_rows(const Pass *pass, int top, int bottom, int channels, bool is_16bit)
{
    const Paint paint = paint_of(pass->kernel->fill, pass->to.shape.format);
    const int width = pass->to.shape.width;
    for (int rows; top < bottom; top += rows) {
        rows = imin(TILE_ROWS, bottom - top);
        for (int x = 0; x < width; x += imin(RUN_PIXELS, width - x))
            for (int y = top; y < top + rows; y++)
                rotate_run(pass, &paint, x, y, channels, is_16bit);
        for (int y = top; y < top + rows; y++)
            pass_stored(pass, 0, y, (size_t)width);
    }
}

static void rotation(const Pass *pass, Share share)
{
    const int height = pass->to.shape.height;
    FOR_ANY_FORMAT(pass->to.shape.format, rotate_rows, pass,
                   share_start(share, share.index, height),
                   share_start(share, share.index + 1, height));
}

const CpuKernel PER_ISA(cpu_rotate) = {NULL, {rotation}};
