/* The weights of the separable filters: Pillow's, and OpenCV's cubic, Lanczos and exact nearest. */
#ifndef KERNELS_WEIGHTS_H
#define KERNELS_WEIGHTS_H

#include "kernels/resize.h"

enum { PILLOW_BITS = 22, OPENCV_BITS = 11, CUBIC_TAPS = 4, LANCZOS4_TAPS = 8 };

/* One direction of a resize from `from` pixels to `to`, of which `count` from `start` are wanted.
 */
typedef struct Axis {
    Filter filter;
    bool is_16bit;
    int from, to, start, count;
} Axis;

/* The sources of one result. OpenCV's may lie beyond the edge, whose pixel then repeats. */
typedef struct Support {
    int first, count;
} Support;

typedef union Weight {
    int32_t fixed; /* at 8 bits */
    float single;  /* OpenCV's at 16 bits */
    double real;   /* Pillow's */
} Weight;

/* For an axis's wanted results. Tap k of result i has weights[k * count + i], which suits a GPU. */
typedef struct WeightTable {
    Support *supports;
    Weight *weights;
    size_t count;
} WeightTable;

HOST_DEVICE double pillow_stretch(const Axis *axis)
{
    return fmax((double)axis->from / axis->to, 1.0);
}

HOST_DEVICE double pillow_radius(const Axis *axis)
{
    return (axis->filter - FILTER_PIL_BILINEAR + 1) * pillow_stretch(axis);
}

HOST_DEVICE double pillow_centre(const Axis *axis, int at)
{
    return (at + 0.5) * ((double)axis->from / axis->to);
}

HOST_DEVICE float opencv_place(const Axis *axis, int at)
{
    return (float)((at + 0.5) * resize_step(axis->from, axis->to) - 0.5);
}

/* Whether each result is a copy of one source. */
HOST_DEVICE bool axis_picks(const Axis *axis)
{
    return filter_picks(axis->filter) ||
           (filter_is_pillows(axis->filter) && axis->from == axis->to);
}

/* The most that a result has. */
HOST_DEVICE int axis_taps(const Axis *axis)
{
    if (axis_picks(axis))
        return 1;
    if (filter_is_pillows(axis->filter))
        return (int)fmin(2 * pillow_radius(axis) + 2, (double)axis->from);
    return axis->filter == FILTER_CUBIC ? CUBIC_TAPS : LANCZOS4_TAPS;
}

/* Where axis_accumulates, the table's may be one pixel off this. */
HOST_DEVICE Support axis_support(const Axis *axis, int at)
{
    const double centre = pillow_centre(axis, at), last = axis->from - 1;
    Support support = {(int)fmin(centre, last), axis_taps(axis)};
    if (axis_picks(axis))
        return support;
    if (filter_is_pillows(axis->filter)) {
        support.first = (int)fmax(centre - pillow_radius(axis) + 0.5, 0.0);
        support.count = (int)fmin(centre + pillow_radius(axis) + 0.5, last + 1) - support.first;
    } else {
        support.first = (int)fmin((double)floorf(opencv_place(axis, at)), last);
        support.first -= support.count / 2 - 1;
    }
    return support;
}

/* Both libraries find the nearest pixels by adding up steps, but for Pillow at 16 bits. */
HOST_DEVICE bool axis_accumulates(const Axis *axis)
{
    return axis->filter == FILTER_NEAREST_EXACT ||
           (axis->filter == FILTER_PIL_NEAREST && !axis->is_16bit);
}

HOST_DEVICE double pillow_sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

HOST_DEVICE double pillow_filter(Filter filter, double x)
{
    if (filter == FILTER_PIL_LANCZOS)
        return x >= -3 && x < 3 ? pillow_sinc(x) * pillow_sinc(x / 3) : 0;
    x = fabs(x);
    if (filter == FILTER_PIL_BILINEAR)
        return x < 1 ? 1 - x : 0;
    return x < 1 ? (1.5 * x - 2.5) * x * x + 1 : x < 2 ? (((x - 5) * x + 8) * x - 4) * -0.5 : 0;
}

