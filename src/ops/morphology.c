/* Erosion, dilation, and the ops that are made of them. */
#include <stdlib.h>

#include "src/core/error.h"
#include "src/core/image.h"
#include "src/ops/colour.h"
#include "src/ops/plain.h"
#include "src/plan/planner.h"

enum { ERODE, DILATE, OPEN, CLOSE, GRADIENT, TOPHAT, BLACKHAT };
enum { SHAPE_RECT, SHAPE_CROSS, SHAPE_ELLIPSE };

static const Choice shapes[] = {{"rect", 0}, {"cross", 0}, {"ellipse", 0}, {0}};

static int variant_of(const Op *op)
{
    return (int)(op->type - morphology_ops);
}

/* OpenCV ignores what is outside. These shapes narrow outwards, so replicating does the same. */
static Work extreme(const Op *op, bool is_max)
{
    const int size = op_whole(op, 0), shape = op_whole(op, 1), radius = size / 2;
    Work work = {WORK_STENCIL, .stencil = {is_max ? STENCIL_MAX : STENCIL_MIN, size,
                                           BORDER_REPLICATE, .is_rectangle = true}};
    for (int row = 0; row < size; row++) {
        const int dy = row - radius, square = radius * radius;
        const int reach = shape == SHAPE_RECT || !dy ? radius
                          : shape == SHAPE_CROSS
                              ? 0
                              : (int)rint(radius * sqrt((square - dy * dy) * (1.0 / square)));
        work.stencil.reaches[row] = (uint8_t)reach;
        work.stencil.is_rectangle &= reach == radius;
    }
    return work;
}

static Work single(const Op *op, imgpipe_format format)
{
    (void)format;
    return extreme(op, variant_of(op) == DILATE);
}

/* The others take both, and this says which comes first. */
static bool dilates_first(const Op *op)
{
    return variant_of(op) == CLOSE || variant_of(op) == BLACKHAT;
}

static void subtract(const imgpipe_view *a, const imgpipe_view *b, const imgpipe_view *out)
{
    for (int y = 0; y < out->shape.height; y++)
        for (int x = 0; x < out->shape.width; x++)
            for (int c = 0; c < format_colours(out->shape.format); c++)
                view_set(out, x, y, c, imax(view_get(a, x, y, c) - view_get(b, x, y, c), 0));
}

static imgpipe_status compound_through(const Op *op, const imgpipe_view *in, imgpipe_image *between,
                                       const imgpipe_view *out)
{
    const int variant = variant_of(op);
    const Work first = extreme(op, dilates_first(op)), second = extreme(op, !dilates_first(op));
    TRY(image_reset(between, in->shape));
    TRY(plain_stencil(&first.stencil, in, &between->view));
    TRY(plain_stencil(&second.stencil, variant == GRADIENT ? in : &between->view, out));
    if (variant == GRADIENT)
        subtract(out, &between->view, out);
    else if (variant == TOPHAT)
        subtract(in, out, out);
    else if (variant == BLACKHAT)
        subtract(out, in, out);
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
    const Work first = extreme(op, dilates_first(op)), second = extreme(op, !dilates_first(op));
    TRY(planner_work(planner, &first, variant >= GRADIENT ? KEEP_INPUT : KEEP_AS_IS));
    TRY(planner_work(planner, &second, variant == GRADIENT ? KEEP_SWAP : KEEP_AS_IS));
    const Work difference = {WORK_DIFFERENCE, .subtracts_kept = variant != TOPHAT};
    return variant >= GRADIENT ? planner_work(planner, &difference, KEEP_AS_IS) : IMGPIPE_OK;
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
    [ERODE] = MORPHOLOGY("erode", "The darkest level in the window", "erode", .work = single),
    [DILATE] = MORPHOLOGY("dilate", "The lightest level in the window", "dilate", .work = single),
    [OPEN] = COMPOUND("open", "Erode, then dilate: removes light specks"),
    [CLOSE] = COMPOUND("close", "Dilate, then erode: removes dark specks"),
    [GRADIENT] = COMPOUND("gradient", "Dilate less erode: outlines"),
    [TOPHAT] = COMPOUND("tophat", "The image less its opening: small light things"),
    [BLACKHAT] = COMPOUND("blackhat", "The closing less the image: small dark things"),
    {0},
};
