/* Resizing by tables of weights: along the rows into lines, and then down the lines. */
#ifndef KERNELS_RESAMPLE_H
#define KERNELS_RESAMPLE_H

#include "kernels/geometry.h"
#include "kernels/tensor.h"
#include "kernels/weights.h"

typedef struct Resample {
    Filter filter;
    Fill fill;      /* for what lies outside the resized image */
    bool to_tensor; /* its result is an element of the batch's tensor */
} Resample;

/* An axis, and where its wanted results lie in the stored image. */
typedef struct PlacedAxis {
    Axis axis;
    int source_start; /* where the `from` pixels begin in the loaded image */
    int offset;
    bool is_mirrored;
} PlacedAxis;

/* One image's resize, with the crop before it and the crops, mirrors and padding after it. */
typedef struct Resampling {
    PlacedAxis x, y;
} Resampling;

/* Where the wanted result `i` is stored. */
HOST_DEVICE int placed_position(const PlacedAxis *placed, int i)
{
    return placed->offset + (placed->is_mirrored ? placed->axis.count - 1 - i : i);
}

/* The reverse. Outside 0 up to the axis's count, the position has the fill. */
HOST_DEVICE int placed_index(const PlacedAxis *placed, int position)
{
    const int i = position - placed->offset;
    return placed->is_mirrored ? placed->axis.count - 1 - i : i;
}

HOST_DEVICE imgpipe_view resampling_source(const Resampling *resampling, imgpipe_view loaded)
{
    loaded.data = (uint8_t *)loaded.data + resampling->y.source_start * loaded.stride +
                  (size_t)resampling->x.source_start * format_pixel_size(loaded.shape.format);
    loaded.shape.width = resampling->x.axis.from;
    loaded.shape.height = resampling->y.axis.from;
    return loaded;
}

HOST_DEVICE bool resampling_picks(const Resampling *resampling)
{
    return axis_picks(&resampling->x.axis) && axis_picks(&resampling->y.axis);
}

/* Pillow rounds to a level after either pass. */
HOST_DEVICE int fixed_level(int32_t sum)
{
    return iclamp((sum + (1 << (PILLOW_BITS - 1))) >> PILLOW_BITS, 0, UINT8_MAX);
}

HOST_DEVICE int real_level(double sum)
{
    const double raised = sum + 0.5; /* what truncation gets wrong is below 0 */
    return iclamp((int)raised, 0, UINT16_MAX);
}

/* OpenCV keeps its sums along the rows as they are. */
typedef union RowSum {
    int32_t fixed; /* at 8 bits */
    float single;
} RowSum;

enum { CUBIC_LANES = 8 };

/*
 * OpenCV's cubic has vector code, which rounds in a way of its own, for all but the last few
 * samples of a resized row. This counts them in BGR, so that the order in memory makes no
 * difference.
 */
HOST_DEVICE bool cubic_is_vector(const Axis *columns, imgpipe_format format, int x, int channel)
{
    const int channels = format_channels(format);
    const int64_t sample =
        (int64_t)x * channels +
        (format == IMGPIPE_RGB8 || format == IMGPIPE_RGB16 ? 2 - channel : channel);
    return columns->filter == FILTER_CUBIC &&
           sample < ((int64_t)columns->to * channels & -CUBIC_LANES);
}

HOST_DEVICE int opencv_level(const RowSum *sums, const Weight *weights, int taps, bool is_16bit,
                             bool is_vector)
{
    float real = 0;
    uint32_t fixed = 0;
    UNROLL
    for (int i = 0; i < taps; i++) {
        const int k = is_vector ? taps - 1 - i : i;
        if (is_16bit)
            real += sums[k].single * weights[k].single;
        else if (is_vector)
            real += (float)sums[k].fixed * ((float)weights[k].fixed / (1 << 2 * OPENCV_BITS));
        else
            fixed += (uint32_t)sums[k].fixed * (uint32_t)weights[k].fixed;
    }
    return is_16bit || is_vector ? pixel_round(real, is_16bit ? UINT16_MAX : UINT8_MAX)
                                 : fixed_level((int32_t)fixed);
}

#endif
