#include "src/compare/compare.h"

#include <stdlib.h>
#include <string.h>

#include "kernels/cpu/isa.h"
#include "src/base/error.h"

Comparison comparison_of(const imgpipe_view *expected, const imgpipe_view *actual,
                         const Leniency *leniency)
{
    static const CompareKernels *const kernels[ISA_COUNT] = EACH_ISA(&compare_kernels);
    return (Comparison){expected, actual, leniency, kernels[isa_best()]};
}

Box box_within(Box box, Box frame)
{
    const int x = imax(box.x, frame.x), y = imax(box.y, frame.y);
    const int width = imin(box.x + box.width, frame.x + frame.width) - x;
    const int height = imin(box.y + box.height, frame.y + frame.height) - y;
    return width > 0 && height > 0 ? (Box){x, y, width, height} : (Box){0};
}

static Box box_around(Box a, Box b)
{
    if (!a.width)
        return b;
    const int x = imin(a.x, b.x), y = imin(a.y, b.y);
    return (Box){x, y, imax(a.x + a.width, b.x + b.width) - x,
                 imax(a.y + a.height, b.y + b.height) - y};
}

static void overlook(const Comparison *comparison, int x, int y, Stretch *stretch)
{
    const Leniency *leniency = comparison->leniency;
    for (int i = 0; i < leniency->ignored.count; i++) {
        const Box part = box_within(leniency->ignored.boxes[i], (Box){x, y, stretch->count, 1});
        for (int plane = 0; plane < PLANE_COUNT && part.width; plane++)
            memcpy(&stretch->actual[plane][part.x - x], &stretch->expected[plane][part.x - x],
                   (size_t)part.width * sizeof(uint16_t));
    }
    if (format_has_alpha(comparison->expected->shape.format))
        comparison->kernels->hide(stretch);
}

/* Asks for the stretch below too, since processors don't foresee a step of a whole row. */
static void load_side(const Comparison *comparison, const imgpipe_view *view, int x, int y,
                      int count, Plane *planes)
{
    const uint8_t *below = view_pixel(view, x, imin(y + 1, view->shape.height - 1));
    for (int at = 0; at < count * format_pixel_size(view->shape.format); at += CACHE_LINE)
        __builtin_prefetch(below + at);
    comparison->kernels->load(planes, view_pixel(view, x, y), count, view->shape.format);
}

void comparison_load(const Comparison *comparison, int x, int y, int count, Stretch *stretch)
{
    stretch->count = count;
    load_side(comparison, comparison->expected, x, y, count, stretch->expected);
    load_side(comparison, comparison->actual, x, y, count, stretch->actual);
    if (comparison->leniency)
        overlook(comparison, x, y, stretch);
    comparison->kernels->subtract(stretch);
}

/* The stretch must have such an error. */
static Box errors_above(const Stretch *stretch, int x, int y, int tolerance)
{
    int first = 0, end = stretch->count;
    while (stretch->errors[first] <= tolerance)
        first++;
    while (stretch->errors[end - 1] <= tolerance)
        end--;
    return (Box){x + first, y, end - first, 1};
}

static void add_stretch(const Comparison *comparison, int x, int y, int count, Difference *found)
{
    Stretch stretch;
    comparison_load(comparison, x, y, count, &stretch);
    if (!stretch.largest)
        return;
    found->largest = imax(found->largest, stretch.largest);
    found->touched = box_around(found->touched, errors_above(&stretch, x, y, 0));
    for (int plane = 0; plane < PLANE_COUNT; plane++)
        found->squares[plane] += (double)comparison->kernels->sum_squares(&stretch, plane);

    const int tolerance = comparison_tolerance(comparison);
    if (stretch.largest <= tolerance)
        return;
    const Box box = errors_above(&stretch, x, y, tolerance);
    if (!found->pixels)
        found->first_x = box.x;
    found->box = box_around(found->box, box);
    found->pixels += (size_t)comparison->kernels->count_above(&stretch, tolerance);
}

static void add_row(const Comparison *comparison, int y, Difference *found)
{
    const imgpipe_view *expected = comparison->expected, *actual = comparison->actual;
    const imgpipe_shape shape = expected->shape;
    if (shape.format == actual->shape.format &&
        !memcmp(view_row(expected, y), view_row(actual, y), shape_row_size(shape)))
        return;
    for (int x = 0; x < shape.width; x += STRETCH_PIXELS)
        add_stretch(comparison, x, y, imin(STRETCH_PIXELS, shape.width - x), found);
}

