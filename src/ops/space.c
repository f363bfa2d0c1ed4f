/* Ops that change the colour space. */
#include <pthread.h>

#include "kernels/icc.h"
#include "src/base/srgb.h"
#include "src/ops/colour.h"
#include "src/ops/op.h"
#include "src/ops/plain.h"

static LabTables to_lab, from_lab;

/* OpenCV's is cut down to a float, not rounded. */
static float cube_root(float x)
{
    const double exact = cbrt((double)x);
    const float rounded = (float)exact;
    return rounded > exact ? nextafterf(rounded, 0) : rounded;
}

/* OpenCV rounds to float on the way, which decides some entries. */
static void fill_to_lab(ToLab *tables)
{
    for (int i = 0; i < 256; i++)
        tables->linear[i] = (uint16_t)rintf(LAB_LINEAR_MAX * (float)srgb_to_linear((float)i / 255));
    for (int i = 0; i <= LAB_LINEAR_MAX; i++) {
        const float x = 1.0F / LAB_LINEAR_MAX * (float)i;
        const float root = x < 216.0F / 24389 ? fmaf(x, 841.0F / 108, 16.0F / 116) : cube_root(x);
        tables->root[i] = (uint16_t)rintf(root * (1 << LAB_ROOT_BITS));
    }
}

static void fill_from_lab(FromLab *tables)
{
    const float one = 1 << LAB_XYZ_BITS;
    for (int i = 0; i < 256; i++) {
        const float root = (float)i * 100 * one / (255 * 116) + 16 * one / 116;
        tables->root[i] = (uint16_t)rintf(root);
        tables->y[i] = (uint16_t)rintf(i <= 20 ? (float)i * 180 * one / (17 * 24389)
                                               : root * root * root / (one * one));
    }
    for (int i = 0; i < LAB_ENCODED; i++)
        tables->encoded[i] = (uint8_t)rintf(255 * (float)srgb_of_linear((double)i / LAB_ENCODED));
}

static void fill_tables(void)
{
    fill_to_lab(&to_lab.to);
    fill_from_lab(&from_lab.from);
}

void plain_space(Space space, const imgpipe_view *in, const imgpipe_view *out)
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++) {
            int levels[3];
            for (int c = 0; c < 3; c++)
                levels[c] = view_get_rgb(in, x, y, c);
            pixel_change_space(levels, space.change, space.tables);
            for (int c = 0; c < 3; c++)
                view_set(out, x, y, channel_of(out->shape.format, c), levels[c]);
        }
    reference_carry_alpha(in, out);
}

void plain_icc(const IccTables *tables, const imgpipe_view *in, const imgpipe_view *out)
{
    const imgpipe_format format = in->shape.format;
    view_copy(out, in);
    for (int y = 0; tables && y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++) {
            int levels[3];
            for (int c = 0; c < 3; c++)
                levels[c] = view_get_rgb(in, x, y, c);
            icc_pixel(levels, *tables, format_colours(format), format_is_16bit(format));
            for (int c = 0; c < format_colours(format); c++)
                view_set(out, x, y, channel_of(format, c), levels[c]);
        }
}

static Kernel to_srgb(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){.kind = KERNEL_ICC};
}

static const Choice spaces[] = {
    [TO_HSV / 2] = {"hsv", 0}, [TO_LAB / 2] = {"lab", 0}, [TO_YCRCB / 2] = {"ycrcb", 0}, {0}};

static Kernel kernel_of(SpaceChange change)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const LabTables *tables = change == TO_LAB ? &to_lab : change == FROM_LAB ? &from_lab : NULL;
    if (tables)
        pthread_once(&once, fill_tables);
    return (Kernel){KERNEL_SPACE, .space = {change, tables}};
}

static Kernel to_space(const Op *op, imgpipe_format format)
{
    (void)format;
    return kernel_of(2 * op_whole(op, 0));
}

static Kernel from_space(const Op *op, imgpipe_format format)
{
    (void)format;
    return kernel_of(2 * op_whole(op, 0) + 1);
}

const OpType space_ops[] = {
    {
        .name = "srgb",
        .summary = "Convert to sRGB by the file's colour profile or CICP, if it has any",
        .formula = "within 1 level of lcms2's perceptual transform. Gray stays gray, alpha is "
                   "kept, and the output has no profile. An array has none to begin with",
        .example = "srgb",
        .traits = OP_APPLIES_PROFILE,
        .kernel = to_srgb,
    },
    {
        .name = "to",
        .summary = "Put another colour space's channels in the places of red, green and blue",
        .opencv = "cvtColor",
        .example = "to:hsv",
        .traits = OP_NEEDS_COLOUR | OP_NEEDS_8BIT,
        .params = {{"space", PARAM_CHOICE, NULL,
                    "H is half its degrees, L is 0 to 255, and a, b, Cr and Cb are 128 in gray", 0,
                    0, spaces}},
        .kernel = to_space,
    },
    {
        .name = "from",
        .summary = "Turn another colour space's channels back into red, green and blue",
        .opencv = "cvtColor",
        .formula =
            "from HSV, the exact result is computed in float and rounded. OpenCV's vary by 1",
        .example = "from:ycrcb",
        .traits = OP_NEEDS_COLOUR | OP_NEEDS_8BIT,
        .params = {{"space", PARAM_CHOICE, NULL, "that the channels are in", 0, 0, spaces}},
        .kernel = from_space,
    },
    {0},
};
