/* Searches from the edges inwards, so that it reads little but the margins. One thread does it. */
#include "src/cpu/pass.h"

HOST_DEVICE void search(const Pass *pass, int channels, bool wide)
{
    const imgpipe_view view = pass->from;
    const int fuzz = pass->work->fuzz, width = view.shape.width;
    const Shade margin = margin_shade(&view, fuzz, channels, wide);
    Bounds bounds = {0};
    for (int y = 0; y < view.shape.height; y++) {
        int left = 0, right = width - 1;
        while (left < width &&
               !shades_differ(shade_at(&view, left, y, channels, wide), margin, fuzz))
            left++;
        if (left == width)
            continue;
        while (!shades_differ(shade_at(&view, right, y, channels, wide), margin, fuzz))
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

const WorkKernel PER_ISA(work_bounds) = {.phases = {run_share}};
