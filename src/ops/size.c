/* Ops that scale an image. */
#include "src/ops/geometry.h"

static const Choice filters[] = {[FILTER_AUTO] = {"auto", 0},
                                 [FILTER_AREA] = {"area", 0},
                                 [FILTER_LINEAR] = {"linear", 0},
                                 [FILTER_NEAREST] = {"nearest", OP_KEEPS_LEVELS},
                                 [FILTER_CUBIC] = {"cubic", 0},
                                 [FILTER_LANCZOS4] = {"lanczos4", 0},
                                 [FILTER_NEAREST_EXACT] = {"nearest-exact", OP_KEEPS_LEVELS},
                                 [FILTER_PIL_NEAREST] = {"pil-nearest", OP_KEEPS_LEVELS},
                                 [FILTER_PIL_BILINEAR] = {"pil-bilinear", 0},
                                 [FILTER_PIL_BICUBIC] = {"pil-bicubic", 0},
                                 [FILTER_PIL_LANCZOS] = {"pil-lanczos", 0},
                                 {0}};

enum { ALPHA_AUTO, ALPHA_SEPARATE, ALPHA_WEIGHTED };
static const Choice alphas[] = {{"auto", 0}, {"separate", 0}, {"weighted", 0}, {0}};

/* side * to / from, rounded half up, and at least 1. Too large a side fails as a shape later. */
static int32_t scaled(int side, double to, double from)
{
    return (int32_t)fmin(fmax(floor(side * to / from + 0.5), 1), INT32_MAX);
}

static imgpipe_shape at_scale(imgpipe_shape shape, double to, double from)
{
    return (imgpipe_shape){scaled(shape.width, to, from), scaled(shape.height, to, from),
                           shape.format};
}

static imgpipe_status resize_size(const Op *op, imgpipe_shape *shape)
{
    const double *size = op->args[0].items;
    if (size[ITEM_PERCENT] > 0)
        *shape = at_scale(*shape, size[ITEM_PERCENT], 100);
    else if (size[ITEM_HEIGHT] == 0)
        *shape = at_scale(*shape, size[ITEM_WIDTH], shape->width);
    else if (size[ITEM_WIDTH] == 0)
        *shape = at_scale(*shape, size[ITEM_HEIGHT], shape->height);
    else
        *shape = box_of(op, shape->format);
    return IMGPIPE_OK;
}

/* For the ops whose second parameter is a filter. */
static unsigned alpha_traits(const Op *op, int alpha)
{
    const Filter filter = (Filter)op_whole(op, 1);
    const bool weighs = alpha == ALPHA_AUTO ? filter_is_pillows(filter) : alpha == ALPHA_WEIGHTED;
    return weighs && !filter_picks(filter) ? OP_WEIGHTS_BY_ALPHA : 0;
}

static Kernel resize(const Op *op, imgpipe_format format)
{
    (void)format;
    const Filter filter = (Filter)op_whole(op, 1);
    return filter <= FILTER_NEAREST ? (Kernel){KERNEL_RESIZE, .filter = filter}
                                    : (Kernel){KERNEL_RESAMPLE, .resample.filter = filter};
}

static unsigned resize_traits(const Op *op)
{
    const double *size = op->args[0].items;
    return alpha_traits(op, op_whole(op, 2)) |
           (size[ITEM_WIDTH] > 0 && size[ITEM_HEIGHT] > 0 ? OP_FIXES_SIZE : 0);
}

static imgpipe_status fit_size(const Op *op, imgpipe_shape *shape)
{
    const double *size = op->args[0].items;
    const double width = size[ITEM_WIDTH] > 0 ? size[ITEM_WIDTH] : INFINITY;
    const double height = size[ITEM_HEIGHT] > 0 ? size[ITEM_HEIGHT] : INFINITY;
    if (shape->width > width || shape->height > height)
        *shape = width * shape->height <= height * shape->width
                     ? at_scale(*shape, width, shape->width)
                     : at_scale(*shape, height, shape->height);
    return IMGPIPE_OK;
}

