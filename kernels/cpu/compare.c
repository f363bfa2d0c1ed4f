#include "kernels/cpu/compare.h"

#include "kernels/cpu/rows.h"

HOST_DEVICE void split(uint16_t *restrict first, uint16_t *restrict green, uint16_t *restrict third,
                       uint16_t *restrict alpha, const void *pixels, size_t count, size_t channels,
                       bool is_16bit)
{
    const int scale = is_16bit ? 1 : LEVEL_STEPS;
    const size_t step = channels >= 3;
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * channels;
        first[i] = (uint16_t)(sample_get(pixels, at, is_16bit) * scale);
        green[i] = (uint16_t)(sample_get(pixels, at + step, is_16bit) * scale);
        third[i] = (uint16_t)(sample_get(pixels, at + 2 * step, is_16bit) * scale);
        alpha[i] = channels % 2
                       ? UINT16_MAX
                       : (uint16_t)(sample_get(pixels, at + channels - 1, is_16bit) * scale);
    }
}

static void load(Plane *planes, const void *pixels, int count, imgpipe_format format)
{
    const bool is_bgr = format_is_bgr(format);
    FOR_ANY_FORMAT(format, split, planes[is_bgr ? PLANE_BLUE : PLANE_RED], planes[PLANE_GREEN],
                   planes[is_bgr ? PLANE_RED : PLANE_BLUE], planes[PLANE_ALPHA], pixels,
                   (size_t)count);
}

static void hide(Stretch *stretch)
{
    for (int i = 0, count = stretch->count; i < count; i++) {
        const uint16_t mask =
            stretch->expected[PLANE_ALPHA][i] | stretch->actual[PLANE_ALPHA][i] ? UINT16_MAX : 0;
        for (int plane = 0; plane < PLANE_ALPHA; plane++) {
            stretch->expected[plane][i] &= mask;
            stretch->actual[plane][i] &= mask;
        }
    }
}

HOST_DEVICE uint16_t larger(uint16_t a, uint16_t b)
{
    return a > b ? a : b;
}

HOST_DEVICE uint16_t error_at(const Stretch *stretch, int plane, int i)
{
    const uint16_t a = stretch->expected[plane][i], b = stretch->actual[plane][i];
    return (uint16_t)(larger(a, b) - (a < b ? a : b));
}

static void subtract(Stretch *stretch)
{
    uint16_t largest = 0;
    for (int i = 0, count = stretch->count; i < count; i++) {
        uint16_t error = 0;
        for (int plane = 0; plane < PLANE_COUNT; plane++)
            error = larger(error, error_at(stretch, plane, i));
        stretch->errors[i] = error;
        largest = larger(largest, error);
    }
    stretch->largest = largest;
}

static int count_above(const Stretch *stretch, int tolerance)
{
    uint16_t count = 0;
    for (int i = 0; i < stretch->count; i++)
        count += stretch->errors[i] > (uint16_t)tolerance;
    return count;
}

static uint64_t sum_squares(const Stretch *stretch, int plane)
{
    uint64_t sum = 0;
    for (int i = 0; i < stretch->count; i++) {
        const uint32_t error = error_at(stretch, plane, i), square = error * error;
        sum += square;
    }
    return sum;
}

enum { LANES = VECTOR_SIZE / sizeof(float) };

HOST_DEVICE VecF32 floats_of(const uint16_t *samples)
{
    return __builtin_convertvector((VecI32)load_u16_as_u32(samples), VecF32);
}

HOST_DEVICE float sum_across(const float *columns)
{
    float sum = columns[0];
    for (int i = 1; i < SSIM_SIDE; i++)
        sum += columns[i];
    return sum;
}

/*
 * Wang's formula with sample covariance, in sums over the window. Each denominator is written as
 * its numerator plus a term in the differences alone, so floats suffice: a small loss keeps its
 * digits, and that of equal windows is exactly 0.
 */
static void add_ssim_losses(double *restrict sums, const Stretch *rows, int plane)
{
    const float n = SSIM_SIDE * SSIM_SIDE, k1 = 0.01F * UINT16_MAX, k2 = 0.03F * UINT16_MAX;
    const float c1 = k1 * k1 * n * n, c2 = k2 * k2 * n * (n - 1);
    const int count = rows->count;
    float xs[STRETCH_PIXELS], ds[STRETCH_PIXELS], xys[STRETCH_PIXELS], dds[STRETCH_PIXELS];
    for (int i = 0; i < count; i += LANES) { /* lanes past the count are not used */
        VecF32 x_sum = {0}, d_sum = {0}, xy_sum = {0}, dd_sum = {0};
        for (int row = 0; row < SSIM_SIDE; row++) {
            const VecF32 x = floats_of(&rows[row].expected[plane][i]);
            const VecF32 y = floats_of(&rows[row].actual[plane][i]);
            x_sum += x;
            d_sum += x - y;
            xy_sum += x * y;
            dd_sum += (x - y) * (x - y);
        }
        vector_store(xs + i, (Vector)x_sum);
        vector_store(ds + i, (Vector)d_sum);
        vector_store(xys + i, (Vector)xy_sum);
        vector_store(dds + i, (Vector)dd_sum);
    }
    for (int i = 0; i + SSIM_SIDE <= count; i++) {
        const float x = sum_across(xs + i), d = sum_across(ds + i), means = x * (x - d);
        const float light = 2 * means + c1, light_gap = d * d;
        const float form = 2 * (n * sum_across(xys + i) - means) + c2;
        const float form_gap = n * sum_across(dds + i) - light_gap;
        sums[i] += (light * form_gap + light_gap * (form + form_gap)) /
                   ((light + light_gap) * (form + form_gap));
    }
}

const CompareKernels PER_ISA(compare_kernels) = {load,        hide,        subtract,
                                                 count_above, sum_squares, add_ssim_losses};