HOST_DEVICE void pillow_weights(const Axis *axis, int at, Support support, Weight *weights,
                                size_t step)
{
    const double centre = pillow_centre(axis, at), shrink = 1 / pillow_stretch(axis);
    double sum = 0;
    for (int k = 0; k < support.count; k++) {
        const double x = (support.first + k - centre + 0.5) * shrink;
        sum += weights[k * step].real = axis_picks(axis) ? 1 : pillow_filter(axis->filter, x);
    }
    for (int k = 0; k < support.count; k++) {
        const double share = weights[k * step].real / sum;
        if (axis->is_16bit)
            weights[k * step].real = share;
        else
            weights[k * step].fixed = (int32_t)(share * (1 << PILLOW_BITS) + copysign(0.5, share));
    }
}

HOST_DEVICE void cubic_shares(float x, float *shares)
{
    const float before = x + 1, after = 1 - x;
    shares[0] = ((-0.75F * before + 3.75F) * before - 6) * before + 3;
    shares[1] = (1.25F * x - 2.25F) * x * x + 1;
    shares[2] = (1.25F * after - 2.25F) * after * after + 1;
    shares[3] = 1 - shares[0] - shares[1] - shares[2];
}

/* From tap to tap the angle turns by five eighths of a circle, so one sine and cosine serve all. */
HOST_DEVICE void lanczos4_shares(float x, float *shares)
{
    const double r = M_SQRT1_2, cosines[] = {1, -r, 0, r, -1, r, 0, -r};
    const double angle = -(x + 3) * M_PI / 4, sine = sin(angle), cosine = cos(angle);
    float sum = 0;
    for (int k = 0; k < LANCZOS4_TAPS; k++) {
        const float distance = x + 3 - (float)k;
        const double y = distance * M_PI / 4;
        const double wave = cosines[k] * sine + cosines[(k + 6) % LANCZOS4_TAPS] * cosine;
        sum += shares[k] = fabsf(distance) < 1e-6F ? 1e30F : (float)(wave / (y * y));
    }
    for (int k = 0; k < LANCZOS4_TAPS; k++)
        shares[k] *= 1 / sum;
}

HOST_DEVICE void opencv_weights(const Axis *axis, int at, Weight *weights, size_t step)
{
    const float place = opencv_place(axis, at);
    float shares[LANCZOS4_TAPS] = {0};
    if (axis->filter == FILTER_CUBIC)
        cubic_shares(place - floorf(place), shares);
    else
        lanczos4_shares(place - floorf(place), shares);
    for (int k = 0; k < axis_taps(axis); k++) {
        if (axis->is_16bit)
            weights[k * step].single = shares[k];
        else
            weights[k * step].fixed = (int32_t)rintf(shares[k] * (1 << OPENCV_BITS));
    }
}

HOST_DEVICE size_t weights_size(const Axis *axis)
{
    return (size_t)axis->count * (sizeof(Support) + (size_t)axis_taps(axis) * sizeof(Weight));
}

HOST_DEVICE WeightTable weights_at(void *memory, const Axis *axis)
{
    const WeightTable table = {(Support *)memory, (Weight *)((Support *)memory + axis->count),
                               (size_t)axis->count};
    return table;
}

/* A GPU's sine is not the host's, and its threads can't add up steps in turn. */
HOST_DEVICE bool weights_need_host(const Axis *axis)
{
    return axis->filter == FILTER_PIL_LANCZOS || axis->filter == FILTER_LANCZOS4 ||
           axis_accumulates(axis);
}

HOST_DEVICE void weights_make_one(WeightTable table, const Axis *axis, int i)
{
    const int at = axis->start + i;
    const Support support = table.supports[i] = axis_support(axis, at);
    if (filter_is_pillows(axis->filter))
        pillow_weights(axis, at, support, table.weights + i, table.count);
    else
        opencv_weights(axis, at, table.weights + i, table.count);
}

/* On the host, in weights_size bytes. */
WeightTable weights_make(void *memory, const Axis *axis);

#endif
