/* Row kernels for a colour matrix. They work in place, after a copy, which lets them vectorise. */
#include "kernels/cpu/rows.h"

HOST_DEVICE void mix_pixels(void *pixels, size_t count, const Step step, bool is_fixed, size_t red,
                            size_t channels, bool wide)
{
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * channels;
        const int r = sample_get(pixels, at + red, wide), g = sample_get(pixels, at + 1, wide),
                  b = sample_get(pixels, at + 2 - red, wide);
        /* A store with gaps would not vectorise. */
        sample_set(pixels, at + channels - 1, wide, sample_get(pixels, at + channels - 1, wide));
        for (size_t c = 0; c < 3; c++)
            sample_set(pixels, at + (red ? 2 - c : c), wide,
                       is_fixed ? pixel_mix_fixed(r, g, b, &step.k[4 * c])
                                : pixel_mix_float(r, g, b, &step.mix[4 * c], wide ? 65535 : 255));
    }
}

void PER_ISA(row_mix_fixed)(void *to, const void *from, size_t count, const Step *step)
{
    memmove(to, from, count * (size_t)format_pixel_size(step->in));
    if (step->in == IMGPIPE_RGB8)
        mix_pixels(to, count, *step, true, 0, 3, false);
    else if (step->in == IMGPIPE_BGR8)
        mix_pixels(to, count, *step, true, 2, 3, false);
    else if (step->in == IMGPIPE_RGBA8)
        mix_pixels(to, count, *step, true, 0, 4, false);
    else
        mix_pixels(to, count, *step, true, 2, 4, false);
}

void PER_ISA(row_mix_float)(void *to, const void *from, size_t count, const Step *step)
{
    memmove(to, from, count * (size_t)format_pixel_size(step->in));
    if (format_is_bgr(step->in))
        FOR_FORMAT(step->in, 3, 4, mix_pixels, to, count, *step, false, 2);
    else
        FOR_FORMAT(step->in, 3, 4, mix_pixels, to, count, *step, false, 0);
}
