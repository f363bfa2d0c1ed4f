/* Rotating a decoded image as its orientation says. */
#include "kernels/cpu/pass.h"
#include "src/base/error.h"
#include "src/codec/codec.h"
#include "src/codec/exif.h"

void metadata_orient(Metadata *metadata, int orientation, imgpipe_shape shape)
{
    exif_erase_thumbnails(&metadata->exif);
    exif_mark_upright(&metadata->exif);
    exif_set_size(&metadata->exif, shape.width, shape.height);
    if (orientation_swaps_axes(orientation)) {
        const double x_dpi = metadata->x_dpi;
        metadata->x_dpi = metadata->y_dpi;
        metadata->y_dpi = x_dpi;
    }
}

Box stored_region(Box region, imgpipe_shape upright, int orientation)
{
    Box box = {iclamp(region.x, 0, upright.width), iclamp(region.y, 0, upright.height), 0, 0};
    box.width = iclamp(region.x + region.width, 0, upright.width) - box.x;
    box.height = iclamp(region.y + region.height, 0, upright.height) - box.y;
    if (box.width <= 0 || box.height <= 0)
        box = (Box){0, 0, upright.width, upright.height};
    if (orientation_goes_left(orientation))
        box.x = upright.width - box.x - box.width;
    if (orientation_goes_up(orientation))
        box.y = upright.height - box.y - box.height;
    return orientation_swaps_axes(orientation) ? (Box){box.y, box.x, box.height, box.width} : box;
}

imgpipe_status image_orient(imgpipe_image *image, int orientation)
{
    const imgpipe_shape shape = shape_upright(image->view.shape, orientation);
    metadata_orient(&image->metadata, orientation, shape);
    if (orientation == 1)
        return IMGPIPE_OK;
    Buffer pixels = {0};
    TRY(buffer_reset(&pixels, shape_size(shape)));
    const imgpipe_view upright = view_packed(pixels.data, shape, IMGPIPE_HOST);
    const Numbers numbers = {.move.orientation = orientation};
    const imgpipe_status status =
        cpu_run_kernel(&(Kernel){.kind = KERNEL_MOVE}, &numbers, &image->view, &upright);
    if (status) {
        buffer_free(&pixels);
        return status;
    }
    buffer_free(&image->pixels);
    image->pixels = pixels;
    image->view = upright;
    return IMGPIPE_OK;
}
