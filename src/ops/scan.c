/* Ops that clean scanned pages. */
#include "src/base/error.h"
#include "src/base/image.h"
#include "src/ops/plain.h"
#include "src/ops/steps.h"

/* ---- deskew ---- */

static imgpipe_status deskew_expand(const Op *op, Buffer *chain)
{
    (void)op;
    return buffer_printf(chain, "rotate:1:white:same");
}

static Kernel deskew_measure(const Op *op, imgpipe_format format)
{
    (void)format;
    const double slope = tan(op_number(op, 0) * M_PI / 180);
    return (Kernel){KERNEL_SKEW, .steepest = (int)rint(ldexp(slope, SLOPE_BITS))};
}

/* A turn of less than a pixel from side to side would only blur the page. */
static void deskew_resolve(const Op *op, Facts *facts, Op *plain)
{
    (void)op;
    const double rise = ldexp(-facts->findings.slope, -SLOPE_BITS);
    const double degrees = rint(atan(rise) * 180 / M_PI * 100) / 100;
    op_set(plain, 0, fabs(rise) * facts->shape.width < 1 || degrees == 0 ? 0 : degrees, 0);
}

/* ---- binarize ---- */

enum { GRAIN_WINDOW = 3, STROKE_WINDOW = 21 };

/* More would fill the counters of small print. */
#define GRAIN_SIGMA 0.5

static const Rule PAPER = {RULE_PAPER, .bins = 256}, INK = {RULE_INK, .bins = 256};
static const Kernel DIVIDE = {KERNEL_COMBINE, .combine.kind = COMBINE_DIVIDE};

static imgpipe_status binarize_through(const imgpipe_view *in, imgpipe_image between[2],
                                       const imgpipe_view *out)
{
    const Kernel blur = blur_kernel(GRAIN_WINDOW, GRAIN_SIGMA, in->shape.format);
    const Kernel dilate = square_kernel(STENCIL_MAX, STROKE_WINDOW);
    const Kernel erode = square_kernel(STENCIL_MIN, STROKE_WINDOW);
    TRY(image_reset(&between[0], in->shape));
    TRY(image_reset(&between[1], in->shape));
    const imgpipe_view *page = &between[0].view, *paper = &between[1].view;
    TRY(plain_stencil(&blur.stencil, in, page));
    TRY(plain_stencil(&dilate.stencil, page, out));
    TRY(plain_stencil(&erode.stencil, out, paper));
    TRY(plain_rule(PAPER, paper, paper));
    plain_combine(DIVIDE.combine, page, paper, out);
    return plain_rule(INK, out, out);
}

static imgpipe_status binarize(const Op *op, const imgpipe_view *in, const imgpipe_view *out)
{
    (void)op;
    imgpipe_image between[2] = {0};
    const imgpipe_status status = binarize_through(in, between, out);
    image_release(&between[0]);
    image_release(&between[1]);
    return status;
}

static imgpipe_status lower_binarize(const Op *op, Planner *planner)
{
    (void)op;
    const Kernel blur = blur_kernel(GRAIN_WINDOW, GRAIN_SIGMA, IMGPIPE_GRAY8);
    const Kernel dilate = square_kernel(STENCIL_MAX, STROKE_WINDOW);
    const Kernel erode = square_kernel(STENCIL_MIN, STROKE_WINDOW);
    planner->on_mask = false;
    TRY(planner_kernel(planner, &blur, IMGPIPE_GRAY8));
    const int page = planner_keep(planner);
    TRY(planner_kernel(planner, &dilate, IMGPIPE_GRAY8));
    TRY(planner_kernel(planner, &erode, IMGPIPE_GRAY8));
    TRY(planner_reduce(planner, MEASURE_LEVELS, PAPER));
    const int paper = planner_keep(planner);
    planner_resume(planner, page);
    TRY(planner_combine(planner, &DIVIDE, paper));
    return planner_reduce(planner, MEASURE_LEVELS, INK);
}

/* ---- Sieves ---- */

static Kernel unborder(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){KERNEL_SIEVE, .sieve = {SIEVE_BORDERS, 8, .darkest_light = 80}};
}

static const Choice inks[] = {{"dark", 0}, {"light", 0}, {0}};

static Kernel despeckle(const Op *op, imgpipe_format format)
{
    (void)format;
    return (Kernel){KERNEL_SIEVE,
                    .sieve = {SIEVE_SPECKS, 8, .darkest_light = 128,
                              .ink_is_light = op_whole(op, 1), .area = (uint32_t)op_whole(op, 0)}};
}

const OpType scan_ops[] = {
    {
        .name = "deskew",
        .summary = "Rotate a page so that its lines of text are level",
        .formula = "rotate:ANGLE:white:same, at the angle where the strokes of neighbouring strips "
                   "line up best. A page with no lines of text is left as it is",
        .example = "deskew",
        .params = {{"limit", PARAM_NUMBER, "15", "the most degrees either way", 0, 45, NULL}},
        .expand = deskew_expand,
        .measure = deskew_measure,
        .resolve = deskew_resolve,
    },
    {
        .name = "binarize",
        .alias = "binarise",
        .summary = "Part a page's ink from its paper, through stains and shadows",
        .formula =
            "blur:3:0.5,divide:(close:21),otsu, except that wide black stays black, and that "
            "the paper's grain is never taken for ink",
        .example = "binarize",
        .traits = OP_MAKES_MASK | OP_NEEDS_GRAY | OP_NEEDS_8BIT,
        .reference = binarize,
        .lower = lower_binarize,
    },
    {
        .name = "unborder",
        .summary = "Whiten a scanner's dark edges",
        .formula =
            "a border is an 8-connected component of levels below 80 that lies along an edge",
        .example = "unborder",
        .traits = OP_KEEPS_LEVELS,
        .kernel = unborder,
    },
    {
        .name = "despeckle",
        .summary = "Remove a mask's small connected components",
        .opencv = "connectedComponentsWithStats, with 8 neighbours",
        .formula = "in an image that is no mask, levels below 128 are dark. Only the specks change",
        .example = "despeckle:40",
        .traits = OP_KEEPS_LEVELS,
        .params = {{"area", PARAM_WHOLE, "8", "the pixels in the largest speck", 0, 1 << 30, NULL},
                   {"ink", PARAM_CHOICE, "dark", "dark specks turn white, and light ones black", 0,
                    0, inks}},
        .kernel = despeckle,
    },
    {0},
};