static unsigned fit_traits(const Op *op)
{
    return alpha_traits(op, ALPHA_WEIGHTED);
}

static imgpipe_status shorter_size(const Op *op, imgpipe_shape *shape)
{
    const double to = op_number(op, 0), from = imin(shape->width, shape->height);
    shape->width = (int32_t)fmin(to * shape->width / from, INT32_MAX);
    shape->height = (int32_t)fmin(to * shape->height / from, INT32_MAX);
    return IMGPIPE_OK;
}

static unsigned shorter_traits(const Op *op)
{
    return alpha_traits(op, ALPHA_AUTO);
}

/* ---- Ops that are a resize and a move. A size of 1x1 stands for each image's own ---- */

static imgpipe_status cover_expand(const Op *op, Buffer *chain)
{
    const imgpipe_shape box = box_of(op, IMGPIPE_GRAY8);
    return buffer_printf(chain, "resize:1x1:%s:weighted,crop:%dx%d", filters[op_whole(op, 1)].name,
                         box.width, box.height);
}

static void cover_resolve(const Op *op, Facts *facts, Op *plain)
{
    const imgpipe_shape from = facts->shape, box = box_of(op, from.format);
    const imgpipe_shape to = (double)box.width * from.height >= (double)box.height * from.width
                                 ? at_scale(from, box.width, from.width)
                                 : at_scale(from, box.height, from.height);
    if (!plain->part)
        op_set(plain, 0, to.width, to.height);
}

static imgpipe_status letterbox_expand(const Op *op, Buffer *chain)
{
    const imgpipe_shape box = box_of(op, IMGPIPE_GRAY8);
    const double *rgb = op->args[1].items;
    return buffer_printf(chain, "resize:1x1:linear,pad:%dx%d:%.17g/%.17g/%.17g", box.width,
                         box.height, rgb[0], rgb[1], rgb[2]);
}

static void letterbox_resolve(const Op *op, Facts *facts, Op *plain)
{
    const imgpipe_shape from = facts->shape, box = box_of(op, from.format);
    const double scale = fmin((double)box.width / from.width, (double)box.height / from.height);
    if (!plain->part)
        op_set(plain, 0, fmax(rint(from.width * scale), 1), fmax(rint(from.height * scale), 1));
}

enum { RANDCROP_SCALE = 1, RANDCROP_RATIO, RANDCROP_FILTER, RANDCROP_TRIES = 10 };

static imgpipe_status randcrop_expand(const Op *op, Buffer *chain)
{
    const imgpipe_shape box = box_of(op, IMGPIPE_GRAY8);
    return buffer_printf(chain, "crop:1x1,resize:%dx%d:%s", box.width, box.height,
                         filters[op_whole(op, RANDCROP_FILTER)].name);
}

static double draw_between(Facts *facts, double least, double most)
{
    return least + (most - least) * facts_draw(facts);
}

static void randcrop_resolve(const Op *op, Facts *facts, Op *plain)
{
    if (plain->part)
        return;
    const double *scales = op->args[RANDCROP_SCALE].items, *ratios = op->args[RANDCROP_RATIO].items;
    const double whole_width = facts->shape.width, whole_height = facts->shape.height;
    for (int i = 0; i < RANDCROP_TRIES; i++) {
        const double area = whole_width * whole_height * draw_between(facts, scales[0], scales[1]);
        const double ratio = exp(draw_between(facts, log(ratios[0]), log(ratios[1])));
        const double width = rint(sqrt(area * ratio)), height = rint(sqrt(area / ratio));
        if (width < 1 || height < 1 || width > whole_width || height > whole_height)
            continue;
        op_set(plain, 0, width, height);
        op_set(plain, 1, floor(draw_between(facts, 0, whole_width - width + 1)), 0);
        op_set(plain, 2, floor(draw_between(facts, 0, whole_height - height + 1)), 0);
        return;
    }
    /* The largest box in the centre that has one of the ratios. */
    op_set(plain, 0, fmin(fmax(rint(whole_height * ratios[1]), 1), whole_width),
           fmin(fmax(rint(whole_width / ratios[0]), 1), whole_height));
}

