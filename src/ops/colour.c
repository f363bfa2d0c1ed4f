/* Ops that mix a pixel's channels. */
#include "src/ops/colour.h"

#include <string.h>

#include "kernels/pixel.h"
#include "src/ops/op.h"

static void gray_weights(const Op *op, int32_t weights[3])
{
    for (int c = 0; c < 3; c++)
        weights[c] = (int32_t)rint(op_number(op, c) * (1 << GRAY_SHIFT));
    /* OpenCV rounds its blue down, so that the three add up to one. */
    if (op_number(op, 0) == 0.299 && op_number(op, 1) == 0.587 && op_number(op, 2) == 0.114)
        memcpy(weights, GRAY_WEIGHTS, sizeof(GRAY_WEIGHTS));
}

static const char *gray_check(const Op *op)
{
    const int given = op->args[0].given + op->args[1].given + op->args[2].given;
    return given % 3 ? "give all three weights or none, as in gray:0.2126:0.7152:0.0722" : NULL;
}

static imgpipe_status gray_reference(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    int32_t weights[3];
    gray_weights(op, weights);
    if (format_colours(in->shape.format) == 1)
        view_copy(out, in);
    else
        reference_gray_by(in, out, weights);
    return IMGPIPE_OK;
}

static imgpipe_status gray_lower(const Op *op, Planner *planner)
{
    int32_t weights[3];
    gray_weights(op, weights);
    return planner_gray(planner, weights);
}

/* The low bounds of red, green and blue, then the high ones. */
static void inrange_bounds(const Op *op, int max, int32_t bounds[6])
{
    for (int i = 0; i < 6; i++)
        bounds[i] = (int32_t)rint(level_at_depth(op->args[i / 3].items[i % 3], max));
}

static const char *inrange_check(const Op *op)
{
    for (int c = 0; c < 3; c++)
        if (op->args[0].items[c] > op->args[1].items[c])
            return "lo is above hi, so no pixel could be in range";
    return NULL;
}

static imgpipe_status inrange_reference(const Op *op, const imgpipe_view *in,
                                        const imgpipe_view *out)
{
    int32_t bounds[6];
    inrange_bounds(op, format_max(in->shape.format), bounds);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set(out, x, y, 0,
                     pixel_in_range(view_get_rgb(in, x, y, 0), view_get_rgb(in, x, y, 1),
                                    view_get_rgb(in, x, y, 2), bounds));
    return IMGPIPE_OK;
}

static int inrange_gray_level(const Op *op, int x, int max)
{
    int32_t bounds[6];
    inrange_bounds(op, max, bounds);
    return pixel_in_range(x, x, x, bounds);
}

static imgpipe_status inrange_lower(const Op *op, Planner *planner)
{
    const imgpipe_format format = planner_format(planner);
    if (format_colours(format) == 1)
        return op_lower_levels(op, planner, inrange_gray_level, IMGPIPE_GRAY8);
    int32_t bounds[6];
    inrange_bounds(op, format_max(format), bounds);
    Step step = {.kind = STEP_IN_RANGE, .out = IMGPIPE_GRAY8};
    for (int i = 0; i < 6; i++)
        step.k[i / 3 * 3 + channel_of(format, i % 3)] = bounds[i];
    return planner_step(planner, step);
}

enum { MAX_MIX_OFFSET = 8191 };
#define MAX_MIX_WEIGHT 31.99

/* An offset that was not given is 0. */
static double matrix_entry(const Op *op, int row, int column)
{
    const int columns = op->args[0].count / 3;
    return column < columns ? op->args[0].list[row * columns + column] : 0;
}

static const char *matrix_check(const Op *op)
{
    if (op->args[0].count != 9 && op->args[0].count != 12)
        return "give 9 numbers, or 12 with an offset after each row";
    for (int i = 0; i < 9; i++)
        if (fabs(matrix_entry(op, i / 3, i % 3)) > MAX_MIX_WEIGHT)
            return "a weight must be from -31.99 to 31.99";
    return NULL;
}

