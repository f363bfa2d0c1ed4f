/* imgpipe_compare. */
#include <math.h>
#include <stdlib.h>

#include "src/api/context.h"
#include "src/base/error.h"
#include "src/compare/picture.h"

static imgpipe_status check_view(const imgpipe_view *view, size_t index)
{
    TRY(view_check_given(view, "view", index));
    return view->memory == IMGPIPE_HOST
               ? IMGPIPE_OK
               : fail(IMGPIPE_ERROR_ARGUMENT, "view %zu: only host memory can be compared", index);
}

static imgpipe_status draw_new(const Comparison *comparison, imgpipe_image **picture)
{
    imgpipe_image *drawn = calloc(1, sizeof(*drawn));
    const imgpipe_status status = drawn ? picture_draw(comparison, drawn) : fail_memory();
    if (status)
        imgpipe_image_free(drawn);
    else
        *picture = drawn;
    return status;
}

imgpipe_status imgpipe_compare(const imgpipe_context *context, const imgpipe_view *expected,
                               const imgpipe_view *actual, imgpipe_image **picture)
{
    static const Leniency exact;
    if (picture)
        *picture = NULL;
    if (!expected || !actual)
        return fail_null();
    TRY(check_view(expected, 0));
    TRY(check_view(actual, 1));

    const Comparison comparison =
        comparison_of(expected, actual, context ? &context->diff.leniency : &exact);
    if (context) {
        Warnings warnings = {0};
        comparison_doubt(&comparison, &warnings);
        TRY(strict_check(&context->options, &warnings));
        context_warn(context, NULL, NAN, &warnings);
    }
    if (picture)
        TRY(draw_new(&comparison, picture));
    Difference found;
    return compare(&comparison, &found);
}
