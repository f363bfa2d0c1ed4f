/* Turning a decoded image as its orientation says. */
#include <string.h>

#include "kernels/orientation.h"
#include "src/codec/codec.h"
#include "src/codec/exif.h"
#include "src/core/error.h"

/* Where the axes swap, a band of this many rows fills whole cache lines of the result. */
enum { BAND_ROWS = 32 };

HOST_DEVICE void place_pixels(Placing to, imgpipe_view from, bool swapped, size_t size)
{
    const int band = swapped ? BAND_ROWS : 1;
    for (int top = 0, rows; top < from.shape.height; top += rows) {
        rows = imin(band, from.shape.height - top);
        for (int x = 0; x < from.shape.width; x++)
            for (int y = top; y < top + rows; y++)
                memcpy(to.origin + x * to.x_step + y * to.y_step, view_row(&from, y) + x * size,
                       size);
    }
}

static void turn(const imgpipe_view *to, const imgpipe_view *from, int orientation)
{
    const Placing placing = orientation_placing(orientation, to);
    const bool swapped = orientation_swaps_axes(orientation);
    const size_t size = (size_t)format_pixel_size(from->shape.format);
    if (size == 1) /* the two common sizes get loops without a call for each pixel */
        place_pixels(placing, *from, swapped, 1);
    else if (size == 3)
        place_pixels(placing, *from, swapped, 3);
    else
        place_pixels(placing, *from, swapped, size);
}

void metadata_turn_upright(Metadata *metadata, int orientation)
{
    exif_mark_upright(&metadata->exif);
    if (orientation_swaps_axes(orientation)) {
        const double x_dpi = metadata->x_dpi;
        metadata->x_dpi = metadata->y_dpi;
        metadata->y_dpi = x_dpi;
    }
}

imgpipe_status image_turn_upright(imgpipe_image *image, int orientation)
{
    metadata_turn_upright(&image->metadata, orientation);
    if (orientation == 1)
        return IMGPIPE_OK;
    const imgpipe_shape shape = shape_upright(image->view.shape, orientation);
    Buffer pixels = {0};
    TRY(buffer_reset(&pixels, shape_size(shape)));
    const imgpipe_view upright = view_packed(pixels.data, shape, IMGPIPE_HOST);
    turn(&upright, &image->view, orientation);
    buffer_free(&image->pixels);
    image->pixels = pixels;
    image->view = upright;
    return IMGPIPE_OK;
}