/* Gives levels as the files have them, or in 16 bits if either has. */
static imgpipe_status fail_at_first(const Comparison *comparison, const Difference *found)
{
    static const char *const names[PLANE_COUNT] = {"red", "green", "blue", "alpha"};
    const imgpipe_format want = comparison->expected->shape.format;
    const imgpipe_format got = comparison->actual->shape.format;
    const bool is_16bit = format_is_16bit(want) || format_is_16bit(got);
    const bool is_gray = format_colours(want) == 1 && format_colours(got) == 1;
    const int unit = is_16bit ? 1 : LEVEL_STEPS;

    Stretch stretch;
    comparison_load(comparison, found->first_x, found->box.y, 1, &stretch);
    int plane = 0;
    while (plane < PLANE_ALPHA && abs(stretch.expected[plane][0] - stretch.actual[plane][0]) <=
                                      comparison_tolerance(comparison))
        plane++;
    return fail(IMGPIPE_ERROR_MISMATCH,
                "%zu %s by up to %d%s, first at x=%d y=%d, where %s is %d, not %d", found->pixels,
                found->pixels == 1 ? "pixel differs" : "pixels differ", found->largest / unit,
                is_16bit ? " of 65535" : "", found->first_x, found->box.y,
                is_gray && plane != PLANE_ALPHA ? "gray" : names[plane],
                stretch.actual[plane][0] / unit, stretch.expected[plane][0] / unit);
}

static uint64_t allowed_pixels(const Leniency *leniency, imgpipe_shape shape)
{
    if (!leniency)
        return 0;
    return leniency->allowed.pixels + leniency->allowed.share * shape_pixels(shape) / WHOLE_SHARE;
}

static const Box *ignored_at(const Ignored *ignored, int x, int y)
{
    for (int i = 0; i < ignored->count; i++)
        if (box_within(ignored->boxes[i], (Box){x, y, 1, 1}).width)
            return &ignored->boxes[i];
    return NULL;
}

/* Crosses the image from box to box, and again below the first of those to end. */
static bool ignores_all(const Ignored *ignored, imgpipe_shape shape)
{
    for (int y = 0, below; y < shape.height; y = below) {
        below = shape.height;
        for (int x = 0; x < shape.width;) {
            const Box *box = ignored_at(ignored, x, y);
            if (!box)
                return false;
            x = box->x + box->width;
            below = imin(below, box->y + box->height);
        }
    }
    return true;
}

void comparison_doubt(const Comparison *comparison, Warnings *warnings)
{
    const Leniency *leniency = comparison->leniency;
    const imgpipe_shape shape = comparison->expected->shape;
    if (!comparison_has_one_size(comparison))
        return;
    const char *excess = ignores_all(&leniency->ignored, shape) ? "ignore covers every pixel"
                         : allowed_pixels(leniency, shape) >= shape_pixels(shape)
                             ? "allow covers every pixel"
                         : leniency->tolerance >= UINT16_MAX ? "tolerance covers every level"
                                                             : NULL;
    if (excess)
        warnings_add(warnings, "--%s, so any %dx%d image would pass", excess, shape.width,
                     shape.height);
}

imgpipe_status compare(const Comparison *comparison, Difference *found)
{
    const imgpipe_shape want = comparison->expected->shape, got = comparison->actual->shape;
    *found = (Difference){0};
    if (!comparison->leniency && (!comparison_has_one_size(comparison) ||
                                  (got.format | FORMAT_BGR) != (want.format | FORMAT_BGR)))
        return fail(IMGPIPE_ERROR_MISMATCH, "the image is %dx%d %s, not %dx%d %s", got.width,
                    got.height, format_name(got.format), want.width, want.height,
                    format_name(want.format));
    if (!comparison_has_one_size(comparison))
        return fail(IMGPIPE_ERROR_MISMATCH, "the image is %dx%d, not %dx%d", got.width, got.height,
                    want.width, want.height);

    for (int y = 0; y < want.height; y++)
        add_row(comparison, y, found);
    return found->pixels > allowed_pixels(comparison->leniency, want)
               ? fail_at_first(comparison, found)
               : IMGPIPE_OK;
}

imgpipe_status compare_views(const imgpipe_view *expected, const imgpipe_view *actual)
{
    const Comparison comparison = comparison_of(expected, actual, NULL);
    Difference found;
    return compare(&comparison, &found);
}
