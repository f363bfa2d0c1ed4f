#include "src/info/figures.h"

#include <string.h>

#include "kernels/cpu/pass.h"
#include "kernels/pixel.h"
#include "src/base/buffer.h"
#include "src/base/error.h"

static const MomentKernels *const kernels[ISA_COUNT] = EACH_ISA(&moment_kernels);

ChannelSums channel_sums(const imgpipe_view *view)
{
    const MomentKernels *best = kernels[isa_best()];
    const bool is_packed = view_is_packed(view);
    const size_t width = is_packed ? shape_pixels(view->shape) : (size_t)view->shape.width;
    ChannelSums sums = {0};
    for (int y = 0; y < (is_packed ? 1 : view->shape.height); y++)
        best->add_levels(&sums, view_row(view, y), width, view->shape.format);
    return sums;
}

/* Like BORDER_REFLECT_101, for one step beyond either end. */
static int reflected(int at, int size)
{
    return at < 0 ? size > 1 : at < size ? at : imax(size - 2, 0);
}

/* `line` has room for a pixel more at either end, and for alpha. */
static void load_gray(uint8_t *line, const imgpipe_view *view, int y, const Map *to_gray)
{
    const int width = view->shape.width;
    const size_t size = (size_t)format_sample_size(view->shape.format);
    const bool is_16bit = format_is_16bit(view->shape.format);
    uint8_t *first = line + size;
    if (to_gray->in == to_gray->out)
        memcpy(first, view_row(view, y), shape_row_size(view->shape));
    else
        map_pixels(isa_row_kernels(isa_best()), to_gray, first, view_row(view, y), (size_t)width);
    for (size_t x = 0; format_has_alpha(view->shape.format) && x < (size_t)width; x++)
        sample_set(first, x, is_16bit, sample_get(first, 2 * x, is_16bit));
    memcpy(line, first + reflected(-1, width) * size, size);
    memcpy(first + width * size, first + reflected(width, width) * size, size);
}

imgpipe_status measure_sharpness(const imgpipe_view *view, double *sharpness)
{
    const imgpipe_format format = view->shape.format, gray = format_gray(format);
    const Map to_gray = {
        format, gray, 1, {{STEP_GRAY, format, gray, .k = {GRAY_R, GRAY_G, GRAY_B}}}};
    const int width = view->shape.width, height = view->shape.height;
    const size_t pitch = round_up(((size_t)width + 2) * format_pixel_size(gray), CACHE_LINE);
    Buffer lines = {0};
    TRY(buffer_reset(&lines, 3 * pitch));

    const MomentKernels *best = kernels[isa_best()];
    LaplacianSums sums = {0};
    load_gray(lines.data, view, 0, &to_gray);
    for (int y = 0; y < height; y++) {
        if (y + 1 < height)
            load_gray(lines.data + (y + 1) % 3 * pitch, view, y + 1, &to_gray);
        const uint8_t *rows[3];
        for (int i = 0; i < 3; i++)
            rows[i] = lines.data + reflected(y + i - 1, height) % 3 * pitch;
        best->add_laplacian(&sums, rows, (size_t)width, format);
    }
    buffer_free(&lines);

    const double count = (double)shape_pixels(view->shape), mean = sums.values / count;
    const double unit = format_max(format) / 255.0;
    *sharpness = fmax(sums.squares / count - mean * mean, 0) / (unit * unit);
    return IMGPIPE_OK;
}
