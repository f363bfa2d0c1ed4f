/* Multiplies colours by their alpha, or divides them. */
#include "kernels/cpu/pass.h"
#include "kernels/pixel.h"

HOST_DEVICE void weigh_row(void *restrict to, const void *restrict from, size_t count, bool divides,
                           size_t channels, bool is_16bit)
{
    const int max = is_16bit ? UINT16_MAX : UINT8_MAX;
    for (size_t at = 0; at < count * channels; at += channels) {
        const int alpha = sample_get(from, at + channels - 1, is_16bit);
        for (size_t i = at; i < at + channels - 1; i++) {
            const int colour = sample_get(from, i, is_16bit);
            sample_set(to, i, is_16bit,
                       divides ? pixel_unpremultiply(colour, alpha, max)
                               : pixel_premultiply(colour, alpha, max));
        }
        sample_set(to, at + channels - 1, is_16bit, alpha);
    }
}

static void run_share(const Pass *pass, Share share)
{
    const imgpipe_shape shape = pass->to.shape;
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        const uint8_t *from = view_row(&pass->from, y);
        uint8_t *to = view_row(&pass->to, y);
        if (pass->numbers->is_idle)
            memcpy(to, from, shape_row_size(shape));
        else if (pass->kernel->divides)
            FOR_FORMAT(shape.format, 2, 4, weigh_row, to, from, (size_t)shape.width, true);
        else
            FOR_FORMAT(shape.format, 2, 4, weigh_row, to, from, (size_t)shape.width, false);
    }
}

const CpuKernel PER_ISA(cpu_alpha) = {.phases = {run_share}};
