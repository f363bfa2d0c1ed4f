/* Free rotation. The corners of a run of pixels are fetched one by one, and blended as vectors. */
#include "kernels/cpu/band.h"
#include "kernels/cpu/fill.h"

/* Runs below each other make a tile, whose source stays in the cache at any angle. */
enum { RUN_PIXELS = 64, TILE_ROWS = 32, MAX_PIXEL_SIZE = 8 };

/* Each is laid out like a row of the image, with room for a pixel that is copied too widely. */
typedef struct Run {
    _Alignas(CACHE_LINE) uint8_t corners[4][RUN_PIXELS * MAX_PIXEL_SIZE];
    uint8_t right[RUN_PIXELS * 4], down[RUN_PIXELS * 4]; /* a share for each sample */
    uint8_t result[RUN_PIXELS * MAX_PIXEL_SIZE];
} Run;

/* The whole parts of the spots of a run. */
typedef struct Reach {
    int64_t left, right, top, bottom;
} Reach;

HOST_DEVICE Spot spot_after(Spot spot, const Turn *turn, int steps)
{
    return (Spot){spot.x + (int64_t)steps * turn->cos, spot.y - (int64_t)steps * turn->sin};
}

HOST_DEVICE Reach reach_between(Spot a, Spot b)
{
    return (Reach){(a.x < b.x ? a.x : b.x) >> TURN_BITS, (a.x < b.x ? b.x : a.x) >> TURN_BITS,
                   (a.y < b.y ? a.y : b.y) >> TURN_BITS, (a.y < b.y ? b.y : a.y) >> TURN_BITS};
}

/* Where a run lies relative to its first pixel, which fits 32 bits. */
HOST_DEVICE int32_t place_after(int64_t first, int32_t step, int steps)
{
    return (int32_t)(first & ((1 << TURN_BITS) - 1)) + step * steps;
}

HOST_DEVICE void fetch_inside(Run *restrict run, const imgpipe_view *from, const Turn *turn,
                              Spot spot, size_t size)
{
    const size_t copied = size % 3 ? size : size / 3 * 4;
    const ptrdiff_t stride = from->stride;
    const uint8_t *first = view_pixel(from, (int)(spot.x >> TURN_BITS), (int)(spot.y >> TURN_BITS));
    ptrdiff_t offsets[RUN_PIXELS];
    for (int i = 0; i < RUN_PIXELS; i++)
        offsets[i] = (place_after(spot.y, -turn->sin, i) >> TURN_BITS) * stride +
                     (ptrdiff_t)((place_after(spot.x, turn->cos, i) >> TURN_BITS) * (int)size);
#pragma GCC unroll 4
    for (size_t i = 0; i < RUN_PIXELS; i++) {
        const uint8_t *above = first + offsets[i], *below = above + stride;
        memcpy(run->corners[0] + i * size, above, copied);
        memcpy(run->corners[1] + i * size, above + size, copied);
        memcpy(run->corners[2] + i * size, below, copied);
        memcpy(run->corners[3] + i * size, below + size, copied);
    }
}

HOST_DEVICE void fetch_at_edge(Run *restrict run, const imgpipe_view *from, const Turn *turn,
                               Spot spot, const Paint *paint, size_t size)
{
    const uint64_t width = (uint64_t)from->shape.width, height = (uint64_t)from->shape.height;
    for (size_t i = 0; i < RUN_PIXELS; i++, spot = spot_after(spot, turn, 1))
        for (int corner = 0; corner < 4; corner++) {
            const uint64_t x = (uint64_t)((spot.x >> TURN_BITS) + corner % 2);
            const uint64_t y = (uint64_t)((spot.y >> TURN_BITS) + corner / 2);
            memcpy(run->corners[corner] + i * size,
                   x < width && y < height ? view_row(from, (int)y) + x * size : paint->bytes,
                   size);
        }
}

HOST_DEVICE void blend(Run *restrict run, const Turn *turn, Spot spot, int channels, bool wide)
{
    uint8_t right[RUN_PIXELS], down[RUN_PIXELS];
    for (int i = 0; i < RUN_PIXELS; i++) {
        right[i] = (uint8_t)(place_after(spot.x, turn->cos, i) >> (TURN_BITS - TURN_WEIGHT_BITS));
        down[i] = (uint8_t)(place_after(spot.y, -turn->sin, i) >> (TURN_BITS - TURN_WEIGHT_BITS));
    }
    for (int i = 0; i < RUN_PIXELS; i++)
        for (int c = 0; c < channels; c++) {
            run->right[i * channels + c] = right[i];
            run->down[i * channels + c] = down[i];
        }
    for (size_t i = 0; i < (size_t)RUN_PIXELS * channels; i++) {
        const int corners[2][2] = {
            {sample_get(run->corners[0], i, wide), sample_get(run->corners[1], i, wide)},
            {sample_get(run->corners[2], i, wide), sample_get(run->corners[3], i, wide)}};
        sample_set(run->result, i, wide, turn_level(corners, run->right[i], run->down[i]));
    }
}

HOST_DEVICE void turn_run(const Pass *pass, const Paint *paint, int x, int y, int channels,
                          bool wide)
{
    const Turn *turn = &pass->stage->work.turn;
    const imgpipe_shape from = pass->from.shape;
    const size_t size = (size_t)channels << wide;
    const size_t count = (size_t)imin(RUN_PIXELS, pass->to.shape.width - x);
    uint8_t *to = view_pixel(&pass->to, x, y);
    const Spot spot = turn_spot(turn, from, pass->to.shape, x, y);
    const Reach reach = reach_between(spot, spot_after(spot, turn, RUN_PIXELS - 1));
    if (reach.right < -1 || reach.bottom < -1 || reach.left >= from.width ||
        reach.top >= from.height) {
        paint_bytes(to, count * size, paint);
        return;
    }
    Run run;
    if (reach.left >= 0 && reach.top >= 0 && reach.right + 2 < from.width &&
        reach.bottom + 1 < from.height)
        fetch_inside(&run, &pass->from, turn, spot, size);
    else
        fetch_at_edge(&run, &pass->from, turn, spot, paint, size);
    blend(&run, turn, spot, channels, wide);
    if (count == RUN_PIXELS)
        memcpy(to, run.result, RUN_PIXELS * size);
    else
        memcpy(to, run.result, count * size);
}

HOST_DEVICE void turn_rows(const Pass *pass, int top, int bottom, int channels, bool wide)
{
    const Paint paint = paint_of(pass->stage->work.turn.fill, pass->to.shape.format);
    const int width = pass->to.shape.width;
    for (int rows; top < bottom; top += rows) {
        rows = imin(TILE_ROWS, bottom - top);
        for (int x = 0; x < width; x += imin(RUN_PIXELS, width - x))
            for (int y = top; y < top + rows; y++)
                turn_run(pass, &paint, x, y, channels, wide);
        for (int y = top; y < top + rows; y++)
            pass_stored(pass, 0, y, (size_t)width);
    }
}

static void turn(const Pass *pass, Share share)
{
    const int height = pass->to.shape.height;
    FOR_ANY_FORMAT(pass->to.shape.format, turn_rows, pass, share_start(share, share.index, height),
                   share_start(share, share.index + 1, height));
}

const WorkKernel PER_ISA(work_turn) = {NULL, {turn}};
