/* torchvision's changes of colour, as it makes them to Pillow's images. */
#include "src/ops/colour.h"
#include "src/ops/op.h"
#include "src/ops/plain.h"

enum { BRIGHTNESS, CONTRAST, SATURATION, HUE, ORDER };
enum { MAX_FACTOR = 256, ORDERS = 24 };

static const Choice orders[ORDERS + 1] = {
    {"bcsh", 0}, {"bchs", 0}, {"bsch", 0}, {"bshc", 0}, {"bhcs", 0}, {"bhsc", 0},
    {"cbsh", 0}, {"cbhs", 0}, {"csbh", 0}, {"cshb", 0}, {"chbs", 0}, {"chsb", 0},
    {"sbch", 0}, {"sbhc", 0}, {"scbh", 0}, {"schb", 0}, {"shbc", 0}, {"shcb", 0},
    {"hbcs", 0}, {"hbsc", 0}, {"hcbs", 0}, {"hcsb", 0}, {"hsbc", 0}, {"hscb", 0}};

static void adjust_image(const imgpipe_view *view, AdjustStep step, const Adjustment *adjustment)
{
    const imgpipe_shape shape = view->shape;
    uint64_t sum = 0;
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++)
            sum += (uint64_t)adjust_gray(view_get_rgb(view, x, y, 0), view_get_rgb(view, x, y, 1),
                                         view_get_rgb(view, x, y, 2));
    const int mean = adjust_mean(sum, shape_pixels(shape));
    for (int y = 0; y < shape.height; y++)
        for (int x = 0; x < shape.width; x++) {
            int rgb[3];
            for (int c = 0; c < 3; c++)
                rgb[c] = view_get_rgb(view, x, y, c);
            adjust_pixel(rgb, step, adjustment, mean);
            for (int c = 0; c < 3; c++)
                view_set(view, x, y, channel_of(shape.format, c), rgb[c]);
        }
}

void plain_adjust(const Adjustment *adjustment, const imgpipe_view *in, const imgpipe_view *out)
{
    const unsigned lists[] = {adjustment->early, adjustment->late};
    view_copy(out, in);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        for (unsigned steps = lists[i]; steps; steps /= ADJUST_RADIX)
            adjust_image(out, steps % ADJUST_RADIX, adjustment);
}

static Kernel adjust(const Op *op, imgpipe_format format)
{
    (void)op, (void)format;
    return (Kernel){.kind = KERNEL_ADJUST};
}

static Numbers adjust_numbers(const Op *op)
{
    static const char letters[] = "bcsh";
    Adjustment adjustment = {.brightness = (float)op_number(op, BRIGHTNESS),
                             .contrast = (float)op_number(op, CONTRAST),
                             .saturation = (float)op_number(op, SATURATION),
                             .turn = (int)(op_number(op, HUE) * 255)};
    unsigned digit = 1;
    for (const char *letter = orders[op_whole(op, ORDER)].name; *letter; letter++) {
        const int param = (int)(strchr(letters, *letter) - letters);
        if (op_number(op, param) == (param == HUE ? ARG_UNSET : 1))
            continue;
        if (param == CONTRAST) {
            adjustment.early = adjustment.late;
            adjustment.late = 0;
            digit = 1;
        }
        adjustment.late += (uint16_t)(digit * (unsigned)(ADJUST_BRIGHTNESS + param));
        digit *= ADJUST_RADIX;
    }
    return (Numbers){.adjustment = adjustment};
}

static imgpipe_status jitter_expand(const Op *op, Buffer *chain)
{
    (void)op;
    return buffer_printf(chain, "adjust");
}

/* All five are always drawn, so that none depends on which others are asked for. */
static void jitter_resolve(const Op *op, Facts *facts, Op *plain)
{
    op_set(plain, ORDER, floor(facts_draw(facts) * ORDERS), 0);
    for (int param = BRIGHTNESS; param <= HUE; param++) {
        const double reach = op_number(op, param), middle = param == HUE ? 0 : 1;
        const double low = param == HUE ? -reach : fmax(1 - reach, 0);
        const double drawn = low + facts_draw(facts) * (middle + reach - low);
        if (reach > 0) /* four decimals are finer than any level, and keep the report readable */
            op_set(plain, param, rint(drawn * 1e4) / 1e4 + 0.0, 0);
    }
}

#define FACTOR(name, help)                                                                         \
    {                                                                                              \
        name, PARAM_NUMBER, "1", help, 0, MAX_FACTOR, NULL                                         \
    }
#define REACH(name)                                                                                \
    {                                                                                              \
        name, PARAM_NUMBER, "0", "how far its factor may be from 1", 0, MAX_FACTOR - 1, NULL       \
    }

const OpType adjust_ops[] = {
    {
        .name = "adjust",
        .summary = "Change brightness, contrast, saturation and hue, one after the other",
        .formula = "the pixels of torchvision's adjust_brightness, adjust_contrast, "
                   "adjust_saturation and adjust_hue on Pillow images. Alpha is kept",
        .example = "adjust:saturation=1.5:hue=0.1",
        .traits = OP_NEEDS_8BIT,
        .params = {FACTOR("brightness", "0 gives black"),
                   FACTOR("contrast", "0 gives the image's mean gray"),
                   FACTOR("saturation", "0 gives each pixel's gray"),
                   {"hue", PARAM_NUMBER, "none",
                    "a share of the colour circle; even 0 rounds colours to 8-bit HSV", -0.5, 0.5,
                    NULL},
                   {"order", PARAM_CHOICE, "bcsh", "the four by their first letters", 0, 0,
                    orders}},
        .kernel = adjust,
        .numbers = adjust_numbers,
    },
    {
        .name = "jitter",
        .summary = "Adjust each image's colours by random amounts, in a random order",
        .formula = "torchvision's ColorJitter on Pillow images: its distribution, not its draws. "
                   "It resolves to adjust; see --seed",
        .example = "jitter:0.4:0.4:0.4:0.1",
        .traits = OP_NEEDS_8BIT | OP_DRAWS,
        .params = {REACH("brightness"),
                   REACH("contrast"),
                   REACH("saturation"),
                   {"hue", PARAM_NUMBER, "0", "the most that it turns either way", 0, 0.5, NULL}},
        .expand = jitter_expand,
        .resolve = jitter_resolve,
    },
    {0},
};
