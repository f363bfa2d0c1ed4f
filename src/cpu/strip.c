#include "src/cpu/strip.h"

#include <string.h>

#include "src/core/view.h"

enum { CHUNK_SIZE = ROW_MAX_PIXELS, CHUNK_MULTIPLE = 64 };

static size_t chunk_pixels(const Pass *pass)
{
    const Map *map = &pass->map;
    if (map->count == 1 && map->steps[0].kind == STEP_CURVE && !pass->measure)
        return SIZE_MAX; /* nothing is read twice, so the cache has nothing to give */
    int widest = format_pixel_size(map->in);
    for (int i = 0; i < map->count; i++)
        widest = imax(widest, format_pixel_size(map->steps[i].out));
    return (size_t)(CHUNK_SIZE / widest / CHUNK_MULTIPLE) * CHUNK_MULTIPLE;
}

static void run_chunk(const Pass *pass, uint8_t *to, const uint8_t *from, size_t count,
                      uint32_t *tally)
{
    _Alignas(64) uint8_t between[2][CHUNK_SIZE];
    const Map *map = &pass->map;
    if (!map->count && to != from)
        memcpy(to, from, count * (size_t)format_pixel_size(map->in));
    for (int i = 0; i < map->count; i++) {
        uint8_t *result = i == map->count - 1 ? to : between[i % 2];
        pass->kernels->steps[map->steps[i].kind](result, from, count, &map->steps[i]);
        from = result;
    }
    if (pass->measure)
        pass->kernels->measures[pass->measure](tally, from, count, map->out);
}

void strip_run(const Pass *pass, size_t first, size_t end, uint32_t *tally)
{
    const bool one_row = view_is_packed(&pass->from) && view_is_packed(&pass->to);
    const size_t width = one_row ? shape_pixels(pass->from.shape) : (size_t)pass->from.shape.width;
    const size_t chunk = chunk_pixels(pass);
    for (size_t at = first; at < end;) {
        const int y = (int)(at / width);
        const size_t x = at % width, count = size_min(size_min(chunk, width - x), end - at);
        run_chunk(pass, view_row(&pass->to, y) + x * (size_t)format_pixel_size(pass->map.out),
                  view_row(&pass->from, y) + x * (size_t)format_pixel_size(pass->map.in), count,
                  tally);
        at += count;
    }
}
