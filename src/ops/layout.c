/* Ops that change which channels a pixel has, or their depth. */
#include "src/base/error.h"
#include "src/ops/colour.h"
#include "src/ops/op.h"

enum { CHANNEL_ALPHA = 3 };

static const Choice channels[] = {
    {"r", 0}, {"g", 0}, {"b", 0}, [CHANNEL_ALPHA] = {"a", OP_MAKES_OPAQUE}, {0}};
static const Choice depths[] = {
    {"8", OP_NEEDS_8BIT | OP_KEEPS_LEVELS}, {"16", OP_NEEDS_16BIT}, {0}};

static int white_level(const Op *op, int x, int max)
{
    (void)op, (void)x;
    return max;
}

static imgpipe_status channel_reference(const Op *op, const imgpipe_view *in,
                                        const imgpipe_view *out)
{
    const imgpipe_format format = in->shape.format;
    const int channel = op_whole(op, 0);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set(out, x, y, 0,
                     channel != CHANNEL_ALPHA   ? view_get_rgb(in, x, y, channel)
                     : format_has_alpha(format) ? view_get(in, x, y, format_colours(format))
                                                : format_max(format));
    reference_carry_alpha(in, out);
    return IMGPIPE_OK;
}

static imgpipe_status channel_lower(const Op *op, Planner *planner)
{
    const imgpipe_format format = planner_format(planner),
                         gray = format_opaque(format_gray(format));
    const int channel = op_whole(op, 0);
    if (channel == CHANNEL_ALPHA && format_has_alpha(format))
        return planner_step(planner, (Step){.kind = STEP_ALPHA, .out = gray});
    int32_t weights[3] = {0};
    weights[channel % 3] = 1 << GRAY_SHIFT;
    TRY(planner_gray(planner, weights));
    return channel == CHANNEL_ALPHA ? op_lower_levels(op, planner, white_level, gray) : IMGPIPE_OK;
}

static imgpipe_status flatten_reference(const Op *op, const imgpipe_view *in,
                                        const imgpipe_view *out)
{
    int32_t background[3];
    colour_levels(op->args[0].items, in->shape.format, background);
    if (format_has_alpha(in->shape.format))
        reference_flatten_onto(in, out, background);
    else
        view_copy(out, in);
    return IMGPIPE_OK;
}

static imgpipe_status flatten_lower(const Op *op, Planner *planner)
{
    const imgpipe_format format = planner_format(planner);
    Step step = {.kind = STEP_FLATTEN, .out = format_opaque(format)};
    colour_levels(op->args[0].items, format, step.k);
    return format_has_alpha(format) ? planner_step(planner, step) : IMGPIPE_OK;
}

const OpType layout_ops[] = {
    {
        .name = "rgb",
        .summary = "Turn gray into three equal channels; colour passes through",
        .opencv = "cvtColor with GRAY2RGB",
        .example = "rgb",
        .traits = OP_NEEDS_COLOUR | OP_KEEPS_LEVELS,
    },
    {
        .name = "channel",
        .summary = "One channel as gray. Without alpha, a is white",
        .opencv = "extractChannel",
        .example = "channel:r",
        .traits = OP_MAKES_GRAY | OP_KEEPS_LEVELS,
        .params = {{"name", PARAM_CHOICE, NULL, "r, g and b keep the alpha", 0, 0, channels}},
        .reference = channel_reference,
        .lower = channel_lower,
    },
    {
        .name = "flatten",
        .summary = "Lay the image on a background, and drop its alpha",
        .formula = "round((x * alpha + colour * (max - alpha)) / max)",
        .example = "flatten:255/220/0",
        .traits = OP_MAKES_OPAQUE | OP_KEEPS_LEVELS,
        .params = {{"colour", PARAM_COLOUR, "white", "the background", 0, 255, NULL}},
        .reference = flatten_reference,
        .lower = flatten_lower,
    },
    {
        .name = "depth",
        .summary = "Change to 8 or 16 bits, by a factor of 257",
        .opencv = "Mat::convertTo",
        .example = "depth:16",
        .params = {{"bits", PARAM_CHOICE, NULL, "in a sample", 0, 0, depths}},
    },
    {0},
};
