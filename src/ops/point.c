/* Ops that are a function of one level. Each gets its tables, fusion and kernels from that. */
#include <math.h>

#include "src/ops/op.h"

static Affine line(double gain, double offset, int max)
{
    return (Affine){(float)gain, (float)level_at_depth(offset, max)};
}

static Affine bc(const Op *op, int max)
{
    return line(op_number(op, 0), op_number(op, 1), max);
}

static Affine brightness(const Op *op, int max)
{
    return line(1, op_number(op, 0), max);
}

static Affine contrast(const Op *op, int max)
{
    return line(op_number(op, 0), 128 * (1 - op_number(op, 0)), max);
}

enum { BINARY, BINARY_INV, TRUNC, TOZERO, TOZERO_INV };

static const Choice thresh_types[] = {
    [BINARY] = {"binary", OP_MAKES_MASK},
    [BINARY_INV] = {"inv", OP_MAKES_MASK},
    [TRUNC] = {"trunc", 0},
    [TOZERO] = {"tozero", 0},
    [TOZERO_INV] = {"tozero-inv", 0},
    {0},
};

static int thresh(const Op *op, int x, int max)
{
    const int level = (int)level_at_depth(op_number(op, 0), max);
    const bool above = x > level;
    switch ((int)op_number(op, 1)) {
    case BINARY:
        return above ? 255 : 0;
    case BINARY_INV:
        return above ? 0 : 255;
    case TRUNC:
        return above ? level : x;
    case TOZERO:
        return above ? x : 0;
    default:
        return above ? 0 : x;
    }
}

static int invert(const Op *op, int x, int max)
{
    (void)op;
    return max - x;
}

static int gamma_correct(const Op *op, int x, int max)
{
    return (int)rint(max * pow((double)x / max, 1 / op_number(op, 0)));
}

/* These keep every result below 2^31, where OpenCV's conversion would wrap. */
enum { MAX_GAIN = 1000, MAX_OFFSET = 100000 };

const OpType point_ops[] = {
    {
        .name = "bc",
        .summary = "Brightness and contrast: gain*x + offset, rounded and saturated",
        .opencv = "Mat::convertTo",
        .formula = FUSED_FORMULA,
        .example = "bc:1.25:10",
        .params = {{"gain", PARAM_NUMBER, "1", "the factor", -MAX_GAIN, MAX_GAIN, NULL},
                   {"offset", PARAM_NUMBER, "0", "levels to add", -MAX_OFFSET, MAX_OFFSET, NULL}},
        .affine = bc,
    },
    {
        .name = "brightness",
        .summary = "Add to every level",
        .opencv = "Mat::convertTo",
        .example = "brightness:-20",
        .params = {{"offset", PARAM_NUMBER, NULL, "levels to add", -MAX_OFFSET, MAX_OFFSET, NULL}},
        .affine = brightness,
    },
    {
        .name = "contrast",
        .summary = "Scale every level's distance from 128",
        .opencv = "Mat::convertTo",
        .formula = FUSED_FORMULA,
        .example = "contrast:1.5",
        .params = {{"gain", PARAM_NUMBER, NULL, "the factor", -MAX_GAIN, MAX_GAIN, NULL}},
        .affine = contrast,
    },
    {
        .name = "thresh",
        .alias = "threshold",
        .summary = "Compare each channel with a fixed level",
        .opencv = "threshold",
        .example = "gray,thresh:100:inv",
        .params = {{"level", PARAM_NUMBER, "127", "the highest level that counts as dark", 0, 255,
                    NULL},
                   {"type", PARAM_CHOICE, "binary", "binary and inv make a mask", 0, 0,
                    thresh_types}},
        .level = thresh,
    },
    {
        .name = "invert",
        .alias = "negate",
        .summary = "The negative: 255 - x",
        .opencv = "bitwise_not",
        .example = "invert",
        .level = invert,
    },
    {
        .name = "gamma",
        .summary = "Gamma correction: round(255 * (x/255)^(1/g))",
        .opencv = "LUT with that table",
        .example = "gamma:2.2",
        .params = {{"g", PARAM_NUMBER, NULL, "above 1 brightens", 0.01, 100, NULL}},
        .level = gamma_correct,
    },
    {0},
};
