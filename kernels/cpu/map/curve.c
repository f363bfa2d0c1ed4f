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
    return pick_levels((Vector)((VecU8)x - (VecU8)band->v[LO] <= (VecU8)band->v[WIDTH]), x, band);
}

HOST_DEVICE Vector band_words(Vector x, const Operands *band)
{
    return pick_levels((Vector)((VecU16)x - (VecU16)band->v[LO] <= (VecU16)band->v[WIDTH]), x,
                       band);
}

HOST_DEVICE VecI32 affine_ints(Vector x, const Operands *line)
{
    const VecF32 levels = __builtin_convertvector((VecI32)x, VecF32);
    return round_to_i32(multiply_add_f32(levels, line->gain, line->offset - (VecF32){0}));
}

HOST_DEVICE Vector affine_words(Vector x, const Operands *line)
{
    const Vector zero = {0};
    return pack_i32_to_u16(affine_ints(interleave_low(x, zero, 2), line),
                           affine_ints(interleave_high(x, zero, 2), line));
}

HOST_DEVICE Vector affine_bytes(Vector x, const Operands *line)
{
    VecU32 widen; /* a block's first four bytes, each with three zeros */
    for (uint32_t i = 0; i < VECTOR_SIZE / 4; i++)
        widen[i] = 0xffffff00 | i % 4;
    VecI32 quarters[4];
    for (uint32_t i = 0; i < 4; i++)
        quarters[i] = affine_ints(shuffle_blocks(x, (Vector)(widen + 4 * i)), line);
    return pack_i16_to_u8(pack_i32_to_i16(quarters[0], quarters[1]),
                          pack_i32_to_i16(quarters[2], quarters[3]));
}

enum { NEGATE, AMOUNT };

/* To add with saturation is to subtract from the negative. */
HOST_DEVICE Vector offset_bytes(Vector x, const Operands *shift)
{
    const Vector flip = shift->v[NEGATE];
    return (Vector)subtract_saturated_u8((VecU8)(x ^ flip), (VecU8)shift->v[AMOUNT]) ^ flip;
}

HOST_DEVICE Vector table_bytes(Vector x, const Operands *table)
{
    return look_up_u8(x, table->v);
}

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
    if (!HAS_SIMD)
        return 0;
    Operands operands;
    operands.gain = curve->gain;
    operands.offset = curve->offset;
    if (is_16bit)
        return curve->form == CURVE_AFFINE
                   ? each_vector(to, from, size, format, affine_words, operands)
                   : 0;
    if (curve->form == CURVE_AFFINE && curve->gain == 1 && curve->offset == rintf(curve->offset)) {
        operands.v[NEGATE] = samples_repeat(curve->offset > 0 ? UINT8_MAX : 0, false);
        operands.v[AMOUNT] = samples_repeat((int)fminf(fabsf(curve->offset), UINT8_MAX), false);
        return each_vector(to, from, size, format, offset_bytes, operands);
    }
    /* Shuffles of more than a block make a table the quicker way. */
    if (curve->form == CURVE_AFFINE && SHUFFLE_SIZE == (int)BLOCK_SIZE)
        return each_vector(to, from, size, format, affine_bytes, operands);
    load_table(operands.v, curve->table);
    return each_vector(to, from, size, format, table_bytes, operands);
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

/* Stores that straddle cache lines are slower, so a long run begins with a few look-ups. */
static void curve_bytes(uint8_t *to, const uint8_t *from, size_t size, const Step *step)
{
    enum { LONG_RUN = 16384, RGBA = 4 }; /* the vectors must find alpha in its place */
    const size_t head = size < LONG_RUN ? 0 : -(uintptr_t)to % VECTOR_SIZE / RGBA * RGBA;
    look_up(to, from, 0, head, step, false, false);
    look_up(to, from, head + curve_vectors(to + head, from + head, size - head, step), size, step,
            false, false);
}

void PER_ISA(row_curve)(void *to, const void *from, size_t count, const Step *step)
{
    const size_t samples = count * (size_t)format_channels(step->in);
    if (!format_is_16bit(step->in))
        curve_bytes(to, from, samples, step);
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