#define FILTER(fallback)                                                                           \
    {                                                                                              \
        "filter", PARAM_CHOICE, fallback, "as for resize", 0, 0, filters                           \
    }

const OpType size_ops[] = {
    {
        .name = "resize",
        .alias = "scale",
        .summary = "Scale to a size; 640x, x480 and 50% keep the aspect",
        .opencv = "resize; the pil- filters are Pillow's Image.resize",
        .formula =
            "at 16 bits, linear and whole blocks are computed in float. OpenCV's vary by 1 or 2. "
            "nearest-exact is OpenCV 5's, and cubic takes colour as BGR",
        .example = "resize:50%",
        .params = {{"size", PARAM_SCALE, NULL, "of the result", 1, MAX_SIDE, NULL},
                   {"filter", PARAM_CHOICE, "auto", "auto is area, or linear if an axis grows", 0,
                    0, filters},
                   {"alpha", PARAM_CHOICE, "auto",
                    "weighted leaves no fringe on cut-outs; auto weights only the pil- filters", 0,
                    0, alphas}},
        .late_params = 1,
        .more_traits = resize_traits,
        .size = resize_size,
        .kernel = resize,
    },
    {
        .name = "fit",
        .summary = "Shrink into a box, keeping the aspect; a smaller image is left alone",
        .opencv = "resize with INTER_AREA",
        .formula = "colour is weighted by alpha. At 16 bits, whole blocks are computed in float, "
                   "and OpenCV's vary by 1",
        .example = "fit:100x100",
        .params = {{"size", PARAM_BOUNDS, NULL, "of the box; 300x bounds only the width", 1,
                    MAX_SIDE, NULL},
                   FILTER("area")},
        .late_params = 1,
        .more_traits = fit_traits,
        .size = fit_size,
        .kernel = resize,
    },
    {
        .name = "cover",
        .summary = "Scale until a box is filled, keeping the aspect, and crop the centre",
        .formula = "resize with alpha=weighted and sides rounded half up, and then crop",
        .example = "cover:100x100",
        .params = {RESULT_SIZE, FILTER("pil-lanczos")},
        .expand = cover_expand,
        .resolve = cover_resolve,
    },
    {
        .name = "shorter",
        .summary = "Scale the shorter side to a length, keeping the aspect",
        .formula = "torchvision's Resize on a Pillow image, which rounds the longer side down",
        .example = "shorter:64",
        .params = {{"length", PARAM_WHOLE, NULL, "of the shorter side", 1, MAX_SIDE, NULL},
                   FILTER("pil-bilinear")},
        .more_traits = shorter_traits,
        .size = shorter_size,
        .kernel = resize,
    },
    {
        .name = "letterbox",
        .summary = "Scale up or down into a box, keeping the aspect, and pad, as YOLO's loaders do",
        .opencv = "resize with INTER_LINEAR, and copyMakeBorder",
        .example = "letterbox:128x128",
        .params = {RESULT_SIZE, {"colour", PARAM_COLOUR, "114", "of the padding", 0, 255, NULL}},
        .expand = letterbox_expand,
        .resolve = letterbox_resolve,
    },
    {
        .name = "randcrop",
        .summary = "Cut out a random box and scale it to a size; see --seed",
        .formula = "torchvision's RandomResizedCrop on a Pillow image, with draws of its own",
        .example = "randcrop:96x96",
        .traits = OP_DRAWS,
        .params = {RESULT_SIZE,
                   {"scale", PARAM_RANGE, "0.08/1", "the box's share of the image's area", 0, 100,
                    NULL},
                   {"ratio", PARAM_RANGE, "0.75/1.3333", "its width over its height", 0.001, 1000,
                    NULL},
                   FILTER("pil-bilinear")},
        .expand = randcrop_expand,
        .resolve = randcrop_resolve,
    },
    {0},
};
