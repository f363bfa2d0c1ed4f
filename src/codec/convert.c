#include "src/codec/convert.h"

#include "kernels/cpu/pass.h"
#include "src/base/error.h"

/* Flattens and narrows. What is left to do only moves bytes. */
static Map lossy_part(imgpipe_format from, imgpipe_format to)
{
    Map map = {.in = from, .out = from};
    if (format_has_alpha(from) && !format_has_alpha(to)) {
        const int white = format_max(from);
        map.out = format_opaque(from);
        map.steps[map.count++] = (Step){STEP_FLATTEN, from, map.out, .k = {white, white, white}};
    }
    if (format_is_16bit(from) && !format_is_16bit(to)) {
        map.steps[map.count++] =
            (Step){STEP_CURVE, map.out, format_narrow(map.out), .curve.form = CURVE_NARROW};
        map.out = format_narrow(map.out);
    }
    return map;
}

/* Goes by bands of rows, which stay in the cache between the two parts. */
static imgpipe_status convert(const imgpipe_view *to, const imgpipe_view *from, Buffer *scratch)
{
    enum { BAND_PIXELS = 1 << 16 };
    const RowKernels *kernels = isa_row_kernels(isa_best());
    const Map map = lossy_part(from->shape.format, to->shape.format);
    const int width = to->shape.width, rows = imax(BAND_PIXELS / width, 1);
    for (int top = 0; top < to->shape.height; top += rows) {
        imgpipe_view band = *to;
        band.data = view_row(to, top);
        band.shape.height = imin(rows, to->shape.height - top);
        imgpipe_view mapped = band;
        if (map.out != to->shape.format) {
            const imgpipe_shape shape = shape_as(band.shape, map.out);
            TRY(buffer_reset(scratch, shape_size(shape)));
            mapped = view_packed(scratch->data, shape, IMGPIPE_HOST);
        }
        for (int y = 0; y < band.shape.height; y++)
            map_pixels(kernels, &map, view_row(&mapped, y), view_row(from, top + y), (size_t)width);
        if (map.out != to->shape.format)
            TRY(cpu_run_kernel(&(Kernel){.kind = KERNEL_CONVERT}, &(Numbers){0}, &mapped, &band));
    }
    return IMGPIPE_OK;
}

imgpipe_status image_convert(imgpipe_image *to, const imgpipe_image *from, imgpipe_format format)
{
    TRY(image_reset(to, shape_as(from->view.shape, format)));
    TRY(image_copy_metadata(to, from));
    to->is_mask = from->is_mask;
    Buffer scratch = {0};
    const imgpipe_status status = convert(&to->view, &from->view, &scratch);
    buffer_free(&scratch);
    return status;
}

imgpipe_status image_set_format(imgpipe_image *image, imgpipe_format format)
{
    if (format == image->view.shape.format)
        return IMGPIPE_OK;
    imgpipe_image result = {0};
    return image_replace(image, &result, image_convert(&result, image, format));
}

void view_divide_by_alpha(imgpipe_view view)
{
    const int colours = format_colours(view.shape.format);
    const uint32_t max = format_max(view.shape.format);
    for (int y = 0; y < view.shape.height; y++)
        for (int x = 0; x < view.shape.width; x++) {
            const uint32_t alpha = view_get(&view, x, y, colours);
            for (int c = 0; c < colours && alpha && alpha < max; c++) {
                const uint32_t level = (view_get(&view, x, y, c) * max + alpha / 2) / alpha;
                view_set(&view, x, y, c, (int)size_min(level, max));
            }
        }
}
