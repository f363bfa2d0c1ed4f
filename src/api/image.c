/* Images that the library owns. */
#include <math.h>
#include <stdlib.h>

#include "src/api/batch.h"
#include "src/api/context.h"
#include "src/api/lone_file.h"
#include "src/base/error.h"
#include "src/base/image.h"
#include "src/engine/colour.h"
#include "src/engine/result.h"

size_t imgpipe_pixel_size(imgpipe_format format)
{
    return format_name(format) ? format_item_size(format) : 0;
}

imgpipe_status imgpipe_image_new(imgpipe_shape shape, imgpipe_image **image)
{
    if (!image)
        return fail_null();
    *image = calloc(1, sizeof(**image));
    if (!*image)
        return fail_memory();
    const imgpipe_status status = image_reset(*image, shape);
    if (status) {
        imgpipe_image_free(*image);
        *image = NULL;
    }
    return status;
}

void imgpipe_image_free(imgpipe_image *image)
{
    image_free(image);
}

const imgpipe_view *imgpipe_image_view(const imgpipe_image *image)
{
    return image ? &image->view : NULL;
}

static imgpipe_status allocate_image(imgpipe_view *output, size_t index, void *user)
{
    (void)index;
    imgpipe_image *image = user;
    TRY(image_reset(image, output->shape));
    *output = image->view;
    return IMGPIPE_OK;
}

imgpipe_status imgpipe_apply(imgpipe_context *context, const char *chain, imgpipe_image *image)
{
    if (!image)
        return fail_null();
    imgpipe_pipeline *pipeline;
    TRY(imgpipe_parse(context, chain, &pipeline));
    imgpipe_image result = {0};
    imgpipe_trace trace = {0};
    const imgpipe_batch batch = {sizeof(batch),   1,
                                 &image->view,    .allocate = allocate_image,
                                 .user = &result, .traces = &trace};
    const Options options = context_options(context);
    ProfileLoan loan = {0};
    ProfileTables profile;
    Warnings warnings = {0};
    imgpipe_status status = profile_borrow(&loan, pipeline, image, &profile, &warnings);
    if (!status)
        status = strict_check(&options, &warnings);
    if (!status)
        status = run_batch(context, pipeline, &batch, &profile);
    profile_return(&loan);
    if (!status)
        status = image_inherit(&result, pipeline, 0, image);
    if (!status)
        context_warn(context, NULL, NAN, &warnings);
    const double *at = trace.transform;
    image_note_zoom(&result, hypotl(at[0], at[1]), hypotl(at[3], at[4]));
    free(trace.resolved);
    imgpipe_pipeline_free(pipeline);
    return image_replace(image, &result, status);
}
