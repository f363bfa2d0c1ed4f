/* Images that the library owns. */
#include <stdlib.h>

#include "src/api/context.h"
#include "src/base/error.h"
#include "src/base/image.h"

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

imgpipe_status imgpipe_apply(imgpipe_context *context, const char *chain, imgpipe_image *image)
{
    if (!image)
        return fail_null();
    imgpipe_pipeline *pipeline;
    TRY(imgpipe_parse(context, chain, &pipeline));
    imgpipe_image result = {0};
    imgpipe_status status = image_reset_as_result(&result, pipeline, image, NULL);
    if (!status)
        status = imgpipe_run(context, pipeline, &image->view, &result.view, 1, NULL);
    imgpipe_pipeline_free(pipeline);
    return image_replace(image, &result, status);
}
