/* Kernels of whole numbers: the user's own, and Sobel's. */
#include <stdlib.h>

#include "kernels/cpu/samples.h"
#include "kernels/cpu/stencil/scan.h"

/* ---- Any kernel, two taps at a time ---- */

/* Samples are held less this, which makes 16 bits signed. */
enum { MIDDLE = 1 << 15 };

/* Two neighbouring taps of a row, which are not both 0. */
typedef struct TapPair {
    int y;
    uint32_t offset, taps;
} TapPair;

typedef struct ConvTaps {
    int count;
    uint32_t start; /* gives back what MIDDLE takes from a sum */
    TapPair pairs[MAX_CONV_SIDE * (MAX_CONV_SIDE + 1) / 2];
} ConvTaps;

static void pair_taps(ConvTaps *kernel, const Stencil *conv, int channels)
{
    kernel->count = 0;
    kernel->start = 0;
    for (int y = 0; y < conv->size; y++) {
        const int16_t *taps = conv->taps + y * conv->size;
        for (int x = 0; x < conv->size; x++) {
            if (!taps[x])
                continue;
            const int next = x + 1 < conv->size ? taps[x + 1] : 0;
            kernel->pairs[kernel->count++] = (TapPair){y, x * channels * sizeof(uint32_t),
                                                       (uint16_t)taps[x] | (uint32_t)next << 16};
            kernel->start += (uint32_t)(taps[x++] + next) * MIDDLE;
        }
    }
}

/* Gives each sample its neighbour to the right, in the high half. */
HOST_DEVICE void pair_samples(uint32_t *restrict pairs, const uint8_t *restrict row, size_t span,
                              size_t pixel, bool is_16bit)
{
    for (size_t i = 0; i < round_up(span, VECTOR_SIZE) >> is_16bit; i++)
        pairs[i] =
            (sample_get(row, i, is_16bit) | (uint32_t)sample_get(row + pixel, i, is_16bit) << 16) ^
            MIDDLE * 0x10001U;
}

static void sum_products(void *restrict to, uint8_t *const *rows, size_t count,
                         const ConvTaps *kernel)
{
    enum { AT_ONCE = 4 };
    for (size_t at = 0; at < count * sizeof(int32_t); at += AT_ONCE * sizeof(VecU32)) {
        VecU32 sums[AT_ONCE];
        for (size_t v = 0; v < AT_ONCE; v++)
            sums[v] = (VecU32){0} + kernel->start;
        for (const TapPair *pair = kernel->pairs; pair < kernel->pairs + kernel->count; pair++)
            for (size_t v = 0; v < AT_ONCE; v++)
                sums[v] += (VecU32)dot_pairs_i16(
                    vector_load(rows[pair->y] + pair->offset + at + v * VECTOR_SIZE),
                    (Vector)((VecU32){0} + pair->taps));
        for (size_t v = 0; v < AT_ONCE; v++)
            vector_store((uint8_t *)to + at + v * VECTOR_SIZE, (Vector)sums[v]);
    }
}

HOST_DEVICE void divide(void *restrict to, const int32_t *restrict sums, size_t count,
                        const Stencil *restrict conv, bool is_16bit)
{
    const int max = is_16bit ? 65535 : 255, offset = conv->offset;
    if (conv->divisor == 1) /* the sum is clamped first, since with the offset it could overflow */
        for (size_t i = 0; i < count; i++)
            sample_set(to, i, is_16bit, iclamp(sums[i], -offset, max - offset) + offset);
    else
        for (size_t i = 0; i < count; i++)
            sample_set(to, i, is_16bit, conv_level(conv, sums[i], max));
}

HOST_DEVICE void conv(StencilScan *scan, bool is_16bit)
{
    const size_t count = scan->size >> is_16bit, pitch = scan->pitch * sizeof(uint32_t) >> is_16bit;
    ConvTaps kernel;
    pair_taps(&kernel, scan->stencil, format_channels(scan->format));
    int32_t *sums = scan_alloc(scan, pitch);
    LineBuffer pairs;
    line_buffer_init(&pairs, scan, scan->stencil->size, pitch);
    scan_keep_rows(scan, 1);
    while (scan_next(scan)) {
        pair_samples((uint32_t *)line_buffer_push(&pairs), line_buffer_newest(&scan->loaded),
                     scan->span, scan->pixel, is_16bit);
        if (!scan_is_ready(scan))
            continue;
        sum_products(sums, line_buffer_rows(&pairs), count, &kernel);
        divide(scan_target(scan), sums, count, scan->stencil, is_16bit);
        scan_finish(scan);
    }
}

/* ---- Light kernels at 8 bits, whose sums fit 16 ---- */

enum { MAX_LIGHT_SUM = INT16_MAX / 255 };

static bool is_light(const Stencil *conv)
{
    int most = abs(conv->offset * conv->divisor);
    for (int i = 0; i < conv->size * conv->size; i++)
        most += 255 * abs(conv->taps[i]);
    return most <= INT16_MAX && conv->divisor <= MAX_LIGHT_SUM;
}

/* Below 2^15, x / divisor is x * multiplier >> (15 + shift). */
typedef struct Division {
    uint16_t divisor, multiplier;
    int shift;
} Division;

static Division division_by(int divisor)
{
    int shift = 0;
    while (1 << shift < divisor)
        shift++;
    return (Division){divisor, ceil_div((size_t)MIDDLE << shift, divisor), shift};
}