static Step matrix_step(const Op *op, imgpipe_format format)
{
    bool is_diagonal = true;
    for (int i = 0; i < 9; i++)
        is_diagonal &= i % 4 == 0 || matrix_entry(op, i / 3, i % 3) == 0;
    Step step = {is_diagonal || format_is_16bit(format) ? STEP_MIX_FLOAT : STEP_MIX_FIXED,
                 .out = format};
    for (int i = 0; i < 12; i++) {
        const double entry = matrix_entry(op, i / 4, i % 4);
        const float value = (float)(i % 4 == 3 ? level_at_depth(entry, format_max(format)) : entry);
        if (step.kind == STEP_MIX_FLOAT)
            step.mix[i] = value;
        else
            step.k[i] = (int32_t)rintf(value * 1024);
    }
    return step;
}

static imgpipe_status matrix_reference(const Op *op, const imgpipe_view *in,
                                       const imgpipe_view *out)
{
    const imgpipe_format format = in->shape.format;
    const Step step = matrix_step(op, format);
    for (int y = 0; y < in->shape.height; y++) {
        for (int x = 0; x < in->shape.width; x++) {
            const int r = view_get_rgb(in, x, y, 0), g = view_get_rgb(in, x, y, 1),
                      b = view_get_rgb(in, x, y, 2);
            for (size_t c = 0; c < 3; c++)
                view_set(out, x, y, channel_of(format, (int)c),
                         step.kind == STEP_MIX_FIXED
                             ? pixel_mix_fixed(r, g, b, &step.k[4 * c])
                             : pixel_mix_float(r, g, b, &step.mix[4 * c], format_max(format)));
        }
    }
    reference_carry_alpha(in, out);
    return IMGPIPE_OK;
}

static imgpipe_status matrix_lower(const Op *op, Planner *planner)
{
    return planner_step(planner, matrix_step(op, planner_format(planner)));
}

const OpType colour_ops[] = {
    {
        .name = "gray",
        .alias = "grey",
        .summary = "Turn colour to gray; gray input passes through",
        .opencv = "cvtColor; other weights round to 1/32768 and saturate",
        .example = "gray:0.2126:0.7152:0.0722",
        .traits = OP_MAKES_GRAY | OP_KEEPS_MASK,
        .params = {{"r", PARAM_NUMBER, "0.299", "the weight of red", -8, 8, NULL},
                   {"g", PARAM_NUMBER, "0.587", "the weight of green", -8, 8, NULL},
                   {"b", PARAM_NUMBER, "0.114", "the weight of blue", -8, 8, NULL}},
        .check = gray_check,
        .reference = gray_reference,
        .lower = gray_lower,
    },
    {
        .name = "inrange",
        .summary = "A mask of the pixels with every channel in a range, both ends included",
        .opencv = "inRange; gray input counts as r = g = b",
        .example = "inrange:150/0/0:255/90/90",
        .traits = OP_MAKES_MASK | OP_MAKES_GRAY,
        .params = {{"lo", PARAM_COLOUR, NULL, "the lowest level", 0, 255, NULL},
                   {"hi", PARAM_COLOUR, NULL, "the highest level", 0, 255, NULL}},
        .check = inrange_check,
        .reference = inrange_reference,
        .lower = inrange_lower,
    },
    {
        .name = "matrix",
        .summary = "Mix the colours: a row of weights each for red, green and blue",
        .opencv = "transform",
        .formula =
            "a diagonal matrix, or 16 bits, takes fused multiply-adds in float. OpenCV's vary by 1",
        .example = "matrix:0.393/0.769/0.189/0.349/0.686/0.168/0.272/0.534/0.131",
        .traits = OP_NEEDS_COLOUR,
        .params = {{"numbers", PARAM_LIST, NULL, "9, or 12 with an offset after each row",
                    -MAX_MIX_OFFSET, MAX_MIX_OFFSET, NULL}},
        .check = matrix_check,
        .reference = matrix_reference,
        .lower = matrix_lower,
    },
    {0},
};
