/* Ops whose table of levels comes from each image's own histogram. */
#include <stdlib.h>

#include "kernels/levels.h"
#include "src/base/error.h"
#include "src/ops/colour.h"
#include "src/ops/steps.h"

static const Choice polarities[] = {{"binary", 0}, {"inv", 0}, {0}};

/* The family lists its first ops in the order of their rules. */
static Rule rule_of(const Op *op, imgpipe_format format)
{
    const RuleKind kind = (RuleKind)(op->type - histogram_ops);
    return (Rule){kind, format_max(format) + 1, op_number(op, 0) != 0};
}

static bool acts_on_luma(Rule rule, imgpipe_format format)
{
    return rule.kind == RULE_EQUALIZE && format_colours(format) == 3;
}

static void remap_luma(const imgpipe_view *in, const imgpipe_view *out, Rule rule, BinCount *counts)
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            counts[view_get_luma(in, x, y)]++;
    const Ruling ruling = rule_judge(rule, counts);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set_luma(out, in, x, y, rule_apply(rule, ruling, counts, view_get_luma(in, x, y)));
}

static void remap_levels(const imgpipe_view *in, const imgpipe_view *out, Rule rule,
                         BinCount *counts)
{
    const int colours = format_colours(in->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < colours; c++)
                counts[view_get(in, x, y, c)]++;
    const Ruling ruling = rule_judge(rule, counts);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < colours; c++)
                view_set(out, x, y, c, rule_apply(rule, ruling, counts, view_get(in, x, y, c)));
}

imgpipe_status plain_rule(Rule rule, const imgpipe_view *in, const imgpipe_view *out)
{
    BinCount *counts = calloc((size_t)rule.bins, sizeof(*counts));
    if (!counts)
        return fail_memory();
    if (acts_on_luma(rule, in->shape.format))
        remap_luma(in, out, rule, counts);
    else
        remap_levels(in, out, rule, counts);
    reference_carry_alpha(in, out);
    free(counts);
    return IMGPIPE_OK;
}

static imgpipe_status reference(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    return plain_rule(rule_of(op, in->shape.format), in, out);
}

static imgpipe_status lower(const Op *op, Planner *planner)
{
    const imgpipe_format format = planner_format(planner);
    const Rule rule = rule_of(op, format);
    const Measure measure = rule.kind == RULE_NORMALIZE  ? MEASURE_RANGE
                            : acts_on_luma(rule, format) ? MEASURE_LUMA
                                                         : MEASURE_LEVELS;
    return planner_reduce(planner, measure, rule);
}

static Kernel clahe(const Op *op, imgpipe_format format)
{
    (void)format;
    return (Kernel){KERNEL_CLAHE, .clahe = {op_number(op, 0), op_whole(op, 1)}};
}

#define POLARITY                                                                                   \
    {                                                                                              \
        "type", PARAM_CHOICE, "binary", "inv makes the dark pixels white", 0, 0, polarities        \
    }

const OpType histogram_ops[] = {
    [RULE_OTSU] =
        {
            .name = "otsu",
            .summary = "Threshold at the level that best parts dark from light",
            .opencv = "threshold with THRESH_OTSU",
            .example = "otsu:inv",
            .traits = OP_MAKES_MASK | OP_NEEDS_GRAY,
            .params = {POLARITY},
            .reference = reference,
            .lower = lower,
        },
    [RULE_TRIANGLE] =
        {
            .name = "triangle",
            .summary = "Threshold at the foot of the histogram's one peak",
            .opencv = "threshold with THRESH_TRIANGLE",
            .example = "triangle",
            .traits = OP_MAKES_MASK | OP_NEEDS_GRAY | OP_NEEDS_8BIT,
            .params = {POLARITY},
            .reference = reference,
            .lower = lower,
        },
    [RULE_EQUALIZE] =
        {
            .name = "equalize",
            .alias = "equalise",
            .summary = "Spread the levels evenly, and keep the colour",
            .opencv = "equalizeHist, on the Y of YCrCb for colour",
            .example = "equalize",
            .traits = OP_NEEDS_8BIT | OP_KEEPS_MASK,
            .reference = reference,
            .lower = lower,
        },
    [RULE_NORMALIZE] =
        {
            .name = "normalize",
            .alias = "normalise",
            .summary = "Stretch the levels of all colours together to the full range",
            .opencv = "normalize with NORM_MINMAX",
            .formula = FUSED_FORMULA,
            .example = "normalize",
            .traits = OP_KEEPS_MASK,
            .reference = reference,
            .lower = lower,
        },
    {
        .name = "clahe",
        .summary = "Equalise each part of the image by itself, within a limit, and keep the colour",
        .opencv = "createCLAHE, on the Y of YCrCb for colour",
        .example = "clahe:4:4",
        .params = {{"clip", PARAM_NUMBER, "2", "the limit on contrast; 0 for none", 0, 1000, NULL},
                   {"tiles", PARAM_WHOLE, "8", "along each side", 1, 64, NULL}},
        .kernel = clahe,
    },
    {0},
};
