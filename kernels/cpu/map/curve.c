/* Curves on rows. Whole vectors take the cheapest form that the curve has; the rest, its table. */
#include "kernels/cpu/rows.h"
#include "kernels/cpu/samples.h"
#include "kernels/pixel.h"

/* What a vector function needs, in locals that no store to the row can be thought to change. */
typedef struct Operands {
    Vector v[16];
    float gain, offset;
} Operands;

typedef Vector VectorFunction(Vector x, const Operands *operands);

enum { LO, WIDTH, KEEP_INSIDE, FLIP_INSIDE, KEEP_OUTSIDE, FLIP_OUTSIDE };

HOST_DEVICE Operands band_operands(const Curve *curve, bool is_16bit)
{
    Operands band;
    band.v[LO] = samples_repeat(curve->lo, is_16bit);
    band.v[WIDTH] = samples_repeat(curve->hi - curve->lo, is_16bit);
    band.v[KEEP_INSIDE] = samples_repeat(curve->inside.keep ^ curve->outside.keep, is_16bit);
    band.v[FLIP_INSIDE] = samples_repeat(curve->inside.flip ^ curve->outside.flip, is_16bit);
    band.v[KEEP_OUTSIDE] = samples_repeat(curve->outside.keep, is_16bit);
    band.v[FLIP_OUTSIDE] = samples_repeat(curve->outside.flip, is_16bit);
    return band;
}

HOST_DEVICE Vector outside_levels(Vector x, const Operands *band)
{
    return (x & band->v[KEEP_OUTSIDE]) ^ band->v[FLIP_OUTSIDE];
}

/* What is done inside the band is held as its difference from what is done outside. */
HOST_DEVICE Vector pick_levels(Vector inside, Vector x, const Operands *band)
{
    return outside_levels(x, band) ^ (inside & ((x & band->v[KEEP_INSIDE]) ^ band->v[FLIP_INSIDE]));
}

HOST_DEVICE Vector band_bytes(Vector x, const Operands *band)
{
    return pick_levels((Vector)((Bytes)x - (Bytes)band->v[LO] <= (Bytes)band->v[WIDTH]), x, band);
}

HOST_DEVICE Vector band_words(Vector x, const Operands *band)
{
    return pick_levels((Vector)((Words)x - (Words)band->v[LO] <= (Words)band->v[WIDTH]), x, band);
}

#ifdef SIMD
HOST_DEVICE Vector affine_ints(Vector x, const Operands *line)
{
    return SIMD(cvtps_epi32)(SIMD(fmadd_ps)(SIMD(cvtepi32_ps)(x), SIMD(set1_ps)(line->gain),
                                            SIMD(set1_ps)(line->offset)));
}

HOST_DEVICE Vector affine_words(Vector x, const Operands *line)
{
    const Vector zero = {0};
    return SIMD(packus_epi32)(affine_ints(SIMD(unpacklo_epi16)(x, zero), line),
                              affine_ints(SIMD(unpackhi_epi16)(x, zero), line));
}

#if VECTOR_SIZE == 64
HOST_DEVICE Operands table_operands(const uint8_t *table)
{
    Operands parts;
    memcpy(parts.v, table, 256);
    return parts;
}

HOST_DEVICE Vector table_bytes(Vector x, const Operands *parts)
{
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(x),
                                  _mm512_permutex2var_epi8(parts->v[0], x, parts->v[1]),
                                  _mm512_permutex2var_epi8(parts->v[2], x, parts->v[3]));
}
#else
HOST_DEVICE Vector affine_bytes(Vector x, const Operands *line)
{
    Vector quarters[4];
    for (int i = 0; i < 4; i++) {
        const Vector widen =
            _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3) | _mm256_set1_epi32((int)0xffffff00 | 4 * i);
        quarters[i] = affine_ints(_mm256_shuffle_epi8(x, widen), line);
    }
    return _mm256_packus_epi16(_mm256_packs_epi32(quarters[0], quarters[1]),
                               _mm256_packs_epi32(quarters[2], quarters[3]));
}

/*
 * A shuffle looks up 16 entries, and gives 0 for a negative index. So each half of the table is
 * held as the differences between its parts, which add up (by xor) until the index runs out.
 */
HOST_DEVICE Operands table_operands(const uint8_t *table)
{
    Operands parts;
    for (size_t i = 0; i < 16; i++) {
        parts.v[i] = vector_repeat_lane(table + 16 * i);
        if (i % 8)
            parts.v[i] ^= vector_repeat_lane(table + 16 * (i - 1));
    }
    return parts;
}

