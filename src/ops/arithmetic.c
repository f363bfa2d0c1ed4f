/* Ops on two images. */
#include "src/ops/colour.h"
#include "src/ops/op.h"
#include "src/ops/plain.h"

void plain_combine(Combine combine, const imgpipe_view *in, const imgpipe_view *other,
                   const imgpipe_view *out)
{
    const int max = format_max(out->shape.format);
    for (int y = 0; y < out->shape.height; y++)
        for (int x = 0; x < out->shape.width; x++)
            for (int c = 0; c < format_colours(out->shape.format); c++)
                view_set(
                    out, x, y, c,
                    combine_level(combine, view_get(in, x, y, c), view_get(other, x, y, c), max));
    reference_carry_alpha(in, out);
}

void plain_overlay(Overlay overlay, const imgpipe_view *in, const imgpipe_view *upper,
                   const imgpipe_view *out)
{
    const imgpipe_shape shape = in->shape;
    const int channels = format_channels(shape.format);
    const Covered columns =
        overlay_covers(overlay.across, overlay.margin, shape.width, upper->shape.width);
    const Covered rows =
        overlay_covers(overlay.down, overlay.margin, shape.height, upper->shape.height);
    view_copy(out, in);
    for (int y = rows.first; y < rows.end; y++)
        for (int x = columns.first; x < columns.end; x++) {
            int levels[4] = {0};
            for (int c = 0; c < channels; c++)
                levels[c] = view_get(in, x, y, c);
            overlay_pixel(
                levels,
                view_pixel(upper, x - columns.first + columns.source, y - rows.first + rows.source),
                format_has_alpha(upper->shape.format), overlay.opacity, channels,
                format_is_16bit(shape.format));
            for (int c = 0; c < channels; c++)
                view_set(out, x, y, c, levels[c]);
        }
}

/* The table below begins with these, in their order. */
static Kernel combine(const Op *op, imgpipe_format format)
{
    static const CombineKind kinds[] = {COMBINE_ADD, COMBINE_SUBTRACT, COMBINE_ABSDIFF, COMBINE_MIN,
                                        COMBINE_MAX, COMBINE_MULTIPLY, COMBINE_DIVIDE};
    (void)format;
    return (Kernel){KERNEL_COMBINE, .combine.kind = kinds[op->type - arithmetic_ops]};
}

static Kernel blend(const Op *op, imgpipe_format format)
{
    (void)format;
    const double weight = op_number(op, 1);
    return (Kernel){KERNEL_COMBINE, .combine = {COMBINE_BLEND, (float)(1 - weight), (float)weight}};
}

/* Row by row, as they lie on the image. */
static const Choice places[] = {{"nw", 0}, {"n", 0},  {"ne", 0}, {"w", 0},  {"centre", 0},
                                {"e", 0},  {"sw", 0}, {"s", 0},  {"se", 0}, {0}};

static Kernel overlay(const Op *op, imgpipe_format format)
{
    const int place = op_whole(op, 1), opacity = (int)rint(op_number(op, 2) * format_max(format));
    return (Kernel){KERNEL_OVERLAY,
                    .overlay = {place % 3 - 1, place / 3 - 1, op_whole(op, 3), opacity}};
}

#define OPERAND                                                                                    \
    {                                                                                              \
        "operand", PARAM_IMAGE, NULL, "of the same size; its alpha is ignored", 0, 0, NULL         \
    }
#define ARITHMETIC(word, what, call, chain)                                                        \
    {                                                                                              \
        .name = (word), .summary = (what), .opencv = (call), .example = word ":(" chain ")",       \
        .traits = OP_KEEPS_LEVELS, .params = {OPERAND}, .kernel = combine,                         \
    }

const OpType arithmetic_ops[] = {
    ARITHMETIC("add", "Add another image's levels, and saturate", "add", "sobel"),
    ARITHMETIC("subtract", "Take away another image's levels, down to 0", "subtract", "sobel"),
    ARITHMETIC("absdiff", "How far each level is from another image's", "absdiff", "blur:15"),
    ARITHMETIC("min", "The darker of each level and another image's", "min", "flip:h"),
    ARITHMETIC("max", "The lighter of each level and another image's", "max", "flip:h"),
    ARITHMETIC("multiply", "Multiply by another image, in which white is 1",
               "multiply, with a scale of 1/255 or 1/65535", "flip:h"),
    ARITHMETIC("divide", "Divide by another image, in which white is 1; where that is 0, give 0",
               "divide, with a scale of 255 or 65535", "close:21"),
    {
        .name = "blend",
        .summary = "A weighted mean with another image",
        .opencv = "addWeighted",
        .formula = FUSED_FORMULA,
        .example = "blend:(flip:h):0.25",
        .params = {OPERAND, {"weight", PARAM_NUMBER, "0.5", "the operand's share", 0, 1, NULL}},
        .kernel = blend,
    },
    {
        .name = "overlay",
        .summary = "Lay a picture on top, such as a logo",
        .formula = "a = the picture's alpha * opacity, and b = the image's alpha * (1 - a). The "
                   "colour is (a * picture + b * image) / (a + b), and alpha is a + b. Opacity and "
                   "a are rounded to levels, and at 8 bits the rest is Pillow's alpha_composite",
        .example = "overlay:(resize:40%):se:0.8:6",
        .traits = OP_TAKES_PICTURE,
        .params = {{"picture", PARAM_IMAGE, NULL, "of any size; what juts out is cut off", 0, 0,
                    NULL},
                   {"place", PARAM_CHOICE, "se", "a point of the compass", 0, 0, places},
                   {"opacity", PARAM_NUMBER, "1", "multiplies the picture's alpha", 0, 1, NULL},
                   {"margin", PARAM_WHOLE, "0", "pixels between it and the edges that it is at", 0,
                    1 << 20, NULL}},
        .kernel = overlay,
    },
    {0},
};
