/* Ops that move an image's pixels, and don't scale it. */
#include "src/ops/geometry.h"

#include "src/base/error.h"
#include "src/ops/colour.h"

Fill fill_of(const Op *op, int param, imgpipe_format format)
{
    const Arg *colour = &op->args[param];
    Fill fill = {0};
    if (colour->items[0] == ARG_UNSET)
        return fill;
    int32_t levels[3];
    /* An id is the same number at either depth. */
    colour_levels(colour->items, op->traits & OP_ON_LABELS ? format_narrow(format) : format,
                  levels);
    for (int c = 0; c < format_channels(format); c++)
        fill.samples[c] = (uint16_t)(c < format_colours(format) ? levels[c] : format_max(format));
    return fill;
}

bool is_black_or_white(const Arg *colour)
{
    const double *rgb = colour->items;
    return rgb[0] == ARG_UNSET || (rgb[0] == rgb[1] && rgb[1] == rgb[2] && fmod(rgb[0], 255) == 0);
}

static imgpipe_status crop_size(const Op *op, imgpipe_shape *shape)
{
    const imgpipe_shape from = *shape, box = *shape = box_of(op, shape->format);
    if (box.width > from.width || box.height > from.height)
        return fail(IMGPIPE_ERROR_CHAIN, "crop: %dx%d reaches outside the %dx%d image", box.width,
                    box.height, from.width, from.height);
    const int x = move_start(op_whole(op, 1), from.width, box.width);
    const int y = move_start(op_whole(op, 2), from.height, box.height);
    if (box.width > from.width - x || box.height > from.height - y)
        return fail(IMGPIPE_ERROR_CHAIN,
                    "crop: %dx%d from x=%d y=%d reaches outside the %dx%d image", box.width,
                    box.height, x, y, from.width, from.height);
    return IMGPIPE_OK;
}

static Kernel crop(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){KERNEL_MOVE, .framing = FRAMING_CROPS};
}

static Numbers crop_numbers(const Op *op)
{
    return (Numbers){.move = {1, op_whole(op, 1), op_whole(op, 2)}};
}

static imgpipe_status centercrop_size(const Op *op, imgpipe_shape *shape)
{
    *shape = box_of(op, shape->format);
    return IMGPIPE_OK;
}

static Kernel centercrop(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){KERNEL_MOVE, .framing = FRAMING_CROPS_OR_PADS};
}

static Numbers centercrop_numbers(const Op *op)
{
    (void)op;
    return (Numbers){.move = {1, MOVE_CENTRE_TO_EVEN, MOVE_CENTRE_TO_EVEN}};
}

static imgpipe_status trim_expand(const Op *op, Buffer *chain)
{
    (void)op;
    return buffer_printf(chain, "crop:1x1");
}

static Kernel trim_measure(const Op *op, imgpipe_format format)
{
    return (Kernel){KERNEL_BOUNDS,
                    .fuzz = (int)level_at_depth(op_number(op, 0), format_max(format))};
}

static void trim_resolve(const Op *op, Facts *facts, Op *plain)
{
    (void)op;
    const int width = facts->shape.width, height = facts->shape.height;
    const Bounds found = facts->findings.bounds,
                 box = found.from_left ? found : (Bounds){width, height, width, height};
    const int left = width - box.from_right, top = height - box.from_bottom;
    op_set(plain, 0, box.from_left - left, box.from_top - top);
    op_set(plain, 1, left, 0);
    op_set(plain, 2, top, 0);
}

static imgpipe_status pad_size(const Op *op, imgpipe_shape *shape)
{
    const imgpipe_shape from = *shape, box = *shape = box_of(op, shape->format);
    if (box.width < from.width || box.height < from.height)
        return fail(IMGPIPE_ERROR_CHAIN, "pad: the %dx%d image is larger than %dx%d; fit it first",
                    from.width, from.height, box.width, box.height);
    return IMGPIPE_OK;
}

static unsigned pad_traits(const Op *op)
{
    return is_black_or_white(&op->args[1]) ? OP_KEEPS_LEVELS : 0;
}

static Kernel pad(const Op *op, imgpipe_format format)
{
    return (Kernel){KERNEL_MOVE, .fill = fill_of(op, 1, format), .framing = FRAMING_CROPS_OR_PADS};
}

static Numbers pad_numbers(const Op *op)
{
    (void)op;
    return (Numbers){.move = {1, MOVE_CENTRE, MOVE_CENTRE}};
}

static const Choice axes[] = {{"h", 0}, {"v", 0}, {0}};

static unsigned flip_traits(const Op *op)
{
    return op_number(op, 1) < 1 ? OP_DRAWS : 0;
}

static void flip_resolve(const Op *op, Facts *facts, Op *plain)
{
    plain->is_idle = facts_draw(facts) >= op_number(op, 1);
    op_set(plain, 1, 1, 0);
}

static Kernel flip(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){KERNEL_MOVE, .framing = FRAMING_MIRRORS};
}

static Numbers flip_numbers(const Op *op)
{
    return (Numbers){.move.orientation = op->is_idle ? 1 : op_whole(op, 0) ? 4 : 2};
}

enum { CANVAS_GROW, CANVAS_SAME };

static const Choice canvases[] = {{"grow", 0}, {"same", 0}, {0}};

/* On the same canvas every angle has one kernel, so that each image may have its own. */
static bool is_move(const Op *op)
{
    return fmod(op_number(op, 0), 90) == 0 && op_whole(op, 2) == CANVAS_GROW;
}