HOST_DEVICE Vector table_bytes(Vector x, const Operands *parts)
{
    Vector index = x & samples_repeat(0x7f, false), low = {0}, high = {0};
    for (int i = 0; i < 8; i++) {
        low ^= _mm256_shuffle_epi8(parts->v[i], index);
        high ^= _mm256_shuffle_epi8(parts->v[i + 8], index);
        index = _mm256_sub_epi8(index, samples_repeat(16, false));
    }
    return _mm256_blendv_epi8(low, high, x);
}
#endif
#endif

/* Returns the bytes done. */
HOST_DEVICE size_t each_vector(uint8_t *to, const uint8_t *from, size_t size, imgpipe_format format,
                               VectorFunction *function, const Operands operands)
{
    const size_t whole = size - size % VECTOR_SIZE;
    if (format_has_alpha(format)) {
        const Vector alpha = alpha_mask(format);
        for (size_t i = 0; i < whole; i += VECTOR_SIZE) {
            const Vector x = vector_load(from + i);
            vector_store(to + i, vector_select(alpha, x, function(x, &operands)));
        }
    } else {
#pragma GCC unroll 2
        for (size_t i = 0; i < whole; i += VECTOR_SIZE)
            vector_store(to + i, function(vector_load(from + i), &operands));
    }
    return whole;
}

static size_t curve_vectors(void *to, const void *from, size_t size, const Step *step)
{
    const Curve *curve = &step->curve;
    const imgpipe_format format = step->in;
    const bool is_16bit = format_is_16bit(format);
    if (curve->form == CURVE_PIECE)
        return each_vector(to, from, size, format, outside_levels, band_operands(curve, is_16bit));
    if (curve->form == CURVE_BAND)
        return is_16bit
                   ? each_vector(to, from, size, format, band_words, band_operands(curve, true))
                   : each_vector(to, from, size, format, band_bytes, band_operands(curve, false));
#ifdef SIMD
    Operands line;
    line.gain = curve->gain;
    line.offset = curve->offset;
    if (curve->form == CURVE_AFFINE && is_16bit)
        return each_vector(to, from, size, format, affine_words, line);
#if VECTOR_SIZE == 32
    if (curve->form == CURVE_AFFINE)
        return each_vector(to, from, size, format, affine_bytes, line);
#endif
    if (!is_16bit)
        return each_vector(to, from, size, format, table_bytes, table_operands(curve->table));
#endif
    return 0;
}

/* A mask from 16 bits. */
static void narrow_band(uint8_t *to, const uint16_t *from, size_t count, const Curve curve)
{
    const uint16_t width = curve.hi - curve.lo;
    for (size_t i = 0; i < count; i++) {
        const uint16_t x = from[i];
        to[i] = (uint8_t)((uint16_t)(x - curve.lo) <= width
                              ? (x & curve.inside.keep) ^ curve.inside.flip
                              : (x & curve.outside.keep) ^ curve.outside.flip);
    }
}

/* As pixel_narrow, in 16 bits. */
static void narrow(uint8_t *restrict to, const uint16_t *from, size_t count)
{
    enum { HALF = 128, LAST = UINT16_MAX - HALF };
    for (size_t i = 0; i < count; i++) {
        const uint16_t x = (uint16_t)((from[i] < LAST ? from[i] : LAST) + HALF);
        to[i] = (uint8_t)((uint16_t)(x - (x >> 8)) >> 8);
    }
}

HOST_DEVICE void look_up(void *to, const void *from, size_t first, size_t end, const Step *step,
                         bool from_16bit, bool to_16bit)
{
    const void *table = step->curve.table;
    const size_t alpha = format_has_alpha(step->in) ? (size_t)format_colours(step->in) : 0;
    if (!alpha) {
#pragma GCC unroll 8
        for (size_t i = first; i < end; i++)
            sample_set(to, i, to_16bit,
                       sample_get(table, (size_t)sample_get(from, i, from_16bit), to_16bit));
        return;
    }
    for (size_t i = first; i < end; i++) {
        const int x = sample_get(from, i, from_16bit);
        sample_set(to, i, to_16bit,
                   (i & alpha) != alpha     ? sample_get(table, (size_t)x, to_16bit)
                   : from_16bit == to_16bit ? x
                                            : pixel_narrow(x));
    }
}

void PER_ISA(row_curve)(void *to, const void *from, size_t count, const Step *step)
{
    const size_t samples = count * (size_t)format_channels(step->in);
    if (!format_is_16bit(step->in))
        look_up(to, from, curve_vectors(to, from, samples, step), samples, step, false, false);
    else if (format_is_16bit(step->out))
        look_up(to, from, curve_vectors(to, from, 2 * samples, step) / 2, samples, step, true,
                true);
    else if (step->curve.form == CURVE_NARROW)
        narrow(to, from, samples);
    else if (step->curve.form == CURVE_BAND && !format_has_alpha(step->in))
        narrow_band(to, from, samples, step->curve);
    else
        look_up(to, from, 0, samples, step, true, false);
}
