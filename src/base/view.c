#include "src/base/view.h"

#include <string.h>

#include "src/base/error.h"

const char *format_name(imgpipe_format format)
{
    static const char *const names[] = {
        [IMGPIPE_GRAY8] = "GRAY8",   [IMGPIPE_GRAYA8] = "GRAYA8",   [IMGPIPE_RGB8] = "RGB8",
        [IMGPIPE_RGBA8] = "RGBA8",   [IMGPIPE_BGR8] = "BGR8",       [IMGPIPE_BGRA8] = "BGRA8",
        [IMGPIPE_GRAY16] = "GRAY16", [IMGPIPE_GRAYA16] = "GRAYA16", [IMGPIPE_RGB16] = "RGB16",
        [IMGPIPE_RGBA16] = "RGBA16", [IMGPIPE_BGR16] = "BGR16",     [IMGPIPE_BGRA16] = "BGRA16",
        [IMGPIPE_INT32] = "INT32",   [IMGPIPE_FLOAT] = "FLOAT",     [IMGPIPE_DOUBLE] = "DOUBLE",
    };
    return (unsigned)format < COUNT_OF(names) ? names[format] : NULL;
}

static imgpipe_status refuse_numbers(imgpipe_format format)
{
    if (format_name(format) && format_is_number(format))
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "%s is not a pixel format: only histograms and matrix products take numbers",
                    format_name(format));
    return IMGPIPE_OK;
}

static imgpipe_status check_any_shape(imgpipe_shape shape)
{
    if (!format_name(shape.format))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%#x is not a pixel format", (unsigned)shape.format);
    if (shape.width < 1 || shape.height < 1)
        return fail(IMGPIPE_ERROR_ARGUMENT, "an image can't be %dx%d", shape.width, shape.height);
    const uint64_t pixels = (uint64_t)shape.width * (uint64_t)shape.height;
    if (pixels > INT32_MAX || pixels > PTRDIFF_MAX / 8)
        return fail(IMGPIPE_ERROR_LIMIT, "%dx%d is too large: an image has fewer than 2^31 pixels",
                    shape.width, shape.height);
    if (imax(shape.width, shape.height) > 1 << 30) /* a tile or a window may reach beyond it */
        return fail(IMGPIPE_ERROR_LIMIT, "%dx%d is too large: a side has at most 2^30 pixels",
                    shape.width, shape.height);
    return IMGPIPE_OK;
}

imgpipe_status shape_check(imgpipe_shape shape)
{
    TRY(refuse_numbers(shape.format));
    return check_any_shape(shape);
}

static imgpipe_status check_layout(const imgpipe_view *view)
{
    TRY(check_any_shape(view->shape));
    if (!view->data)
        return fail(IMGPIPE_ERROR_ARGUMENT, "its data is NULL");
    if (view->memory != IMGPIPE_HOST && view->memory != IMGPIPE_CUDA)
        return fail(IMGPIPE_ERROR_ARGUMENT, "%d is not a kind of memory", (int)view->memory);
    const size_t step = view_pitch(view);
    if (view->shape.height > 1 && step < shape_row_size(view->shape))
        return fail(IMGPIPE_ERROR_ARGUMENT, "its stride of %td is less than a row's %zu bytes",
                    view->stride, shape_row_size(view->shape));
    if (step > (size_t)PTRDIFF_MAX / (size_t)view->shape.height)
        return fail(IMGPIPE_ERROR_ARGUMENT, "its stride of %td is too large", view->stride);
    if (format_is_16bit(view->shape.format) && ((uintptr_t)view->data | step) % 2)
        return fail(IMGPIPE_ERROR_ARGUMENT, "16-bit samples need an even address and stride");
    const size_t size = format_item_size(view->shape.format);
    if (format_is_number(view->shape.format) && ((uintptr_t)view->data | step) % size)
        return fail(IMGPIPE_ERROR_ARGUMENT, "its address and stride must be multiples of %zu",
                    size);
    return IMGPIPE_OK;
}

imgpipe_status view_check(const imgpipe_view *view)
{
    TRY(view_check_any(view));
    return refuse_numbers(view->shape.format);
}

imgpipe_status view_check_any(const imgpipe_view *view)
{
    return view->struct_size == sizeof(*view)
               ? check_layout(view)
               : fail(IMGPIPE_ERROR_ARGUMENT, "its struct_size is not sizeof(imgpipe_view)");
}

imgpipe_status view_check_given(const imgpipe_view *view, const char *role, size_t index)
{
    const imgpipe_status status = view_check(view);
    return status ? fail(status, "%s %zu: %s", role, index, imgpipe_error()) : IMGPIPE_OK;
}

void view_copy(const imgpipe_view *to, const imgpipe_view *from)
{
    for (int y = 0; y < to->shape.height; y++)
        memmove(view_row(to, y), view_row(from, y), shape_row_size(to->shape));
}
