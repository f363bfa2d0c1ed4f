/* An image's colour space is that of its code points if they are known, or else its profile's. */
#include <string.h>

#include "src/base/error.h"
#include "src/codec/icc/icc.h"
#include "src/codec/png/colour.h"

/* Only a PNG has them beside a profile, which is then for readers that don't know them. */
static const uint8_t *known_cicp(const Metadata *metadata)
{
    const uint8_t *cicp = metadata->colour.data[COLOUR_CICP];
    return metadata->colour.has[COLOUR_CICP] && cicp_is_known(cicp) ? cicp : NULL;
}

bool space_is_described(const Metadata *metadata)
{
    return metadata->profile.size || known_cicp(metadata);
}

bool space_is_same(const Metadata *a, const Metadata *b)
{
    const uint8_t *first = known_cicp(a), *second = known_cicp(b);
    if (first || second)
        return first && second && !memcmp(first, second, 4);
    return a->profile.size == b->profile.size &&
           !(a->profile.size ? memcmp(a->profile.data, b->profile.data, a->profile.size)
                             : memcmp(&a->colour, &b->colour, sizeof(a->colour)));
}

imgpipe_status space_open(const imgpipe_image *image, bool is_16bit, const IccTransform **transform)
{
    const Metadata *metadata = &image->metadata;
    const IccSpace space = format_colours(image->view.shape.format) == 1 ? ICC_GRAY : ICC_RGB;
    const uint8_t *cicp = known_cicp(metadata);
    *transform = NULL;
    if (cicp)
        return cicp_is_srgb(cicp, space) ? IMGPIPE_OK
                                         : icc_open_cicp(cicp, space, is_16bit, transform);
    return metadata->profile.size ? icc_open(&metadata->profile, space, is_16bit, transform)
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
