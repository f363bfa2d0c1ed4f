/* Row kernels that mix a pixel's channels. */
#include "kernels/cpu/rows.h"
#include "kernels/cpu/samples.h"
#include "kernels/pixel.h"

/*
 * Gray for VECTOR_SIZE pixels of three bytes. A block does four pixels at a time, and takes
 * them so that the packing at the end leaves its sixteen in order.
 */
HOST_DEVICE Vector gray_vector(const uint8_t *from, Vector negated01, Vector halves2)
{
    static const int8_t pairs[16] = {0, -64, 1, -64, 3, -64, 4,  -64,
                                     6, -64, 7, -64, 9, -64, 10, -64};
    static const int8_t thirds[16] = {2, -64, 2, -64, 5,  -64, 5,  -64,
                                      8, -64, 8, -64, 11, -64, 11, -64};
    VecI32 sums[4];
    for (size_t i = 0; i < 4; i++) {
        const uint8_t early = i == 3 ? 4 : 0; /* the last load must end where the pixels do */
        const Vector pixels = load_blocks(from + 12 * i - early, 48);
        const Vector c01 = shuffle_blocks(pixels, (Vector)((VecU8)repeat_block(pairs) + early));
        const Vector c2 = shuffle_blocks(pixels, (Vector)((VecU8)repeat_block(thirds) + early));
        sums[i] = (dot_pairs_i16(c2, halves2) - dot_pairs_i16(c01, negated01)) >> (GRAY_SHIFT - 1);
    }
    /* The last bit is shifted out, with rounding, once twice as many fit in a vector. */
    const Vector half = samples_repeat(1 << 14, true);
    return pack_i16_to_u8(multiply_rounded_i16(pack_i32_to_i16(sums[0], sums[1]), half),
                          multiply_rounded_i16(pack_i32_to_i16(sums[2], sums[3]), half));
}

/* Returns whether the vector code could do the row. */
static bool gray_vectors(uint8_t *to, const uint8_t *from, size_t count, const int32_t weights[3])
{
    /* Negated or in two halves, 16 bits also hold a weight of 1, which takes out a channel. */
    for (int c = 0; c < 3; c++)
        if (weights[c] <= INT16_MIN || weights[c] > -INT16_MIN)
            return false;
    if (!HAS_SIMD || count < VECTOR_SIZE)
        return false;
    const Vector negated01 = repeat_pair_i16(-weights[0], -weights[1]);
    const Vector halves2 = repeat_pair_i16(weights[2] / 2, weights[2] - weights[2] / 2);
    for (size_t i = 0; i < count; i += VECTOR_SIZE) {
        const size_t x = size_min(i, count - VECTOR_SIZE); /* the last vector overlaps */
        for (size_t line = 0; line < 3 * sizeof(Vector); line += CACHE_LINE)
            prefetch(from + 3 * x + line);
        vector_store(to + x, gray_vector(from + 3 * x, negated01, halves2));
    }
    return true;
}

HOST_DEVICE void gray_pixels(void *restrict to, const void *restrict from, size_t count,
                             const int32_t *restrict weights, bool keep_alpha, size_t channels,
                             bool is_16bit)
{
    const size_t out_channels = keep_alpha && channels == 4 ? 2 : 1;
    if (channels == 3 && !is_16bit && gray_vectors(to, from, count, weights))
        return;
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * channels;
        sample_set(to, i * out_channels, is_16bit,
                   pixel_gray(sample_get(from, at, is_16bit), sample_get(from, at + 1, is_16bit),
                              sample_get(from, at + 2, is_16bit), weights, is_16bit ? 65535 : 255));
        if (out_channels == 2)
            sample_set(to, 2 * i + 1, is_16bit, sample_get(from, at + 3, is_16bit));
    }
}

void PER_ISA(row_gray)(void *to, const void *from, size_t count, const Step *step)
{
    FOR_FORMAT(step->in, 3, 4, gray_pixels, to, from, count, step->k, true);
}

void PER_ISA(row_copy_alpha)(uint8_t *to, const uint8_t *from, size_t size, imgpipe_format format)
{
    const Vector alpha = alpha_mask(format);
    size_t i = 0;
    for (; i + VECTOR_SIZE <= size; i += VECTOR_SIZE)
        vector_store(to + i, vector_select(alpha, vector_load(from + i), vector_load(to + i)));
    for (; i < size; i++)
        to[i] = ((VecU8)alpha)[i % VECTOR_SIZE] ? from[i] : to[i];
}

HOST_DEVICE void take_channel(void *restrict to, const void *restrict from, size_t count,
                              size_t channel, size_t channels, bool is_16bit)
{
    for (size_t i = 0; i < count; i++)
        sample_set(to, i, is_16bit, sample_get(from, i * channels + channel, is_16bit));
}

