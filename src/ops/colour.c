/* Ops that mix a pixel's channels. */
#include "src/ops/colour.h"

#include <string.h>

#include "kernels/pixel.h"
#include "src/ops/op.h"
#include "src/plan/planner.h"

static const int32_t standard_weights[3] = {GRAY_R, GRAY_G, GRAY_B};

void reference_carry_alpha(const imgpipe_view *in, const imgpipe_view *out)
{
    if (!format_has_alpha(out->shape.format))
        return;
    const int from = format_colours(in->shape.format), to = format_colours(out->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set(out, x, y, to, view_get(in, x, y, from));
}

void reference_flatten(const imgpipe_view *in, const imgpipe_view *out)
{
    const int colours = format_colours(in->shape.format), max = format_max(in->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < colours; c++)
                view_set(
                    out, x, y, c,
                    pixel_flatten(view_get(in, x, y, c), view_get(in, x, y, colours), max, max));
}

void reference_narrow(const imgpipe_view *in, const imgpipe_view *out)
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < format_channels(in->shape.format); c++)
                view_set(out, x, y, c, (view_get(in, x, y, c) + 128) / 257);
}

static void weigh(const imgpipe_view *in, const imgpipe_view *out, const int32_t weights[3])
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set(out, x, y, 0,
                     pixel_gray(view_get_rgb(in, x, y, 0), view_get_rgb(in, x, y, 1),
                                view_get_rgb(in, x, y, 2), weights, format_max(in->shape.format)));
    reference_carry_alpha(in, out);
}

void reference_gray(const imgpipe_view *in, const imgpipe_view *out)
{
    weigh(in, out, standard_weights);
}

static void gray_weights(const Op *op, int32_t weights[3])
{
    for (int c = 0; c < 3; c++)
        weights[c] = (int32_t)rint(op_number(op, c) * (1 << GRAY_SHIFT));
    /* OpenCV rounds its blue down, so that the three add up to one. */
    if (op_number(op, 0) == 0.299 && op_number(op, 1) == 0.587 && op_number(op, 2) == 0.114)
        memcpy(weights, standard_weights, sizeof(standard_weights));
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
        weigh(in, out, weights);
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
        return planner_curve(planner, op, inrange_gray_level, IMGPIPE_GRAY8);
    int32_t bounds[6];
    inrange_bounds(op, format_max(format), bounds);
    Step step = {.kind = STEP_IN_RANGE, .out = IMGPIPE_GRAY8};
    for (int i = 0; i < 6; i++)
        step.k[i / 3 * 3 + channel_of(format, i % 3)] = bounds[i];
    return planner_step(planner, step);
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
    {0},
};
