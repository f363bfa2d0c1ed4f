/* Arithmetic on two images. */
#include "kernels/cpu/pass.h"
#include "kernels/cpu/samples.h"

/* The samples that lie `shift` bits up in each lane of 32. */
HOST_DEVICE VecF32 floats_at(Vector samples, int shift, uint32_t max)
{
    return __builtin_convertvector((VecI32)((VecU32)samples >> shift & max), VecF32);
}

/* No sample leaves its lane, so nothing is shuffled. */
HOST_DEVICE Vector combine_floats(Vector a, Vector b, Combine combine, bool is_16bit)
{
    const uint32_t max = is_16bit ? UINT16_MAX : UINT8_MAX;
    VecU32 result = {0};
    for (int shift = 0; shift < 32; shift += 8 << is_16bit) {
        const VecF32 own = floats_at(a, shift, max), other = floats_at(b, shift, max);
        const VecF32 exact =
            combine.kind == COMBINE_MULTIPLY ? 1.0F / 65535 * own * other
            : combine.kind == COMBINE_DIVIDE
                ? own * (float)max / other
                : multiply_add_f32(own, combine.own_weight, other * combine.other_weight);
        result |= (VecU32)round_to_i32(exact) << shift;
    }
    return (Vector)result;
}

/* round(a * b / 255) */
HOST_DEVICE VecU16 multiply_levels(VecU16 a, VecU16 b)
{
    return multiply_high_u16(a * b + 128, (VecU16){0} + 257);
}

HOST_DEVICE Vector combine_vectors(Vector a, Vector b, Combine combine, bool is_16bit)
{
    const Vector least = samples_min(a, b, is_16bit), most = samples_max(a, b, is_16bit);
    switch (combine.kind) {
    case COMBINE_SUBTRACT:
        return samples_subtract(a, least, is_16bit);
    case COMBINE_SUBTRACT_FROM:
        return samples_subtract(b, least, is_16bit);
    case COMBINE_ABSDIFF:
        return samples_subtract(most, least, is_16bit);
    case COMBINE_ADD: /* no sum carries into the next sample */
        return (Vector)((VecU32)a + (VecU32)samples_min(~a, b, is_16bit));
    case COMBINE_MIN:
        return least;
    case COMBINE_MAX:
        return most;
    case COMBINE_MULTIPLY:
        return is_16bit ? combine_floats(a, b, combine, true)
                        : (Vector)(multiply_levels((VecU16)a & 255, (VecU16)b & 255) |
                                   multiply_levels((VecU16)a >> 8, (VecU16)b >> 8) << 8);
    case COMBINE_DIVIDE:
        return combine_floats(least, samples_max(b, samples_repeat(1, is_16bit), is_16bit), combine,
                              is_16bit);
    default:
        return combine_floats(a, b, combine, is_16bit);
    }
}

HOST_DEVICE void combine_at(size_t at, uint8_t *to, const uint8_t *own, const uint8_t *other,
                            Combine combine, bool is_16bit)
{
    vector_store(to + at, combine_vectors(vector_load(own + at), vector_load(other + at), combine,
                                          is_16bit));
}

HOST_DEVICE void combine_as(CombineKind kind, uint8_t *restrict to, const uint8_t *own,
                            const uint8_t *other, size_t size, Combine combine, bool is_16bit)
{
    combine.kind = kind; /* now a constant */
    if (size < VECTOR_SIZE || (!HAS_SIMD && kind >= COMBINE_MULTIPLY)) {
        for (size_t i = 0; i < size >> is_16bit; i++)
            sample_set(to, i, is_16bit,
                       combine_level(combine, sample_get(own, i, is_16bit),
                                     sample_get(other, i, is_16bit), is_16bit ? 65535 : 255));
        return;
    }
    /* The first and the last vector overlap their neighbours, so that those are stored aligned. */
    const size_t last = size - VECTOR_SIZE;
    combine_at(0, to, own, other, combine, is_16bit);
#pragma GCC unroll 2
    for (size_t at = -(uintptr_t)to % VECTOR_SIZE; at < last; at += VECTOR_SIZE) {
        combine_at(at, to, own, other, combine, is_16bit);
    }
    combine_at(last, to, own, other, combine, is_16bit);
}

static void combine_row(uint8_t *to, const uint8_t *own, const uint8_t *other, imgpipe_shape shape,
                        Combine combine)
{
#define CASE(kind)                                                                                 \
    case kind:                                                                                     \
        FOR_SAMPLE_SIZE(shape.format, combine_as, kind, to, own, other, shape_row_size(shape),     \
                        combine);                                                                  \
        break
    switch (combine.kind) {
        CASE(COMBINE_SUBTRACT);
        CASE(COMBINE_SUBTRACT_FROM);
        CASE(COMBINE_ABSDIFF);
        CASE(COMBINE_ADD);
        CASE(COMBINE_MIN);
        CASE(COMBINE_MAX);
        CASE(COMBINE_MULTIPLY);
        CASE(COMBINE_DIVIDE);
        CASE(COMBINE_BLEND);
    }
}

static void run_share(const Pass *pass, Share share)
{
    const imgpipe_shape shape = pass->to.shape;
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        const uint8_t *own = view_row(&pass->from, y);
        uint8_t *to = view_row(&pass->to, y);
        combine_row(to, own, view_row(&pass->other, y), shape, pass->kernel->combine);
        if (format_has_alpha(shape.format))
            PER_ISA(row_copy_alpha)(to, own, shape_row_size(shape), shape.format);
        pass_stored(pass, 0, y, (size_t)shape.width);
    }
}

const CpuKernel PER_ISA(cpu_combine) = {.phases = {run_share}};
