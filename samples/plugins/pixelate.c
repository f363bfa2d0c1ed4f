/* An op that looks at a pixel's neighbours: a CPU function and, with nvcc, a CUDA launcher. */
#include "pixelate.h"

static const char *pixelate(const double *args, const imgpipe_view *in, const imgpipe_view *out)
{
    const int side = (int)args[0];
    for (int top = 0; top < in->shape.height; top += side)
        for (int left = 0; left < in->shape.width; left += side)
            pixelate_square(in, out, imgpipe_channels(in->shape.format), left, top, side);
    return NULL;
}

static const imgpipe_op ops[] = {{
    .name = "pixelate",
    .summary = "Replace each square of pixels with its mean",
    .params = {{"side", "of a square, in pixels", "8", .min = 1, .max = 255, .is_whole = 1}},
    .flags = IMGPIPE_NEEDS_8BIT,
    .cpu = pixelate,
#ifdef PIXELATE_HAS_GPU
    .cuda = pixelate_on_gpu,
#endif
}};

IMGPIPE_PLUGIN(ops);
