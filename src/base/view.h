/* Shapes and views: their sizes, their checks, and plain access to their samples. */
#ifndef BASE_VIEW_H
#define BASE_VIEW_H

#include "src/base/format.h"

/* "RGB8" and so on, or NULL if there is no such format. */
const char *format_name(imgpipe_format format);

/* INT32, FLOAT and DOUBLE. Of src/base/format.h, only format_channels holds for them. */
static inline bool format_is_number(imgpipe_format format)
{
    return (int)format >= FORMAT_LIMIT;
}

/* The bytes in a pixel or a number. */
static inline size_t format_item_size(imgpipe_format format)
{
    if (format_is_number(format))
        return format == IMGPIPE_DOUBLE ? 8 : 4;
    return (size_t)format_pixel_size(format);
}

/* A shape that passes has fewer than 2^31 pixels, so no product of its sizes overflows size_t. */
imgpipe_status shape_check(imgpipe_shape shape);
imgpipe_status view_check(const imgpipe_view *view);

/* For one of a caller's views, which the message names as "input 3" or the like. */
imgpipe_status view_check_given(const imgpipe_view *view, const char *role, size_t index);

/* Also for a caller's view. It alone lets numbers pass, and leaves the naming to its caller. */
imgpipe_status view_check_any(const imgpipe_view *view);

/* Copies between host views of one shape. */
void view_copy(const imgpipe_view *to, const imgpipe_view *from);

static inline bool shape_equal(imgpipe_shape a, imgpipe_shape b)
{
    return a.width == b.width && a.height == b.height && a.format == b.format;
}

static inline imgpipe_shape shape_as(imgpipe_shape shape, imgpipe_format format)
{
    shape.format = format;
    return shape;
}

static inline size_t shape_pixels(imgpipe_shape shape)
{
    return (size_t)shape.width * (size_t)shape.height;
}

static inline size_t shape_row_size(imgpipe_shape shape)
{
    return (size_t)shape.width * format_item_size(shape.format);
}

static inline size_t shape_size(imgpipe_shape shape)
{
    return shape_row_size(shape) * (size_t)shape.height;
}

/* A view whose rows follow each other without a gap. */
static inline imgpipe_view view_packed(void *data, imgpipe_shape shape, imgpipe_memory memory)
{
    const imgpipe_view view = {sizeof(view), data, (ptrdiff_t)shape_row_size(shape), shape, memory};
    return view;
}

static inline bool view_is_packed(const imgpipe_view *view)
{
    return view->shape.height == 1 || view->stride == (ptrdiff_t)shape_row_size(view->shape);
}

static inline uint8_t *view_row(const imgpipe_view *view, int y)
{
    return (uint8_t *)view->data + y * view->stride;
}

static inline uint8_t *view_pixel(const imgpipe_view *view, int x, int y)
{
    return view_row(view, y) + (size_t)x * format_item_size(view->shape.format);
}

/* The size of the stride. */
static inline size_t view_pitch(const imgpipe_view *view)
{
    return view->stride < 0 ? -(size_t)view->stride : (size_t)view->stride;
}

/* The row that comes first in memory. */
static inline uint8_t *view_lowest(const imgpipe_view *view)
{
    return view_row(view, view->stride < 0 ? view->shape.height - 1 : 0);
}

static inline int view_get(const imgpipe_view *view, int x, int y, int channel)
{
    const size_t i = (size_t)x * format_channels(view->shape.format) + channel;
    const uint8_t *row = view_row(view, y);
    return format_is_16bit(view->shape.format) ? ((const uint16_t *)row)[i] : row[i];
}

static inline void view_set(const imgpipe_view *view, int x, int y, int channel, int sample)
{
    const size_t i = (size_t)x * format_channels(view->shape.format) + channel;
    uint8_t *row = view_row(view, y);
    if (format_is_16bit(view->shape.format))
        ((uint16_t *)row)[i] = (uint16_t)sample;
    else
        row[i] = (uint8_t)sample;
}

#endif