void PER_ISA(row_alpha)(void *to, const void *from, size_t count, const Step *step)
{
    if (format_colours(step->in) == 1)
        FOR_DEPTH(step->in, 2, take_channel, to, from, count, 1);
    else
        FOR_DEPTH(step->in, 4, take_channel, to, from, count, 3);
}

void PER_ISA(row_luma)(void *luma, const void *from, size_t count, imgpipe_format format)
{
    const bool bgr = format_is_bgr(format);
    const int32_t weights[3] = {bgr ? LUMA_B : LUMA_R, LUMA_G, bgr ? LUMA_R : LUMA_B};
    if (format_colours(format) == 1)
        FOR_FORMAT(format, 1, 2, take_channel, luma, from, count, 0);
    else
        FOR_FORMAT(format, 3, 4, gray_pixels, luma, from, count, weights, false);
}

HOST_DEVICE void set_luma(void *pixels, size_t count, const void *restrict luma,
                          const void *restrict new_luma, size_t red, size_t channels, bool is_16bit)
{
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * channels;
        const int last = sample_get(pixels, at + channels - 1, is_16bit);
        /* A store with gaps would not vectorise. */
        sample_set(pixels, at + channels - 1, is_16bit, last);
        if (channels < 3) {
            sample_set(pixels, at, is_16bit, sample_get(new_luma, i, is_16bit));
            continue;
        }
        int r = sample_get(pixels, at + red, is_16bit), g = sample_get(pixels, at + 1, is_16bit),
            b = sample_get(pixels, at + 2 - red, is_16bit);
        pixel_set_luma(&r, &g, &b, sample_get(luma, i, is_16bit), sample_get(new_luma, i, is_16bit),
                       is_16bit ? 65535 : 255);
        sample_set(pixels, at + red, is_16bit, r);
        sample_set(pixels, at + 1, is_16bit, g);
        sample_set(pixels, at + 2 - red, is_16bit, b);
    }
}

void PER_ISA(row_set_luma)(void *to, const void *from, size_t count, imgpipe_format format,
                           const void *luma, const void *new_luma)
{
    memmove(to, from, count * (size_t)format_pixel_size(format));
    if (format_is_bgr(format))
        FOR_FORMAT(format, 3, 4, set_luma, to, count, luma, new_luma, 2);
    else
        FOR_ANY_FORMAT(format, set_luma, to, count, luma, new_luma, 0);
}

/* In three passes, since a table in the middle would keep the other two from vectorising. */
void PER_ISA(row_luma_curve)(void *to, const void *from, size_t count, const Step *step)
{
    uint8_t luma[ROW_MAX_PIXELS], new_luma[ROW_MAX_PIXELS];
    const Step on_gray = {STEP_CURVE, IMGPIPE_GRAY8, IMGPIPE_GRAY8, .curve = step->curve};
    PER_ISA(row_luma)(luma, from, count, step->in);
    PER_ISA(row_curve)(new_luma, luma, count, &on_gray);
    PER_ISA(row_set_luma)(to, from, count, step->in, luma, new_luma);
}

/* Compares at the samples' own width, which pixel_in_range's ints would not let the compiler do. */
HOST_DEVICE void in_range_pixels(uint8_t *restrict to, const void *restrict from, size_t count,
                                 const int32_t *restrict bounds, size_t channels, bool is_16bit)
{
    for (size_t i = 0; i < count; i++) {
        uint8_t inside = 0xff;
        for (size_t c = 0; c < channels; c++) {
            const int above = sample_get(from, i * channels + c, is_16bit) - bounds[c];
            const int width = bounds[3 + c] - bounds[c];
            inside &=
                (is_16bit ? (uint16_t)above <= (uint16_t)width : (uint8_t)above <= (uint8_t)width)
                    ? 0xff
                    : 0;
        }
        to[i] = inside;
    }
}

void PER_ISA(row_in_range)(void *to, const void *from, size_t count, const Step *step)
{
    FOR_DEPTH(step->in, 3, in_range_pixels, to, from, count, step->k);
}

HOST_DEVICE void flatten_pixels(void *restrict to, const void *restrict from, size_t count,
                                const int32_t *restrict background, size_t channels, bool is_16bit)
{
    const size_t colours = channels - 1;
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < colours; c++)
            sample_set(to, i * colours + c, is_16bit,
                       pixel_flatten(sample_get(from, i * channels + c, is_16bit),
                                     sample_get(from, i * channels + colours, is_16bit),
                                     background[c], is_16bit ? 65535 : 255));
}

void PER_ISA(row_flatten)(void *to, const void *from, size_t count, const Step *step)
{
    FOR_FORMAT(step->in, 2, 4, flatten_pixels, to, from, count, step->k);
}
