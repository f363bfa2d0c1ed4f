/* Erosion, dilation, and the ops that are made of them. */
#include <stdlib.h>

#include "src/base/error.h"
#include "src/base/image.h"
#include "src/ops/colour.h"
#include "src/ops/plain.h"
#include "src/ops/steps.h"

enum { ERODE, DILATE, OPEN, CLOSE, GRADIENT, TOPHAT, BLACKHAT };
enum { SHAPE_RECT, SHAPE_CROSS, SHAPE_ELLIPSE };

static const Choice shapes[] = {{"rect", 0}, {"cross", 0}, {"ellipse", 0}, {0}};

static int variant_of(const Op *op)
{
    return (int)(op->type - morphology_ops);
}

/* OpenCV ignores what is outside. These shapes narrow outwards, so replicating does the same. */
static Kernel shaped_kernel(StencilKind kind, int size, int shape)
{
    const int radius = size / 2;
    Kernel kernel = {KERNEL_STENCIL,
                     .stencil = {kind, size, BORDER_REPLICATE, .is_rectangle = true}};
    for (int row = 0; row < size; row++) {
        const int dy = row - radius, square = radius * radius;
        const int reach = shape == SHAPE_RECT || !dy ? radius
                          : shape == SHAPE_CROSS
                              ? 0
                              : (int)rint(radius * sqrt((square - dy * dy) * (1.0 / square)));
        kernel.stencil.reaches[row] = (uint8_t)reach;
        kernel.stencil.is_rectangle &= reach == radius;
    }
    return kernel;
}

Kernel square_kernel(StencilKind kind, int size)
{
    return shaped_kernel(kind, size, SHAPE_RECT);
}

static Kernel extreme(const Op *op, bool is_max)
{
    return shaped_kernel(is_max ? STENCIL_MAX : STENCIL_MIN, op_whole(op, 0), op_whole(op, 1));
}

static Kernel single(const Op *op, imgpipe_format format)
{
    (void)format;
    return extreme(op, variant_of(op) == DILATE);
}

/* The others take both, and this says which comes first. */
static bool dilates_first(const Op *op)
{
    return variant_of(op) == CLOSE || variant_of(op) == BLACKHAT;
}

static imgpipe_status compound_through(const Op *op, const imgpipe_view *in, imgpipe_image *between,
                                       const imgpipe_view *out)
{
    const int variant = variant_of(op);
    const Kernel first = extreme(op, dilates_first(op)), second = extreme(op, !dilates_first(op));
    const Combine subtract = {.kind = COMBINE_SUBTRACT};
    TRY(image_reset(between, in->shape));
    TRY(plain_stencil(&first.stencil, in, &between->view));
    TRY(plain_stencil(&second.stencil, variant == GRADIENT ? in : &between->view, out));
    if (variant == GRADIENT)
        plain_combine(subtract, out, &between->view, out);
    else if (variant == TOPHAT)
        plain_combine(subtract, in, out, out);
    else if (variant == BLACKHAT)
        plain_combine(subtract, out, in, out);
    return IMGPIPE_OK;
}

static imgpipe_status compound(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    imgpipe_image between = {0};
    const imgpipe_status status = compound_through(op, in, &between, out);
    image_release(&between);
    return status;
}

static imgpipe_status lower_compound(const Op *op, Planner *planner)
{
    const int variant = variant_of(op);
    const Kernel first = extreme(op, dilates_first(op)), second = extreme(op, !dilates_first(op));
    const imgpipe_format format = planner_format(planner);
    int kept = variant >= GRADIENT ? planner_keep(planner) : NO_IMAGE;
    TRY(planner_kernel(planner, &first, format));
    if (variant == GRADIENT) {
        const int input = kept;
        kept = planner_keep(planner);
        planner_resume(planner, input);
    }
    TRY(planner_kernel(planner, &second, format));
    const Kernel difference = {KERNEL_COMBINE, .combine.kind = variant == TOPHAT
                                                                   ? COMBINE_SUBTRACT_FROM
                                                                   : COMBINE_SUBTRACT};
    return variant >= GRADIENT ? planner_combine(planner, &difference, kept) : IMGPIPE_OK;
}

#define MORPHOLOGY(word, what, call, ...)                                                          \
    {                                                                                              \
        .name = word, .summary = what, .opencv = call, .example = word ":5:ellipse",               \
        .traits = OP_KEEPS_LEVELS,                                                                 \
        .params = {{"size", PARAM_WHOLE, "3", "the window's side", 1, MAX_WINDOW, NULL},           \
                   {"shape", PARAM_CHOICE, "rect", "the window's shape", 0, 0, shapes}},           \
        __VA_ARGS__                                                                                \
    }
#define COMPOUND(word, what)                                                                       \
    MORPHOLOGY(word, what, "morphologyEx", .reference = compound, .lower = lower_compound)

const OpType morphology_ops[] = {
    [ERODE] = MORPHOLOGY("erode", "The darkest level in the window", "erode", .kernel = single),
    [DILATE] = MORPHOLOGY("dilate", "The lightest level in the window", "dilate", .kernel = single),
    [OPEN] = COMPOUND("open", "Erode, then dilate: removes light specks"),
    [CLOSE] = COMPOUND("close", "Dilate, then erode: removes dark specks"),
    [GRADIENT] = COMPOUND("gradient", "Dilate less erode: outlines"),
    [TOPHAT] = COMPOUND("tophat", "The image less its opening: small light things"),
    [BLACKHAT] = COMPOUND("blackhat", "The closing less the image: small dark things"),
    {0},
};
