#include "src/engine/result.h"

#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/engine/colour.h"
#include "src/ops/resolve.h"

imgpipe_status image_inherit(imgpipe_image *result, const imgpipe_pipeline *pipeline, int output,
                             const imgpipe_image *input)
{
    TRY(image_copy_metadata(result, input));
    exif_set_size(&result->metadata.exif, result->view.shape.width, result->view.shape.height);
    if (pipeline_output_traits(pipeline, output, input->view.shape.format, false).swaps_axes) {
        result->metadata.x_dpi = input->metadata.y_dpi;
        result->metadata.y_dpi = input->metadata.x_dpi;
    }
    if (input->metadata.profile.size &&
        pipeline_output_traits(pipeline, output, input->view.shape.format, false).is_srgb)
        metadata_mark_srgb(&result->metadata);
    result->is_mask =
        pipeline_output_traits(pipeline, output, input->view.shape.format, input->is_mask).is_mask;
    return IMGPIPE_OK;
}
