#include "src/compare/likeness.h"

#include <math.h>

enum { REACH = SSIM_SIDE - 1 };

static bool is_opaque(const imgpipe_view *view)
{
    const imgpipe_format format = view->shape.format;
    for (int y = 0; y < view->shape.height && format_has_alpha(format); y++)
        for (int x = 0; x < view->shape.width; x++)
            if (view_get(view, x, y, format_colours(format)) != format_max(format))
                return false;
    return true;
}

/* Goes down a band that is at most a stretch wide. Equal windows lose nothing, and are passed over.
 */
static double band_loss(const Comparison *comparison, const Difference *found, Box band)
{
    const bool is_gray = format_colours(comparison->expected->shape.format) == 1 &&
                         format_colours(comparison->actual->shape.format) == 1;
    const int colours = is_gray ? 1 : 3;
    double colour_sums[STRETCH_PIXELS] = {0}, alpha_sums[STRETCH_PIXELS] = {0};
    Stretch rows[SSIM_SIDE];
    for (int row = 0, last_error = -SSIM_SIDE; row < band.height; row++) {
        Stretch *stretch = &rows[row % SSIM_SIDE];
        comparison_load(comparison, band.x, band.y + row, band.width, stretch);
        last_error = stretch->largest ? row : last_error;
        if (row < REACH || row - last_error > REACH)
            continue;
        for (int plane = 0; plane < colours; plane++)
            if (found->squares[plane] > 0)
                comparison->kernels->add_ssim_losses(colour_sums, rows, plane);
        if (found->squares[PLANE_ALPHA] > 0)
            comparison->kernels->add_ssim_losses(alpha_sums, rows, PLANE_ALPHA);
    }
    double loss = 0;
    for (int i = 0; i < STRETCH_PIXELS; i++)
        loss += colour_sums[i] * 3 / colours + alpha_sums[i];
    return loss;
}

static double mean_ssim(const Comparison *comparison, const Difference *found, int channels)
{
    const imgpipe_shape shape = comparison->expected->shape;
    if (shape.width < SSIM_SIDE || shape.height < SSIM_SIDE)
        return NAN;
    const Box touched = found->touched;
    const Box near = {touched.x - REACH, touched.y - REACH, touched.width + 2 * REACH,
                      touched.height + 2 * REACH};
    const Box area = box_within(near, (Box){0, 0, shape.width, shape.height});
    double loss = 0;
    for (int x = area.x; x + REACH < area.x + area.width; x += STRETCH_PIXELS - REACH)
        loss += band_loss(comparison, found,
                          box_within((Box){x, area.y, STRETCH_PIXELS, area.height}, area));
    return 1 - loss / ((double)(shape.width - REACH) * (shape.height - REACH) * channels);
}

Likeness likeness_of(const Comparison *comparison, const Difference *found)
{
    if (!found->largest)
        return (Likeness){INFINITY, 1};
    const bool alpha_counts = found->squares[PLANE_ALPHA] > 0 || !is_opaque(comparison->expected);
    const int channels = 3 + alpha_counts;
    double squares = 0;
    for (int plane = 0; plane < channels; plane++)
        squares += found->squares[plane];
    const double samples = (double)shape_pixels(comparison->expected->shape) * channels;
    return (Likeness){10 * log10((double)UINT16_MAX * UINT16_MAX * samples / squares),
                      mean_ssim(comparison, found, channels)};
}
