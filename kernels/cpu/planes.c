#include "kernels/cpu/planes.h"

/*
 * Byte i of the b-th block of sixteen 3-byte pixels is of channel (b + i) % 3. So each place holds
 * a channel in just one of the three blocks, and one shuffle sorts what is selected from them.
 */
static const int8_t thirds[BLOCK_SIZE + 2] = {-1, 0, 0, -1, 0, 0, -1, 0, 0,
                                              -1, 0, 0, -1, 0, 0, -1, 0, 0};
static const uint8_t places[BLOCK_SIZE] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};

/* Takes a byte of each in turn. */
HOST_DEVICE Vector in_turn(Vector first, Vector second, Vector third)
{
    return vector_select(repeat_block(thirds), first,
                         vector_select(repeat_block(thirds + 2), second, third));
}

/* The last vector of either function overlaps the one before. */
static void split_vectors(uint8_t *const planes[3], const uint8_t *from, size_t count)
{
    uint8_t *const to[3] = {planes[0], planes[1], planes[2]};
    for (size_t i = 0; i < count; i += VECTOR_SIZE) {
        const size_t x = size_min(i, count - VECTOR_SIZE);
        Vector blocks[3];
        for (size_t b = 0; b < 3; b++)
            blocks[b] = load_blocks(from + 3 * x + b * BLOCK_SIZE, (ptrdiff_t)3 * BLOCK_SIZE);
        for (size_t line = 0; line < 3 * sizeof(Vector); line += CACHE_LINE)
            prefetch(from + 3 * x + line);
        for (uint8_t c = 0; c < 3; c++) {
            const Vector order = (Vector)(((VecU8)repeat_block(places) * 3 + c) & 15);
            vector_store(to[c] + x,
                         shuffle_blocks(
                             in_turn(blocks[c], blocks[(c + 2) % 3], blocks[(c + 1) % 3]), order));
        }
    }
}

static void join_vectors(uint8_t *to, uint8_t *const planes[3], size_t count)
{
    const uint8_t *const from[3] = {planes[0], planes[1], planes[2]};
    for (size_t i = 0; i < count; i += VECTOR_SIZE) {
        const size_t x = size_min(i, count - VECTOR_SIZE);
        Vector spread[3];
        for (uint8_t c = 0; c < 3; c++) /* 3 * 11 is 1 modulo 16 */
            spread[c] = shuffle_blocks(vector_load(from[c] + x),
                                       (Vector)((((VecU8)repeat_block(places) - c) * 11) & 15));
        for (size_t line = 0; line < 3 * sizeof(Vector); line += CACHE_LINE)
            prefetch(to + 3 * x + line);
        for (size_t b = 0; b < 3; b++)
            store_blocks(to + 3 * x + b * BLOCK_SIZE, (ptrdiff_t)3 * BLOCK_SIZE,
                         in_turn(spread[b], spread[(b + 1) % 3], spread[(b + 2) % 3]));
    }
}

HOST_DEVICE void map_run(Planes *restrict planes, uint8_t *to, const uint8_t *from, size_t count,
                         PlaneFunction *function, void *user, size_t channels, size_t red)
{
    const size_t order[4] = {red, 1, 2 - red, 3};
    uint8_t *const rows[3] = {planes->of[red], planes->of[1], planes->of[2 - red]};
    const bool by_vectors = HAS_SIMD && channels == 3 && count >= VECTOR_SIZE;
    if (by_vectors)
        split_vectors(rows, from, count);
    for (size_t i = 0; !by_vectors && i < count; i++)
        for (size_t c = 0; c < channels; c++)
            planes->of[order[c]][i] = from[i * channels + c];
    function(planes, count, user);
    if (by_vectors)
        join_vectors(to, rows, count);
    for (size_t i = 0; !by_vectors && i < count; i++)
        for (size_t c = 0; c < channels; c++)
            to[i * channels + c] = planes->of[order[c]][i];
}

void PER_ISA(planes_map)(const Pass *pass, Share share, const imgpipe_view *from,
                         PlaneFunction *function, void *user)
{
    const imgpipe_shape shape = pass->to.shape;
    const int bottom = share_start(share, share.index + 1, shape.height);
    Planes planes = {0};
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        for (int x = 0, count; x < shape.width; x += count) {
            count = imin(PLANE_PIXELS, shape.width - x);
#define MAP_RUN(channels, red)                                                                     \
    map_run(&planes, view_pixel(&pass->to, x, y), view_pixel(from, x, y), (size_t)count, function, \
            user, channels, red)
            if (format_colours(shape.format) == 1)
                format_has_alpha(shape.format) ? MAP_RUN(2, 0) : MAP_RUN(1, 0);
            else if (format_is_bgr(shape.format))
                format_has_alpha(shape.format) ? MAP_RUN(4, 2) : MAP_RUN(3, 2);
            else
                format_has_alpha(shape.format) ? MAP_RUN(4, 0) : MAP_RUN(3, 0);
            pass_stored(pass, x, y, (size_t)count);
        }
    }
}
