/* Blurs, local thresholds and edges. */
#include <stdlib.h>

#include "src/ops/steps.h"

enum { MAX_SIGMA = 30, MAX_TAP_SUM = 32767 };

/* ---- Gaussians and boxes ---- */

/* OpenCV's, which add up to 1. */
static void gaussian(double *weights, int size, double sigma)
{
    static const int fixed[][5] = {
        {256}, {128, 64}, {96, 64, 16}, {72, 56, 28, 8}, {60, 51, 30, 13, 4}};
    const int centre = size / 2;
    const bool is_fixed = sigma <= 0 && centre < (int)COUNT_OF(fixed);
    sigma = sigma > 0 ? sigma : 0.15 * size + 0.35;
    double sum = 0;
    for (int i = 0; i < size; i++) {
        const int x = abs(i - centre);
        sum += weights[i] = is_fixed ? fixed[centre][x] : x ? exp(-x * x / (2 * sigma * sigma)) : 1;
    }
    for (int i = 0; i < size; i++)
        weights[i] /= sum;
}

/* A size of 0 follows from sigma. Each weight's rounding error goes on to the next. */
static Stencil gauss_stencil(int size, double sigma, imgpipe_format format)
{
    const int whole = format_max(format) + 1;
    Stencil stencil = {STENCIL_GAUSS,
                       .size = size ? size : (int)rint(sigma * (whole > 256 ? 8 : 6) + 1) | 1};
    double weights[MAX_WINDOW] = {0}, error = 0;
    gaussian(weights, stencil.size, sigma);
    uint32_t rest = (uint32_t)whole;
    for (int i = 0; i < stencil.size / 2; i++) {
        const double wanted = weights[i] * whole + error;
        error = wanted - rint(wanted);
        stencil.weights[i] = stencil.weights[stencil.size - 1 - i] = (uint32_t)rint(wanted);
        rest -= 2 * stencil.weights[i];
    }
    stencil.weights[stencil.size / 2] = rest;
    return stencil;
}

static Stencil box_stencil(int size, imgpipe_format format)
{
    const uint32_t area = (uint32_t)(size * size), one = 1 << 23;
    Stencil stencil = {STENCIL_BOX, size, .scale = (float)(1.0 / area)};
    if (area <= 256 && !format_is_16bit(format)) {
        const bool rounds_down = one % area * 2 < area;
        stencil.multiplier = one / area + !rounds_down;
        stencil.bias = area / 2 + (rounds_down && area > 1);
    }
    return stencil;
}

static Kernel stencil_kernel(Stencil stencil)
{
    return (Kernel){KERNEL_STENCIL, .stencil = stencil};
}

static const char *blur_check(const Op *op)
{
    return op_number(op, 0) == 0 && op_number(op, 1) == 0 ? "a size of 0 needs a sigma" : NULL;
}

static Kernel blur(const Op *op, imgpipe_format format)
{
    return stencil_kernel(gauss_stencil(op_whole(op, 0), op_number(op, 1), format));
}

Kernel blur_kernel(int size, double sigma, imgpipe_format format)
{
    return stencil_kernel(gauss_stencil(size, sigma, format));
}

static Kernel box(const Op *op, imgpipe_format format)
{
    return stencil_kernel(box_stencil(op_whole(op, 0), format));
}

static Kernel sharpen(const Op *op, imgpipe_format format)
{
    Stencil stencil = gauss_stencil(0, op_number(op, 1), format);
    stencil.finish = FINISH_SHARPEN;
    stencil.amount = (float)op_number(op, 0);
    return stencil_kernel(stencil);
}

static Kernel median(const Op *op, imgpipe_format format)
{
    (void)format;
    return stencil_kernel((Stencil){STENCIL_MEDIAN, op_whole(op, 0), .border = BORDER_REPLICATE});
}

/* ---- Local thresholds ---- */

static const Choice adaptive_methods[] = {{"mean", 0}, {"gauss", 0}, {0}};

static Kernel adaptive(const Op *op, imgpipe_format format)
{
    Stencil stencil = box_stencil(op_whole(op, 0), format);
    if (op_whole(op, 2)) {
        double weights[MAX_WINDOW];
        gaussian(weights, stencil.size, 0);
        stencil.kind = STENCIL_FLOAT_GAUSS;
        for (int i = 0; i < stencil.size; i++)
            stencil.fractions[i] = (float)weights[i];
    }
    stencil.border = BORDER_REPLICATE;
    stencil.finish = FINISH_THRESHOLD;
    stencil.offset = (int)ceil(op_number(op, 1));
    return stencil_kernel(stencil);
}

static Kernel sauvola(const Op *op, imgpipe_format format)
{
    (void)format;
    const int size = op_whole(op, 0);
    const double k = op_number(op, 1), share = k / (128.0 * size * size);
    return stencil_kernel((Stencil){STENCIL_SAUVOLA, size, .flat = 1 - k, .spread = share * share});
}

/* ---- Kernels and edges ---- */

static int conv_side(const Op *op)
{
    return (int)sqrt(op->args[0].count);
}

static const char *conv_check(const Op *op)
{
    const Arg *weights = &op->args[0];
    if (conv_side(op) * conv_side(op) != weights->count)
        return "the weights must fill a square, as 9 or 25 do";
    double sum = 0;
    for (int i = 0; i < weights->count; i++) {
        if (weights->list[i] != rint(weights->list[i]))
            return "the weights must be whole numbers; use the divisor for fractions";
        sum += fabs(weights->list[i]);
    }
    return sum > MAX_TAP_SUM ? "the weights, without their signs, may add up to 32767 at most"
                             : NULL;
}

