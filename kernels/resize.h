/* OpenCV's resize. Alpha is one more channel. */
#ifndef KERNELS_RESIZE_H
#define KERNELS_RESIZE_H

#include "kernels/pixel.h"
#include "src/base/format.h"

typedef enum Filter {
    FILTER_AUTO,
    FILTER_AREA,
    FILTER_LINEAR,
    FILTER_NEAREST,
    /* The rest are those of resample.h. */
    FILTER_CUBIC,
    FILTER_LANCZOS4,
    FILTER_NEAREST_EXACT,
    FILTER_PIL_NEAREST,
    FILTER_PIL_BILINEAR,
    FILTER_PIL_BICUBIC,
    FILTER_PIL_LANCZOS,
} Filter;

/* OpenCV's exact nearest is among them, as it follows Pillow. */
HOST_DEVICE bool filter_is_pillows(Filter filter)
{
    return filter >= FILTER_NEAREST_EXACT;
}

/* Whether it takes the nearest pixel, and so makes no new levels. */
HOST_DEVICE bool filter_picks(Filter filter)
{
    return filter == FILTER_NEAREST || filter == FILTER_NEAREST_EXACT ||
           filter == FILTER_PIL_NEAREST;
}

/* What a filter comes to, between two sizes. */
typedef enum Method {
    METHOD_NEAREST,
    METHOD_LINEAR,
    METHOD_LINEAR_AREA, /* "area" where an axis grows: linear, with other weights */
    METHOD_BLOCKS,      /* means of whole blocks */
    METHOD_AREA,        /* sums in float, in ascending order, along the rows and then the columns */
} Method;

/* The source pixels for each result. Not from / to, which rounds differently. */
HOST_DEVICE double resize_step(int from, int to)
{
    return 1 / ((double)to / from);
}

HOST_DEVICE bool resize_step_is_whole(int from, int to)
{
    const double step = resize_step(from, to);
    return fabs(step - rint(step)) < 0x1p-52;
}

HOST_DEVICE bool resize_halves(imgpipe_shape from, imgpipe_shape to)
{
    return from.width - to.width == to.width && from.height - to.height == to.height;
}

HOST_DEVICE Method resize_method(Filter filter, imgpipe_shape from, imgpipe_shape to)
{
    if (filter == FILTER_NEAREST || (from.width == to.width && from.height == to.height))
        return METHOD_NEAREST;
    if (to.width > from.width || to.height > from.height)
        return filter == FILTER_AREA ? METHOD_LINEAR_AREA : METHOD_LINEAR;
    if (filter == FILTER_LINEAR && !resize_halves(from, to))
        return METHOD_LINEAR;
    return resize_step_is_whole(from.width, to.width) &&
                   resize_step_is_whole(from.height, to.height)
               ? METHOD_BLOCKS
               : METHOD_AREA;
}

/*
 * The source columns or rows of one result, and the weights of the first, the inner ones and the
 * last. A linear span always has two weights, and with a count of 1 both are for the same source.
 */
typedef struct Taps {
    int first, count;
    float head, body, tail;
} Taps;

HOST_DEVICE float taps_weight(Taps taps, int i)
{
    return i == 0 ? taps.head : i == taps.count - 1 ? taps.tail : taps.body;
}

HOST_DEVICE Taps area_taps(int at, int from, double step)
{
    const double start = at * step, end = start + step, cell = fmin(step, from - start);
    const int last = imin((int)fmin(end, (double)from), from - 1),
              first = imin((int)ceil(start), last);
    const bool has_head = first - start > 1e-3, has_tail = end - last > 1e-3;
    const float body = (float)(1 / cell);
    const float tail = has_tail ? (float)(fmin(fmin(end - last, 1.0), cell) / cell) : body;
    const int count = has_head + last - first + has_tail;
    const Taps taps = {first - has_head, count,
                       has_head     ? (float)((first - start) / cell)
                       : count == 1 ? tail
                                    : body,
                       body, tail};
    return taps;
}

/* At 8 bits the weights are whole numbers, out of 2048. */
HOST_DEVICE Taps linear_taps(Method method, int at, int from, int to, bool is_row, bool is_16bit)
{
    const double step = resize_step(from, to);
    float share = (float)((at + 0.5) * step - 0.5);
    int first = (int)fmin(floor((double)share), (double)from);
    share -= floorf(share);
    if (method == METHOD_LINEAR_AREA) {
        first = (int)(at * step);
        share = (float)(at + 1 - (first + 1) * ((double)to / from));
        share = share <= 0 ? 0 : share - floorf(share);
    }
    const bool is_inside = first >= 0 && first < from - 1;
    share = is_inside || is_row ? share : 0;
    const Taps taps = {iclamp(first, 0, from - 1), 1 + is_inside,
                       is_16bit ? 1 - share : rintf((1 - share) * 2048), 0,
                       is_16bit ? share : rintf(share * 2048)};
    return taps;
}

/* For the result's row `at` if `is_row`, and else its column. */
HOST_DEVICE Taps resize_taps(Method method, int at, int from, int to, bool is_row, bool is_16bit)
{
    const double step = resize_step(from, to);
    if (method == METHOD_AREA)
        return area_taps(at, from, step);
    if (method == METHOD_LINEAR || method == METHOD_LINEAR_AREA)
        return linear_taps(method, at, from, to, is_row, is_16bit);
    const Taps taps = {method == METHOD_BLOCKS ? at * (from / to)
                                               : (int)fmin(at * step, from - 1.0),
                       method == METHOD_BLOCKS ? from / to : 1, 1, 1, 1};
    return taps;
}

HOST_DEVICE int block_mean(uint64_t sum, int width, int height, int max)
{
    return width == 2 && height == 2 ? (int)(sum + 2) >> 2
                                     : pixel_round((float)sum * (1 / (float)(width * height)), max);
}

/* From the four corners. */
HOST_DEVICE int linear_level(Taps column, Taps row, const int corners[2][2], int max)
{
    if (max > 255) {
        const float above = (float)corners[0][0] * column.head + (float)corners[0][1] * column.tail;
        const float below = (float)corners[1][0] * column.head + (float)corners[1][1] * column.tail;
        return pixel_round(above * row.head + below * row.tail, max);
    }
    const int above = corners[0][0] * (int)column.head + corners[0][1] * (int)column.tail;
    const int below = corners[1][0] * (int)column.head + corners[1][1] * (int)column.tail;
    return (((int)row.head * (above >> 4) >> 16) + ((int)row.tail * (below >> 4) >> 16) + 2) >> 2;
}

#endif
