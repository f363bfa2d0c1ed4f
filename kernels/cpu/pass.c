#include "kernels/cpu/pass.h"

#include <string.h>

#include "src/base/buffer.h"
#include "src/base/error.h"

enum { CHUNK_SIZE = ROW_MAX_PIXELS, CHUNK_MULTIPLE = 64 };

const RowKernels *isa_row_kernels(Isa isa)
{
    static const RowKernels *const kernels[ISA_COUNT] = EACH_ISA(&row_kernels);
    return kernels[isa];
}

static size_t chunk_pixels(const Map *map, Measure measure)
{
    if (map->count == 1 && map->steps[0].kind == STEP_CURVE && !measure)
        return SIZE_MAX; /* nothing is read twice, so the cache has nothing to give */
    int widest = format_pixel_size(map->in);
    for (int i = 0; i < map->count; i++)
        widest = imax(widest, format_pixel_size(map->steps[i].out));
    return (size_t)(CHUNK_SIZE / widest / CHUNK_MULTIPLE) * CHUNK_MULTIPLE;
}

static void run_chunk(const RowKernels *kernels, const Map *map, uint8_t *to, const uint8_t *from,
                      size_t count)
{
    _Alignas(64) uint8_t between[2][CHUNK_SIZE];
    if (!map->count && to != from)
        memcpy(to, from, count * (size_t)format_pixel_size(map->in));
    for (int i = 0; i < map->count; i++) {
        uint8_t *result = i == map->count - 1 ? to : between[i % 2];
        kernels->steps[map->steps[i].kind](result, from, count, &map->steps[i]);
        from = result;
    }
}

void map_pixels(const RowKernels *kernels, const Map *map, uint8_t *to, const uint8_t *from,
                size_t count)
{
    const size_t chunk = size_min(chunk_pixels(map, MEASURE_NONE), count);
    for (size_t x = 0; x < count; x += chunk)
        run_chunk(kernels, map, to + x * (size_t)format_pixel_size(map->out),
                  from + x * (size_t)format_pixel_size(map->in), size_min(chunk, count - x));
}

void strip_run(const Pass *pass, size_t first, size_t end, uint32_t *histogram)
{
    const bool one_row = view_is_packed(&pass->from) && view_is_packed(&pass->to);
    const size_t width = one_row ? shape_pixels(pass->from.shape) : (size_t)pass->from.shape.width;
    const Map *map = &pass->map;
    const Measure measure = pass->measure;
    const size_t chunk = chunk_pixels(map, measure);
    for (size_t at = first; at < end;) {
        const int y = (int)(at / width);
        const size_t x = at % width, count = size_min(size_min(chunk, width - x), end - at);
        uint8_t *to = view_pixel(&pass->to, (int)x, y);
        run_chunk(pass->kernels, map, to, view_pixel(&pass->from, (int)x, y), count);
        if (measure)
            pass->kernels->measures[measure](histogram, to, count, map->out);
        at += count;
    }
}

void pass_run(const Pass *pass, uint8_t *scratch, uint32_t *histogram)
{
    const CpuKernel *code = pass->kernels->kernels[pass->kernel->kind];
    if (!code)
        strip_run(pass, 0, shape_pixels(pass->from.shape), histogram);
    for (int i = 0; code && i < MAX_PHASES && code->phases[i]; i++)
        code->phases[i](pass, (Share){0, 1, scratch});
}

imgpipe_status cpu_run_kernel(const Kernel *kernel, const Numbers *numbers,
                              const imgpipe_view *from, const imgpipe_view *to)
{
    const Pass pass = {isa_row_kernels(isa_best()),
                       kernel,
                       numbers,
                       .map = {.in = from->shape.format, .out = from->shape.format},
                       .after = &(Map){0},
                       .from = *from,
                       .to = *to};
    const CpuKernel *code = pass.kernels->kernels[kernel->kind];
    Buffer scratch = {0};
    TRY(buffer_reset(&scratch, (code->scratch_size ? code->scratch_size(&pass) : 0) + CACHE_LINE));
    pass_run(&pass, scratch.data + -(uintptr_t)scratch.data % CACHE_LINE, NULL);
    buffer_free(&scratch);
    return IMGPIPE_OK;
}

void view_reorder(const imgpipe_view *to, const imgpipe_view *from)
{
    const imgpipe_shape shape = to->shape;
    if (shape.format == from->shape.format) {
        view_copy(to, from);
        return;
    }
    RowReorder *const reorder = isa_row_kernels(isa_best())->reorder;
    enum { CHUNK_PIXELS = 1024 };
    uint16_t chunk[4 * CHUNK_PIXELS];
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x += CHUNK_PIXELS) {
            const size_t count = (size_t)imin(CHUNK_PIXELS, shape.width - x);
            reorder(chunk, view_pixel(from, x, y), count, shape.format);
            memcpy(view_pixel(to, x, y), chunk, count * format_item_size(shape.format));
        }
}

void view_set_order(imgpipe_view *view, imgpipe_format format)
{
    const imgpipe_view from = *view;
    view->shape.format = format;
    if (format != from.shape.format)
        view_reorder(view, &from);
}
