#include "src/engine/result.h"

#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/engine/colour.h"
#include "src/ops/resolve.h"

imgpipe_status image_inherit(imgpipe_image *result, const imgpipe_pipeline *pipeline, int output,
                             const imgpipe_image *input)
{
    const NodeTraits traits =
        pipeline_output_traits(pipeline, output, input->view.shape.format, input->is_mask);
    TRY(image_copy_metadata(result, input));
    exif_set_size(&result->metadata.exif, result->view.shape.width, result->view.shape.height);
    if (traits.swaps_axes) {
        result->metadata.x_dpi = input->metadata.y_dpi;
        result->metadata.y_dpi = input->metadata.x_dpi;
        result->metadata.x_zoom = input->metadata.y_zoom;
        result->metadata.y_zoom = input->metadata.x_zoom;
    }
    if (traits.is_srgb && space_is_described(&input->metadata))
        metadata_mark_srgb(&result->metadata);
    result->is_mask = traits.is_mask;
    return IMGPIPE_OK;
}

void image_note_zoom(imgpipe_image *result, double x, double y)
{
    Metadata *metadata = &result->metadata;
    metadata->x_zoom = metadata->x_zoom > 0 ? metadata->x_zoom * x : x;
    metadata->y_zoom = metadata->y_zoom > 0 ? metadata->y_zoom * y : y;
}
