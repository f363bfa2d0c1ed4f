/* The conversions that other ops' traits ask for, in plain C. */
#ifndef OPS_COLOUR_H
#define OPS_COLOUR_H

#include "src/base/view.h"

extern const int32_t GRAY_WEIGHTS[3]; /* OpenCV's, of red, green and blue */

static inline int view_get_rgb(const imgpipe_view *view, int x, int y, int rgb)
{
    return view_get(view, x, y, channel_of(view->shape.format, rgb));
}

/* The Y of YCrCb, or a gray pixel's level. Setting it takes the colour from the same place in `in`.
 */
int view_get_luma(const imgpipe_view *view, int x, int y);
void view_set_luma(const imgpipe_view *out, const imgpipe_view *in, int x, int y, int luma);

/* An argument's colour at the format's depth and in its order. Gray gets the colour's gray. */
void colour_levels(const double rgb[3], imgpipe_format format, int32_t levels[3]);

/* Gives `out` the alpha of `in`, if they have any. */
void reference_carry_alpha(const imgpipe_view *in, const imgpipe_view *out);

void reference_flatten(const imgpipe_view *in, const imgpipe_view *out);
void reference_flatten_onto(const imgpipe_view *in, const imgpipe_view *out,
                            const int32_t background[3]);
void reference_convert(const imgpipe_view *in, const imgpipe_view *out);
void reference_premultiply(const imgpipe_view *in, const imgpipe_view *out);
void reference_unpremultiply(const imgpipe_view *in, const imgpipe_view *out);
void reference_gray(const imgpipe_view *in, const imgpipe_view *out);
void reference_gray_by(const imgpipe_view *in, const imgpipe_view *out, const int32_t weights[3]);
void reference_narrow(const imgpipe_view *in, const imgpipe_view *out);

#endif
