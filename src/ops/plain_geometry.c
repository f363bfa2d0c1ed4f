#include <string.h>

#include "src/ops/plain.h"

static int resample(Method method, const imgpipe_view *in, Taps column, Taps row, int c)
{
    const int max = format_max(in->shape.format);
    if (method == METHOD_LINEAR || method == METHOD_LINEAR_AREA) {
        int corners[2][2];
        for (int i = 0; i < 4; i++)
            corners[i / 2][i % 2] = view_get(in, column.first + i % 2 * (column.count - 1),
                                             row.first + i / 2 * (row.count - 1), c);
        return linear_level(column, row, corners, max);
    }
    uint64_t sum = 0;
    float mean = 0;
    for (int y = 0; y < row.count; y++) {
        float line = 0;
        for (int x = 0; x < column.count; x++) {
            const int level = view_get(in, column.first + x, row.first + y, c);
            sum += (uint64_t)level;
            line += (float)level * taps_weight(column, x);
        }
        mean += line * taps_weight(row, y);
    }
    return method == METHOD_AREA ? pixel_round(mean, max)
                                 : block_mean(sum, column.count, row.count, max);
}

void plain_resize(Filter filter, const imgpipe_view *in, const imgpipe_view *out)
{
    const imgpipe_shape from = in->shape, to = out->shape;
    const Method method = resize_method(filter, from, to);
    const bool is_16bit = format_is_16bit(from.format);
    for (int y = 0; y < to.height; y++) {
        const Taps row = resize_taps(method, y, from.height, to.height, true, is_16bit);
        for (int x = 0; x < to.width; x++) {
            const Taps column = resize_taps(method, x, from.width, to.width, false, is_16bit);
            for (int c = 0; c < format_channels(from.format); c++)
                view_set(out, x, y, c, resample(method, in, column, row, c));
        }
    }
}

void plain_move(const Move *move, Fill fill, const imgpipe_view *in, const imgpipe_view *out)
{
    const Window window = move_window(move, in, out->shape);
    const size_t size = (size_t)format_pixel_size(in->shape.format);
    for (int y = 0; y < out->shape.height; y++) {
        for (int x = 0; x < out->shape.width; x++) {
            const int u = x + window.left, v = y + window.top;
            for (int c = 0; c < format_channels(in->shape.format); c++)
                view_set(out, x, y, c, fill.samples[c]);
            if (u >= 0 && v >= 0 && u < window.width && v < window.height)
                memcpy(view_pixel(out, x, y),
                       window.oriented.origin + u * window.oriented.x_step +
                           v * window.oriented.y_step,
                       size);
        }
    }
}

static int sample_or_fill(const imgpipe_view *in, int64_t x, int64_t y, int c, Fill fill)
{
    return x >= 0 && y >= 0 && x < in->shape.width && y < in->shape.height
               ? view_get(in, (int)x, (int)y, c)
               : fill.samples[c];
}

void plain_warp(const Warping *warp, Fill fill, const imgpipe_view *in, const imgpipe_view *out)
{
    const bool in_floats = warp_blends_floats(warp->kind, format_is_16bit(in->shape.format));
    for (int y = 0; y < out->shape.height; y++) {
        for (int x = 0; x < out->shape.width; x++) {
            const Spot spot = warp_spot(warp, warp->kind, in->shape, out->shape, x, y);
            for (int c = 0; c < format_channels(in->shape.format); c++) {
                int corners[2][2];
                for (int i = 0; i < 4; i++)
                    corners[i / 2][i % 2] = sample_or_fill(in, (int64_t)spot.x + i % 2,
                                                           (int64_t)spot.y + i / 2, c, fill);
                view_set(out, x, y, c, warp_level(corners, spot.right, spot.down, in_floats));
            }
        }
    }
}

Bounds plain_bounds(int fuzz, const imgpipe_view *in)
{
    const int channels = format_channels(in->shape.format);
    const bool is_16bit = format_is_16bit(in->shape.format);
    const Shade margin = margin_shade(in, fuzz, channels, is_16bit);
    Bounds bounds = {0};
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            if (shades_differ(shade_at(in, x, y, channels, is_16bit), margin, fuzz))
                bounds_add(&bounds, in->shape, x, y);
    return bounds;
}
