#include <stdlib.h>

#include "src/base/error.h"
#include "src/ops/plain.h"

/* One sample of a source row at the result's width. It holds any of the kinds of sum exactly. */
static double across(const imgpipe_view *in, const Axis *axis, WeightTable columns, int x, int row,
                     int c)
{
    const Support support = columns.supports[x];
    const bool is_pillows = filter_is_pillows(axis->filter);
    int32_t fixed = 0;
    float single = 0;
    double real = 0;
    for (int k = 0; k < support.count; k++) {
        const int level = view_get(in, iclamp(support.first + k, 0, axis->from - 1), row, c);
        const Weight weight = columns.weights[k * columns.count + x];
        if (!axis->is_16bit)
            fixed += level * weight.fixed;
        else if (is_pillows)
            real += level * weight.real;
        else
            single += (float)level * weight.single;
    }
    if (is_pillows)
        return axis->is_16bit ? real_level(real) : fixed_level(fixed);
    return axis->is_16bit ? (double)single : (double)fixed;
}

static int pillow_down(const double *column, const Axis *axis, WeightTable rows, int y)
{
    int32_t fixed = 0;
    double real = 0;
    for (int k = 0; k < rows.supports[y].count; k++) {
        const double level = column[rows.supports[y].first + k];
        const Weight weight = rows.weights[k * rows.count + y];
        if (axis->is_16bit)
            real += level * weight.real;
        else
            fixed += (int)level * weight.fixed;
    }
    return axis->is_16bit ? real_level(real) : fixed_level(fixed);
}

static int opencv_down(const double *column, const Axis *axis, WeightTable rows, int y,
                       bool is_vector)
{
    const Support support = rows.supports[y];
    RowSum sums[LANCZOS4_TAPS];
    Weight weights[LANCZOS4_TAPS];
    for (int k = 0; k < support.count; k++) {
        const double sum = column[iclamp(support.first + k, 0, axis->from - 1)];
        sums[k] = axis->is_16bit ? (RowSum){.single = (float)sum} : (RowSum){.fixed = (int32_t)sum};
        weights[k] = rows.weights[k * rows.count + y];
    }
    return opencv_level(sums, weights, support.count, axis->is_16bit, is_vector);
}

imgpipe_status plain_resample(Filter filter, const imgpipe_view *in, const imgpipe_view *out)
{
    const imgpipe_shape from = in->shape, to = out->shape;
    const Axis wide = {filter, format_is_16bit(to.format), from.width, to.width, 0, to.width};
    const Axis tall = {filter, format_is_16bit(to.format), from.height, to.height, 0, to.height};
    double *column =
        malloc(from.height * sizeof(double) + weights_size(&wide) + weights_size(&tall));
    if (!column)
        return fail_memory();
    const WeightTable columns = weights_make(column + from.height, &wide);
    const WeightTable rows = weights_make((uint8_t *)columns.supports + weights_size(&wide), &tall);
    for (int x = 0; x < to.width; x++) {
        for (int c = 0; c < format_channels(to.format); c++) {
            for (int row = 0; row < from.height; row++)
                column[row] = across(in, &wide, columns, x, row, c);
            const bool is_vector = cubic_is_vector(&wide, to.format, x, c);
            for (int y = 0; y < to.height; y++)
                view_set(out, x, y, c,
                         filter_is_pillows(filter)
                             ? pillow_down(column, &tall, rows, y)
                             : opencv_down(column, &tall, rows, y, is_vector));
        }
    }
    free(column);
    return IMGPIPE_OK;
}

void plain_tensor(const Tensor *tensor, const imgpipe_view *in, void *element)
{
    for (int y = 0; y < in->shape.height; y++)
        for (int x = 0; x < in->shape.width; x++)
            for (int rgb = 0; rgb < 3; rgb++) {
                const int level = view_get(in, x, y, channel_of(in->shape.format, rgb));
                tensor_set(element, tensor_index(tensor, in->shape, x, y, rgb),
                           tensor_number_size(tensor), tensor_bits(tensor, rgb, level));
            }
}
