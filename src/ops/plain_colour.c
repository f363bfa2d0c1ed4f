#include "src/ops/colour.h"

#include "kernels/pixel.h"
#include "src/ops/op.h"

const int32_t GRAY_WEIGHTS[3] = {GRAY_R, GRAY_G, GRAY_B};

void reference_carry_alpha(const imgpipe_view *in, const imgpipe_view *out)
{
    if (!format_has_alpha(out->shape.format))
        return;
    const int from = format_colours(in->shape.format), to = format_colours(out->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set(out, x, y, to, view_get(in, x, y, from));
}

int view_get_luma(const imgpipe_view *view, int x, int y)
{
    return pixel_luma(view_get_rgb(view, x, y, 0), view_get_rgb(view, x, y, 1),
                      view_get_rgb(view, x, y, 2));
}

void view_set_luma(const imgpipe_view *out, const imgpipe_view *in, int x, int y, int luma)
{
    int rgb[3];
    for (int c = 0; c < 3; c++)
        rgb[c] = view_get_rgb(in, x, y, c);
    pixel_set_luma(&rgb[0], &rgb[1], &rgb[2], view_get_luma(in, x, y), luma,
                   format_max(in->shape.format));
    for (int c = 0; c < 3; c++)
        view_set(out, x, y, channel_of(out->shape.format, c), rgb[c]);
}

void colour_levels(const double rgb[3], imgpipe_format format, int32_t levels[3])
{
    const int max = format_max(format);
    for (int c = 0; c < 3; c++)
        levels[format_is_bgr(format) ? 2 - c : c] = (int32_t)rint(level_at_depth(rgb[c], max));
    if (format_colours(format) == 1)
        levels[0] = pixel_gray(levels[0], levels[1], levels[2], GRAY_WEIGHTS, max);
}

void reference_flatten_onto(const imgpipe_view *in, const imgpipe_view *out,
                            const int32_t background[3])
{
    const int colours = format_colours(in->shape.format), max = format_max(in->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < colours; c++)
                view_set(out, x, y, c,
                         pixel_flatten(view_get(in, x, y, c), view_get(in, x, y, colours),
                                       background[c], max));
}

void reference_flatten(const imgpipe_view *in, const imgpipe_view *out)
{
    const int white = format_max(in->shape.format);
    reference_flatten_onto(in, out, (const int32_t[]){white, white, white});
}

void reference_convert(const imgpipe_view *in, const imgpipe_view *out)
{
    const imgpipe_format from = in->shape.format, to = out->shape.format;
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < format_channels(to); c++) {
                const int source = format_source_channel(from, to, c);
                view_set(out, x, y, c,
                         view_get(in, x, y, source) * (format_max(to) / format_max(from)));
            }
}

static void weigh_by_alpha(const imgpipe_view *in, const imgpipe_view *out, bool divides)
{
    const int colours = format_colours(in->shape.format), max = format_max(in->shape.format);
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < colours; c++) {
                const int level = view_get(in, x, y, c), alpha = view_get(in, x, y, colours);
                view_set(out, x, y, c,
                         divides ? pixel_unpremultiply(level, alpha, max)
                                 : pixel_premultiply(level, alpha, max));
            }
    reference_carry_alpha(in, out);
}

void reference_premultiply(const imgpipe_view *in, const imgpipe_view *out)
{
    weigh_by_alpha(in, out, false);
}

void reference_unpremultiply(const imgpipe_view *in, const imgpipe_view *out)
{
    weigh_by_alpha(in, out, true);
}

void reference_narrow(const imgpipe_view *in, const imgpipe_view *out)
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int c = 0; c < format_channels(in->shape.format); c++)
                view_set(out, x, y, c, (view_get(in, x, y, c) + 128) / 257);
}

void reference_gray_by(const imgpipe_view *in, const imgpipe_view *out, const int32_t weights[3])
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            view_set(out, x, y, 0,
                     pixel_gray(view_get_rgb(in, x, y, 0), view_get_rgb(in, x, y, 1),
                                view_get_rgb(in, x, y, 2), weights, format_max(in->shape.format)));
    reference_carry_alpha(in, out);
}

void reference_gray(const imgpipe_view *in, const imgpipe_view *out)
{
    reference_gray_by(in, out, GRAY_WEIGHTS);
}
