#include "src/base/image.h"

#include <stdlib.h>

#include "kernels/pixel.h"
#include "src/base/error.h"
#include "src/codec/exif.h"
#include "src/ops/resolve.h"

imgpipe_status image_adopt_pixels(imgpipe_image *image, imgpipe_shape shape)
{
    TRY(shape_check(shape));
    image->view = view_packed(image->pixels.data, shape, IMGPIPE_HOST);
    image->metadata.x_dpi = image->metadata.y_dpi = 0;
    image->metadata.profile.size = image->metadata.exif.size = 0;
    image->metadata.colour = (ColourTags){0};
    image->is_mask = false;
    return IMGPIPE_OK;
}

imgpipe_status image_reset(imgpipe_image *image, imgpipe_shape shape)
{
    TRY(shape_check(shape));
    TRY(buffer_reset(&image->pixels, shape_size(shape)));
    return image_adopt_pixels(image, shape);
}

imgpipe_status image_reset_at(imgpipe_image *image, imgpipe_shape shape, uint8_t *lent)
{
    if (!lent)
        return image_reset(image, shape);
    TRY(image_adopt_pixels(image, shape));
    image->view = view_packed(lent, shape, IMGPIPE_CUDA);
    return IMGPIPE_OK;
}

void image_release(imgpipe_image *image)
{
    buffer_free(&image->pixels);
    buffer_free(&image->metadata.profile);
    buffer_free(&image->metadata.exif);
    *image = (imgpipe_image){0};
}

static imgpipe_status copy_metadata(imgpipe_image *to, const imgpipe_image *from)
{
    to->metadata.x_dpi = from->metadata.x_dpi;
    to->metadata.y_dpi = from->metadata.y_dpi;
    TRY(buffer_append(&to->metadata.exif, from->metadata.exif.data, from->metadata.exif.size));
    exif_set_size(&to->metadata.exif, to->view.shape.width, to->view.shape.height);
    to->metadata.colour = from->metadata.colour;
    /* A profile describes either gray or colour. */
    if (format_colours(to->view.shape.format) != format_colours(from->view.shape.format))
        return IMGPIPE_OK;
    const Buffer *profile = &from->metadata.profile;
    return buffer_append(&to->metadata.profile, profile->data, profile->size);
}

imgpipe_status image_reset_as_result(imgpipe_image *result, const imgpipe_pipeline *pipeline,
                                     const imgpipe_image *input, uint8_t *lent)
{
    imgpipe_shape shape;
    TRY(pipeline_output_shape(pipeline, input->view.shape, &shape));
    TRY(image_reset_at(result, shape, lent));
    return image_inherit(result, pipeline, input);
}

imgpipe_status image_inherit(imgpipe_image *result, const imgpipe_pipeline *pipeline,
                             const imgpipe_image *input)
{
    TRY(copy_metadata(result, input));
    if (pipeline_output_traits(pipeline, 0, input->view.shape.format, false).swaps_axes) {
        result->metadata.x_dpi = input->metadata.y_dpi;
        result->metadata.y_dpi = input->metadata.x_dpi;
    }
    result->is_mask =
        pipeline_output_traits(pipeline, 0, input->view.shape.format, input->is_mask).is_mask;
    return IMGPIPE_OK;
}

static void convert_channel(imgpipe_view to, imgpipe_view from, int y, int channel)
{
    const imgpipe_format in = from.shape.format, out = to.shape.format;
    const int alpha = format_colours(in), max = format_max(in);
    const bool flattens = format_has_alpha(in) && !format_has_alpha(out);
    const bool narrows = format_is_16bit(in) && !format_is_16bit(out);
    const int source = channel == format_colours(out)            ? alpha
                       : format_colours(in) == 1                 ? 0
                       : format_is_bgr(in) != format_is_bgr(out) ? 2 - channel
                                                                 : channel;
    for (int x = 0; x < to.shape.width; x++) {
        int sample = view_get(&from, x, y, source);
        if (flattens)
            sample = pixel_flatten(sample, view_get(&from, x, y, alpha), max, max);
        view_set(&to, x, y, channel, narrows ? pixel_narrow(sample) : sample);
    }
}

imgpipe_status image_convert(imgpipe_image *to, const imgpipe_image *from, imgpipe_format format)
{
    TRY(image_reset(to, shape_as(from->view.shape, format)));
    TRY(copy_metadata(to, from));
    to->is_mask = from->is_mask;
    for (int y = 0; y < to->view.shape.height; y++)
        for (int channel = 0; channel < format_channels(format); channel++)
            convert_channel(to->view, from->view, y, channel);
    return IMGPIPE_OK;
}

imgpipe_status image_replace(imgpipe_image *image, imgpipe_image *result, imgpipe_status status)
{
    image_release(status ? result : image);
    if (!status)
        *image = *result;
    return status;
}

imgpipe_status image_set_format(imgpipe_image *image, imgpipe_format format)
{
    if (format == image->view.shape.format)
        return IMGPIPE_OK;
    imgpipe_image result = {0};
    return image_replace(image, &result, image_convert(&result, image, format));
}

void image_free(imgpipe_image *image)
{
    if (image)
        image_release(image);
    free(image);
}
