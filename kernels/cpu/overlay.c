/* Lays one picture over another. In place, it touches only the pixels that are covered. */
#include "kernels/cpu/pass.h"

HOST_DEVICE void lay_row(void *restrict row, const uint8_t *restrict upper, size_t count,
                         int opacity, bool upper_has_alpha, int channels, bool is_16bit)
{
    const size_t upper_size = (size_t)((channels < 3 ? 1 : 3) + upper_has_alpha) << is_16bit;
    for (size_t i = 0; i < count; i++) {
        int levels[4] = {0};
        for (int c = 0; c < channels; c++)
            levels[c] = sample_get(row, i * channels + c, is_16bit);
        overlay_pixel(levels, upper + i * upper_size, upper_has_alpha, opacity, channels, is_16bit);
        for (int c = 0; c < channels; c++)
            sample_set(row, i * channels + c, is_16bit, levels[c]);
    }
}

static void run_share(const Pass *pass, Share share)
{
    const Overlay overlay = pass->kernel->overlay;
    const imgpipe_shape shape = pass->to.shape, upper = pass->other.shape;
    const Covered columns =
        overlay_covers(overlay.across, overlay.margin, shape.width, upper.width);
    const Covered rows = overlay_covers(overlay.down, overlay.margin, shape.height, upper.height);
    const size_t count = (size_t)(columns.end - columns.first);
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        if (view_row(&pass->to, y) != view_row(&pass->from, y))
            memcpy(view_row(&pass->to, y), view_row(&pass->from, y), shape_row_size(shape));
        if (y >= rows.first && y < rows.end) {
            uint8_t *to = view_pixel(&pass->to, columns.first, y);
            const uint8_t *from =
                view_pixel(&pass->other, columns.source, y - rows.first + rows.source);
            if (format_has_alpha(upper.format))
                FOR_ANY_FORMAT(shape.format, lay_row, to, from, count, overlay.opacity, true);
            else
                FOR_ANY_FORMAT(shape.format, lay_row, to, from, count, overlay.opacity, false);
        }
        pass_stored(pass, 0, y, (size_t)shape.width);
    }
}

const CpuKernel PER_ISA(cpu_overlay) = {.phases = {run_share}};