static Kernel rotate(const Op *op, imgpipe_format format)
{
    return (Kernel){is_move(op) ? KERNEL_MOVE : KERNEL_WARP, .fill = fill_of(op, 1, format)};
}

static Numbers rotate_numbers(const Op *op)
{
    static const int orientations[] = {1, 6, 3, 8};
    if (is_move(op))
        return (Numbers){.move.orientation = orientations[op_whole(op, 0) / 90 & 3]};
    const double angle = op_number(op, 0) * M_PI / 180;
    return (Numbers){.is_idle = fmod(op_number(op, 0), 180) == 0,
                     .warp = {WARP_ROTATION, op->traits & OP_ON_LABELS,
                              .rotation = {(int32_t)rint(ldexp(cos(angle), ROTATION_BITS)),
                                           (int32_t)rint(ldexp(sin(angle), ROTATION_BITS))}}};
}

static unsigned rotate_traits(const Op *op)
{
    return !is_move(op) ? OP_WEIGHTS_BY_ALPHA
                        : OP_KEEPS_LEVELS | (op_whole(op, 0) % 180 ? OP_SWAPS_AXES : 0);
}

static imgpipe_status rotate_size(const Op *op, imgpipe_shape *shape)
{
    if (op_whole(op, 2) == CANVAS_SAME)
        return IMGPIPE_OK;
    const Numbers numbers = rotate_numbers(op);
    if (is_move(op)) {
        *shape = shape_upright(*shape, numbers.move.orientation);
        return IMGPIPE_OK;
    }
    const double along = ldexp(fabs((double)numbers.warp.rotation.cos), -ROTATION_BITS);
    const double across = ldexp(fabs((double)numbers.warp.rotation.sin), -ROTATION_BITS);
    *shape = (imgpipe_shape){
        (int)fmin(ceil(shape->width * along + shape->height * across), INT32_MAX),
        (int)fmin(ceil(shape->height * along + shape->width * across), INT32_MAX), shape->format};
    return IMGPIPE_OK;
}

const OpType geometry_ops[] = {
    {
        .name = "crop",
        .summary = "Cut out a rectangle, which must lie within the image",
        .opencv = "a region of a Mat",
        .example = "crop:120x80:10:20",
        .traits = OP_KEEPS_LEVELS | OP_FIXES_SIZE,
        .params = {RESULT_SIZE,
                   {"x", PARAM_WHOLE, "centre", "its left edge", 0, MAX_SIDE, NULL},
                   {"y", PARAM_WHOLE, "centre", "its top edge", 0, MAX_SIDE, NULL}},
        .size = crop_size,
        .kernel = crop,
        .numbers = crop_numbers,
    },
    {
        .name = "centercrop",
        .alias = "centrecrop",
        .summary = "Cut out the centre, and pad a side that is too short with black",
        .formula = "torchvision's CenterCrop, which rounds the corner to even",
        .example = "centercrop:96x96",
        .traits = OP_KEEPS_LEVELS | OP_FIXES_SIZE,
        .params = {RESULT_SIZE},
        .size = centercrop_size,
        .kernel = centercrop,
        .numbers = centercrop_numbers,
    },
    {
        .name = "trim",
        .summary = "Cut off margins of the corners' colour",
        .formula = "the margin has the colour that most corners are near. An image that is all "
                   "margin is left alone",
        .example = "trim",
        .traits = OP_VARIES_SIZE,
        .params = {{"fuzz", PARAM_NUMBER, "10", "how far a margin's levels may stray", 0, 255,
                    NULL}},
        .expand = trim_expand,
        .measure = trim_measure,
        .resolve = trim_resolve,
    },
    {
        .name = "pad",
        .summary = "Centre the image on a larger canvas",
        .opencv = "copyMakeBorder with BORDER_CONSTANT",
        .example = "pad:200x200:128",
        .traits = OP_FIXES_SIZE,
        .params = {RESULT_SIZE, FILL},
        .more_traits = pad_traits,
        .size = pad_size,
        .kernel = pad,
        .numbers = pad_numbers,
    },
    {
        .name = "flip",
        .summary = "Mirror the image",
        .opencv = "flip",
        .example = "flip:h",
        .traits = OP_KEEPS_LEVELS,
        .params = {{"axis", PARAM_CHOICE, NULL, "h swaps left and right, v top and bottom", 0, 0,
                    axes},
                   {"p", PARAM_NUMBER, "1", "the chance that an image is mirrored; see --seed", 0,
                    1, NULL}},
        .late_params = 1,
        .more_traits = flip_traits,
        .resolve = flip_resolve,
        .kernel = flip,
        .numbers = flip_numbers,
    },
    {
        .name = "rotate",
        .summary = "Rotate clockwise about the centre",
        .opencv = "rotate, at right angles",
        .formula = "other angles are bilinear about the centre, in steps of 1/256 pixel, with "
                   "colour weighted by alpha",
        .example = "rotate:10:white",
        .params = {{"degrees", PARAM_NUMBER, NULL, "clockwise", -360, 360, NULL},
                   FILL,
                   {"canvas", PARAM_CHOICE, "grow",
                    "grow holds all of the result; same keeps the size", 0, 0, canvases}},
        .late_params = 1,
        .more_traits = rotate_traits,
        .size = rotate_size,
        .kernel = rotate,
        .numbers = rotate_numbers,
    },
    {0},
};