/* conv_level, for sums that have the offset and MIDDLE in them. */
HOST_DEVICE VecU16 light_levels(VecU16 sums, Division by)
{
    const Vector least = samples_repeat(MIDDLE, true);
    const Vector most = samples_repeat(MIDDLE + 255 * by.divisor, true);
    sums = (VecU16)(samples_min(samples_max((Vector)sums, least, true), most, true) ^ least);
    if (by.divisor == 1)
        return sums;
    sums += (uint16_t)(by.divisor / 2);
    const VecU16 levels = multiply_high_u16(sums + sums, (VecU16){0} + by.multiplier) >> by.shift;
    const VecU16 is_tie = (VecU16)(levels * by.divisor == sums);
    return levels & ~(is_tie & (uint16_t)(by.divisor % 2 == 0));
}

typedef struct LightTap {
    int y;
    uint32_t offset, twice; /* the tap in both halves */
} LightTap;

typedef struct LightKernel {
    int count;
    uint16_t start;
    Division division;
    LightTap taps[MAX_LIGHT_SUM];
} LightKernel;

/* As in a Gaussian, the sum of a lane's high samples is taken from that of the whole lanes. */
static void light_row(uint8_t *restrict to, uint8_t *const *rows, size_t size, Ahead ahead,
                      const LightKernel *restrict kernel)
{
    enum { AT_ONCE = 4 };
    for (size_t at = 0; at < size; at += AT_ONCE * sizeof(VecU16)) {
        fetch_ahead(ahead, at, AT_ONCE * sizeof(VecU16));
        VecU16 whole[AT_ONCE] = {0}, high[AT_ONCE] = {0};
        for (int i = 0; i < kernel->count; i++) {
            const uint8_t *from = rows[kernel->taps[i].y] + kernel->taps[i].offset + at;
            const VecU16 tap = (VecU16)((VecU32){0} + kernel->taps[i].twice);
            for (size_t v = 0; v < AT_ONCE; v++) {
                const VecU16 samples = (VecU16)vector_load(from + v * VECTOR_SIZE);
                whole[v] += samples * tap;
                high[v] += (samples >> 8) * tap;
            }
        }
        for (size_t v = 0; v < AT_ONCE; v++) {
            const VecU16 low = whole[v] - (high[v] << 8);
            const VecU16 levels = light_levels(low + kernel->start, kernel->division) |
                                  light_levels(high[v] + kernel->start, kernel->division) << 8;
            store_within(to, at + v * VECTOR_SIZE, size, (Vector)levels);
        }
    }
}

static void light_conv(StencilScan *scan)
{
    const Stencil *conv = scan->stencil;
    LightKernel kernel = {.start = MIDDLE + conv->offset * conv->divisor,
                          .division = division_by(conv->divisor)};
    for (int i = 0; i < conv->size * conv->size; i++)
        if (conv->taps[i])
            kernel.taps[kernel.count++] = (LightTap){i / conv->size, i % conv->size * scan->pixel,
                                                     (uint16_t)conv->taps[i] * 0x10001U};
    scan_keep_rows(scan, conv->size);
    while (scan_next(scan)) {
        if (!scan_is_ready(scan))
            continue;
        light_row(scan_target(scan), line_buffer_rows(&scan->loaded), scan->size, scan->ahead,
                  &kernel);
        scan_finish(scan);
    }
}

void PER_ISA(stencil_conv)(StencilScan *scan)
{
    if (!format_is_16bit(scan->format) && is_light(scan->stencil))
        light_conv(scan);
    else
        FOR_SAMPLE_SIZE(scan->format, conv, scan);
}

/* ---- Sobel ---- */

/* At 8 bits, the casts let the compiler work in 16. */
HOST_DEVICE int magnitude(int x, bool is_16bit)
{
    const int16_t narrow = (int16_t)x, opposite = (int16_t)-x;
    return is_16bit ? imax(x, -x) : narrow > opposite ? narrow : opposite;
}

HOST_DEVICE void sobel_row(void *restrict to, uint8_t *const *rows, size_t size, size_t pixel,
                           bool is_16bit)
{
    const uint8_t *above = rows[0], *own = rows[1], *below = rows[2];
    const size_t step = pixel >> is_16bit;
    for (size_t i = 0; i < size >> is_16bit; i++) {
        const int falling =
            sample_get(below, i + 2 * step, is_16bit) - sample_get(above, i, is_16bit);
        const int rising =
            sample_get(above, i + 2 * step, is_16bit) - sample_get(below, i, is_16bit);
        const int across = sample_get(own, i + 2 * step, is_16bit) - sample_get(own, i, is_16bit);
        const int down =
            sample_get(below, i + step, is_16bit) - sample_get(above, i + step, is_16bit);
        const int strength = magnitude(falling + rising + 2 * across, is_16bit) +
                             magnitude(falling - rising + 2 * down, is_16bit);
        const int16_t narrow = (int16_t)strength;
        sample_set(to, i, is_16bit, is_16bit ? imin(strength, 65535) : narrow < 255 ? narrow : 255);
    }
}

void PER_ISA(stencil_sobel)(StencilScan *scan)
{
    scan_keep_rows(scan, 3);
    while (scan_next(scan)) {
        if (!scan_is_ready(scan))
            continue;
        FOR_SAMPLE_SIZE(scan->format, sobel_row, scan_target(scan), line_buffer_rows(&scan->loaded),
                        scan->size, scan->pixel);
        scan_finish(scan);
    }
}
