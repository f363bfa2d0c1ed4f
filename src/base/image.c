#include "src/base/image.h"

#include <stdlib.h>

#include "src/base/error.h"

imgpipe_status image_adopt_pixels(imgpipe_image *image, imgpipe_shape shape)
{
    TRY(shape_check(shape));
    image->view = view_packed(image->pixels.data, shape, IMGPIPE_HOST);
    image->metadata.x_dpi = image->metadata.y_dpi = 0;
    image->metadata.x_zoom = image->metadata.y_zoom = 0;
    image->metadata.profile.size = image->metadata.exif.size = image->metadata.iptc.size = 0;
    image->metadata.xmp.size = image->metadata.extended_xmp.size = 0;
    image->metadata.colour = (ColourTags){0};
    image->metadata.palette.count = image->metadata.palette.alpha_count = 0;
    image->is_mask = false;
    return IMGPIPE_OK;
}

imgpipe_status image_reset(imgpipe_image *image, imgpipe_shape shape)
{
    TRY(shape_check(shape));
    TRY(buffer_reset(&image->pixels, shape_size(shape)));
    return image_adopt_pixels(image, shape);
}

imgpipe_status image_reset_at(imgpipe_image *image, imgpipe_shape shape, uint8_t *reserved)
{
    if (!reserved)
        return image_reset(image, shape);
    TRY(image_adopt_pixels(image, shape));
    image->view = view_packed(reserved, shape, IMGPIPE_CUDA);
    return IMGPIPE_OK;
}

void image_release(imgpipe_image *image)
{
    buffer_free(&image->pixels);
    buffer_free(&image->metadata.profile);
    buffer_free(&image->metadata.exif);
    buffer_free(&image->metadata.xmp);
    buffer_free(&image->metadata.iptc);
    buffer_free(&image->metadata.extended_xmp);
    *image = (imgpipe_image){0};
}

static imgpipe_status copy_bytes(Buffer *to, const Buffer *from)
{
    return buffer_append(to, from->data, from->size);
}

imgpipe_status image_copy_metadata(imgpipe_image *to, const imgpipe_image *from)
{
    to->metadata.x_dpi = from->metadata.x_dpi;
    to->metadata.y_dpi = from->metadata.y_dpi;
    to->metadata.x_zoom = from->metadata.x_zoom;
    to->metadata.y_zoom = from->metadata.y_zoom;
    TRY(copy_bytes(&to->metadata.exif, &from->metadata.exif));
    TRY(copy_bytes(&to->metadata.xmp, &from->metadata.xmp));
    TRY(copy_bytes(&to->metadata.iptc, &from->metadata.iptc));
    TRY(copy_bytes(&to->metadata.extended_xmp, &from->metadata.extended_xmp));
    to->metadata.colour = from->metadata.colour;
    if (to->view.shape.format == from->view.shape.format)
        to->metadata.palette = from->metadata.palette;
    /* A profile describes either gray or colour. */
    if (format_colours(to->view.shape.format) != format_colours(from->view.shape.format))
        return IMGPIPE_OK;
    return copy_bytes(&to->metadata.profile, &from->metadata.profile);
}

imgpipe_status image_replace(imgpipe_image *image, imgpipe_image *result, imgpipe_status status)
{
    image_release(status ? result : image);
    if (!status)
        *image = *result;
    return status;
}

void image_free(imgpipe_image *image)
{
    if (image)
        image_release(image);
    free(image);
}
