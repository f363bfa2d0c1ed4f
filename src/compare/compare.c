#include "src/compare/compare.h"

#include <stdlib.h>
#include <string.h>

#include "src/core/error.h"
#include "src/core/view.h"

typedef struct Difference {
    size_t pixels;
    int largest;
    int x, y, channel; /* of the first */
} Difference;

/* `channel` counts in the order red, green, blue, alpha. */
static int sample(const imgpipe_view *view, int x, int y, int channel)
{
    const bool swapped = format_is_bgr(view->shape.format) && channel < 3;
    return view_get(view, x, y, swapped ? 2 - channel : channel);
}

static const char *channel_name(imgpipe_format format, int channel)
{
    static const char *const colours[] = {"red", "green", "blue"};
    if (channel == format_colours(format))
        return "alpha";
    return format_colours(format) == 1 ? "gray" : colours[channel];
}

static void compare_row(const imgpipe_view *expected, const imgpipe_view *actual, int y,
                        Difference *found)
{
    for (int x = 0; x < expected->shape.width; x++) {
        bool differs = false;
        for (int c = 0; c < format_channels(expected->shape.format); c++) {
            const int error = abs(sample(expected, x, y, c) - sample(actual, x, y, c));
            if (error && !found->largest)
                *found = (Difference){.x = x, .y = y, .channel = c};
            found->largest = imax(found->largest, error);
            differs |= error != 0;
        }
        found->pixels += differs;
    }
}

imgpipe_status compare_views(const imgpipe_view *expected, const imgpipe_view *actual)
{
    const imgpipe_shape want = expected->shape, got = actual->shape;
    if (got.width != want.width || got.height != want.height ||
        (got.format | FORMAT_BGR) != (want.format | FORMAT_BGR))
        return fail(IMGPIPE_ERROR_MISMATCH, "the image is %dx%d %s, not %dx%d %s", got.width,
                    got.height, format_name(got.format), want.width, want.height,
                    format_name(want.format));

    Difference found = {0};
    for (int y = 0; y < want.height; y++)
        if (got.format != want.format ||
            memcmp(view_row(expected, y), view_row(actual, y), shape_row_size(want)) != 0)
            compare_row(expected, actual, y, &found);
    if (!found.pixels)
        return IMGPIPE_OK;
    return fail(IMGPIPE_ERROR_MISMATCH,
                "%zu %s by up to %d, first at x=%d y=%d, where %s is %d, not %d", found.pixels,
                found.pixels == 1 ? "pixel differs" : "pixels differ", found.largest, found.x,
                found.y, channel_name(want.format, found.channel),
                sample(actual, found.x, found.y, found.channel),
                sample(expected, found.x, found.y, found.channel));
}
