/* Searches from the edges inwards, so that it reads little but the margins. One thread does it. */
#include "kernels/cpu/pass.h"

HOST_DEVICE void search(const Pass *pass, int channels, bool is_16bit)
{
    const imgpipe_view view = pass->from;
    const int fuzz = pass->kernel->fuzz, width = view.shape.width;
    const Shade margin = margin_shade(&view, fuzz, channels, is_16bit);
    Bounds bounds = {0};
    for (int y = 0; y < view.shape.height; y++) {
        int left = 0, right = width - 1;
        while (left < width &&
               !shades_differ(shade_at(&view, left, y, channels, is_16bit), margin, fuzz))
            left++;
        if (left == width)
            continue;
        while (!shades_differ(shade_at(&view, right, y, channels, is_16bit), margin, fuzz))
            right--;
        bounds_add(&bounds, view.shape, left, y);
        bounds_add(&bounds, view.shape, right, y);
    }
    pass->findings->bounds = bounds;
}

static void run_share(const Pass *pass, Share share)
{
    if (!share.index)
        FOR_ANY_FORMAT(pass->from.shape.format, search, pass);
}

const CpuKernel PER_ISA(cpu_bounds) = {.phases = {run_share}};
