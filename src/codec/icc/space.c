/* An image's colour space is its profile's, or else that of its code points. */
#include "src/base/error.h"
#include "src/codec/icc/icc.h"
#include "src/codec/png/colour.h"

bool space_is_described(const Metadata *metadata)
{
    const ColourTags *tags = &metadata->colour;
    return metadata->profile.size ||
           (tags->has[COLOUR_CICP] && cicp_is_known(tags->data[COLOUR_CICP]));
}

imgpipe_status space_open(const imgpipe_image *image, bool is_16bit, const IccTransform **transform)
{
    const Metadata *metadata = &image->metadata;
    const IccSpace space = format_colours(image->view.shape.format) == 1 ? ICC_GRAY : ICC_RGB;
    const uint8_t *cicp = metadata->colour.data[COLOUR_CICP];
    *transform = NULL;
    if (metadata->profile.size)
        return icc_open(&metadata->profile, space, is_16bit, transform);
    return space_is_described(metadata) && !cicp_is_srgb(cicp, space)
               ? icc_open_cicp(cicp, space, is_16bit, transform)
               : IMGPIPE_OK;
}

imgpipe_status space_is_srgb(const imgpipe_image *image, bool *is_srgb)
{
    const IccTransform *transform;
    TRY(space_open(image, false, &transform));
    *is_srgb = transform ? !transform->fault && transform->tables.kind == ICC_IDLE
                         : space_is_described(&image->metadata) ||
                               !png_colour_that_matters(&image->metadata.colour, false);
    icc_close(transform);
    return IMGPIPE_OK;
}