static Kernel conv(const Op *op, imgpipe_format format)
{
    Stencil stencil = {STENCIL_CONV, conv_side(op), .divisor = op_whole(op, 1),
                       .offset = (int)level_at_depth(op_number(op, 2), format_max(format))};
    for (int i = 0; i < op->args[0].count; i++)
        stencil.taps[i] = (int16_t)op->args[0].list[i];
    return stencil_kernel(stencil);
}

static Kernel sobel(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return stencil_kernel((Stencil){STENCIL_SOBEL, .size = 3});
}

static Kernel canny(const Op *op, imgpipe_format format)
{
    (void)format;
    const int a = op_whole(op, 0), b = op_whole(op, 1);
    return (Kernel){KERNEL_CANNY, .canny = {imin(a, b), imax(a, b)}};
}

#define WINDOW "the window's side"
#define LOCAL_THRESHOLD (OP_MAKES_MASK | OP_NEEDS_GRAY | OP_NEEDS_8BIT)

const OpType filter_ops[] = {
    {
        .name = "adaptive",
        .summary = "Threshold each pixel a little below the mean around it",
        .opencv = "adaptiveThreshold",
        .formula = "gauss above size 9 sums in float, in a fixed order. OpenCV's mean varies there",
        .example = "adaptive:25:10",
        .traits = LOCAL_THRESHOLD,
        .params = {{"size", PARAM_ODD, "25", WINDOW, 3, MAX_WINDOW, NULL},
                   {"c", PARAM_NUMBER, "10", "how far below the mean", -255, 255, NULL},
                   {"method", PARAM_CHOICE, "mean", "how the window is weighed", 0, 0,
                    adaptive_methods}},
        .kernel = adaptive,
    },
    {
        .name = "sauvola",
        .summary = "Threshold by the mean and deviation around each pixel, for stained pages",
        .formula =
            "white where x > mean * (1 + k * (deviation / 128 - 1)), with a reflected border",
        .example = "sauvola:25:0.2",
        .traits = LOCAL_THRESHOLD,
        .params = {{"size", PARAM_ODD, "25", WINDOW, 3, MAX_WINDOW, NULL},
                   {"k", PARAM_NUMBER, "0.2", "higher leaves less ink", 0, 1, NULL}},
        .kernel = sauvola,
    },
    {
        .name = "blur",
        .alias = "gaussian",
        .summary = "Gaussian blur",
        .opencv = "GaussianBlur",
        .example = "blur:9",
        .params = {{"size", PARAM_ODD, "5", WINDOW "; 0 takes it from sigma", 0, MAX_WINDOW, NULL},
                   {"sigma", PARAM_NUMBER, "0", "0 takes it from the size", 0, MAX_SIGMA, NULL}},
        .check = blur_check,
        .kernel = blur,
    },
    {
        .name = "box",
        .summary = "The mean of a square window",
        .opencv = "blur",
        .formula = "above 256 pixels, and at 16 bits, the sum times 1/area in float. OpenCV's near "
                   "ties vary at even sizes above 16, at odd ones above 163, and at 16 bits",
        .example = "box:7",
        .params = {{"size", PARAM_WHOLE, NULL, WINDOW, 1, MAX_WINDOW, NULL}},
        .kernel = box,
    },
    {
        .name = "median",
        .summary = "The median of a square window, which removes specks",
        .opencv = "medianBlur",
        .example = "median:5",
        .traits = OP_KEEPS_LEVELS,
        .params = {{"size", PARAM_ODD, NULL, WINDOW, 1, MAX_WINDOW, NULL}},
        .kernel = median,
    },
    {
        .name = "sharpen",
        .alias = "unsharp",
        .summary = "Unsharp mask",
        .formula = "x + amount * (x - blur:0:sigma), in float",
        .example = "sharpen:2",
        .params = {{"amount", PARAM_NUMBER, "1", "the strength", 0, 100, NULL},
                   {"sigma", PARAM_NUMBER, "1", "the size of the detail", 0.01, MAX_SIGMA, NULL}},
        .kernel = sharpen,
    },
    {
        .name = "conv",
        .summary = "Filter with a square kernel of your own",
        .opencv = "filter2D",
        .formula = "the exact quotient, with ties to even. OpenCV's ties vary for even divisors",
        .example = "conv:-2/-1/0/-1/1/1/0/1/2",
        .params = {{"weights", PARAM_LIST, NULL, "row by row, 961 at most", -MAX_TAP_SUM,
                    MAX_TAP_SUM, NULL},
                   {"divisor", PARAM_WHOLE, "1", "for the sum", 1, MAX_TAP_SUM, NULL},
                   {"offset", PARAM_WHOLE, "0", "levels to add", -1024, 1024, NULL}},
        .check = conv_check,
        .kernel = conv,
    },
    {
        .name = "sobel",
        .summary = "The strength of edges: abs(gx) + abs(gy), saturated",
        .opencv = "Sobel, 3x3",
        .example = "sobel",
        .kernel = sobel,
    },
    {
        .name = "canny",
        .summary = "Thin edges; blur first if the image is noisy",
        .opencv = "Canny",
        .example = "canny:50:150",
        .traits = LOCAL_THRESHOLD,
        .params = {{"lo", PARAM_NUMBER, NULL, "an edge goes on above this", 0, 10000, NULL},
                   {"hi", PARAM_NUMBER, NULL, "an edge starts above this", 0, 10000, NULL}},
        .kernel = canny,
    },
    {0},
};
