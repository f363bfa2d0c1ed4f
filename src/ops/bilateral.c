/* The bilateral filter. */
#include "src/ops/colour.h"
#include "src/ops/op.h"
#include "src/ops/plain.h"

enum { SIZE, COLOUR_SIGMA, SPACE_SIGMA };

static void get_reflected(float *levels, const imgpipe_view *in, int x, int y)
{
    for (int c = 0; c < format_colours(in->shape.format); c++)
        levels[c] = (float)view_get(in, border_index(x, in->shape.width, BORDER_REFLECT),
                                    border_index(y, in->shape.height, BORDER_REFLECT), c);
}

void plain_bilateral(Bilateral filter, const imgpipe_view *in, const imgpipe_view *out)
{
    const int colours = format_colours(in->shape.format), max = format_max(in->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++) {
            BilateralSums sums = {.weight = BILATERAL_OWN_WEIGHT};
            float own[3] = {0}, other[3] = {0};
            get_reflected(own, in, x, y);
            EACH_IN_QUARTER (dx, dy, filter.radius) {
                const int turns[4][2] = {{dx, dy}, {-dy, dx}, {-dx, -dy}, {dy, -dx}};
                for (int i = 0; i < 4; i++) {
                    get_reflected(other, in, x + turns[i][0], y + turns[i][1]);
                    bilateral_add(&sums, filter, bilateral_nearness(filter, dx, dy), own, other, 1,
                                  colours);
                }
            }
            for (int c = 0; c < colours; c++)
                view_set(out, x, y, c, bilateral_level(own[c], sums.of[c], sums.weight, max));
        }
    reference_carry_alpha(in, out);
}

static int radius_of(const Op *op)
{
    const int size = op_whole(op, SIZE);
    return imax(size ? size / 2 : (int)rint(1.5 * op_number(op, SPACE_SIGMA)), 1);
}

static const char *bilateral_check(const Op *op)
{
    _Static_assert(BILATERAL_MAX_RADIUS == 15, "the message says so");
    return radius_of(op) > BILATERAL_MAX_RADIUS
               ? "a space-sigma above 10.3 needs a size, as the limit of that is 31"
               : NULL;
}

/* A Gaussian's binary logarithm at a distance of 1. */
static float falloff(double sigma)
{
    return (float)(-M_LOG2E / (2 * sigma * sigma));
}

static Kernel bilateral(const Op *op, imgpipe_format format)
{
    const double colour_sigma = level_at_depth(op_number(op, COLOUR_SIGMA), format_max(format));
    return (Kernel){KERNEL_BILATERAL, .bilateral = {radius_of(op), falloff(colour_sigma),
                                                    falloff(op_number(op, SPACE_SIGMA))}};
}

const OpType bilateral_ops[] = {
    {
        .name = "bilateral",
        .summary = "Smooth, but keep edges: a mean of the pixels that are near in place and colour",
        .opencv = "bilateralFilter",
        .formula = "sums in float, in a fixed order, with weights within 0.35% of the Gaussians'. "
                   "That is within 1 of OpenCV's results, which vary",
        .example = "bilateral:9:75:75",
        .params = {{"size", PARAM_WHOLE, NULL, "the disc's diameter; 0 takes it from space-sigma",
                    0, 2 * BILATERAL_MAX_RADIUS + 1, NULL},
                   {"colour-sigma", PARAM_NUMBER, NULL,
                    "how far levels may differ, summed over the colours", 0.01, 10000, NULL},
                   {"space-sigma", PARAM_NUMBER, NULL, "how far pixels may lie apart", 0.01, 10000,
                    NULL}},
        .check = bilateral_check,
        .kernel = bilateral,
    },
    {0},
};
