/* Row kernels for a colour matrix. */
#include "kernels/cpu/rows.h"

/* With a source of its own, which might be the same memory, it would not vectorise. */
HOST_DEVICE void mix_in_place(void *pixels, size_t count, const Step step, bool is_fixed,
                              size_t red, size_t channels, bool is_16bit)
{
    for (size_t i = 0; i < count; i++) {
        const size_t at = i * channels;
        const int r = sample_get(pixels, at + red, is_16bit),
                  g = sample_get(pixels, at + 1, is_16bit),
                  b = sample_get(pixels, at + 2 - red, is_16bit);
        /* A store with gaps would not vectorise. */
        sample_set(pixels, at + channels - 1, is_16bit,
                   sample_get(pixels, at + channels - 1, is_16bit));
        for (size_t c = 0; c < 3; c++)
            sample_set(pixels, at + (red ? 2 - c : c), is_16bit,
                       is_fixed
                           ? pixel_mix_fixed(r, g, b, &step.k[4 * c])
                           : pixel_mix_float(r, g, b, &step.mix[4 * c], is_16bit ? 65535 : 255));
    }
}

/* One row of the matrix, for pixels whose colours are in pairs of 16 bits. */
typedef struct MixRow {
    Vector first_two, third;
    VecI32 offset;
} MixRow;

HOST_DEVICE MixRow weights_of(const int32_t row[4], size_t red)
{
    return (MixRow){repeat_pair_i16(row[red], row[1]), repeat_pair_i16(row[2 - red], 0),
                    (VecI32){0} + (row[3] + (1 << (MIX_SHIFT - 1)))};
}

HOST_DEVICE VecI32 weigh(MixRow weights, Vector first_two, Vector third)
{
    return (dot_pairs_i16(first_two, weights.first_two) + dot_pairs_i16(third, weights.third) +
            weights.offset) >>
           MIX_SHIFT;
}

/* A block mixes four pixels, and packs them channel by channel. Returns the pixels done. */
HOST_DEVICE size_t mix_vectors(uint8_t *to, const uint8_t *from, size_t count, const Step *step,
                               size_t channels)
{
    enum { PIXELS = VECTOR_SIZE / 4, ZERO = 0x80 };
    uint8_t first_two[BLOCK_SIZE], third[BLOCK_SIZE], interleaved[BLOCK_SIZE];
    for (size_t i = 0; i < BLOCK_SIZE; i++) {
        first_two[i] = (uint8_t)(i % 2 ? ZERO : i / 4 * channels + i % 4 / 2);
        third[i] = (uint8_t)(i % 4 ? ZERO : i / 4 * channels + 2);
        interleaved[i] = (uint8_t)(i % channels * 4 + i / channels);
    }
    const Vector orders[3] = {repeat_block(first_two), repeat_block(third),
                              repeat_block(interleaved)};
    const size_t red = format_is_bgr(step->in) ? 2 : 0;
    const MixRow rows[3] = {weights_of(&step->k[4 * red], red), weights_of(&step->k[4], red),
                            weights_of(&step->k[4 * (2 - red)], red)};
    size_t x = 0;
    for (; (x + PIXELS - 4) * channels + BLOCK_SIZE <= count * channels; x += PIXELS) {
        const size_t at = x * channels;
        prefetch(from + at);
        prefetch(to + at);
        const Vector pixels = channels == 4 ? vector_load(from + at) : load_blocks(from + at, 12);
        const Vector a = shuffle_blocks(pixels, orders[0]);
        const Vector b = shuffle_blocks(pixels, orders[1]);
        const Vector planes =
            pack_i16_to_u8(pack_i32_to_i16(weigh(rows[0], a, b), weigh(rows[1], a, b)),
                           pack_i32_to_i16(weigh(rows[2], a, b), (VecI32)((VecU32)pixels >> 24)));
        if (channels == 4)
            vector_store(to + at, shuffle_blocks(planes, orders[2]));
        else
            store_three_quarters(to + at, shuffle_blocks(planes, orders[2]));
    }
    return x;
}

HOST_DEVICE void mix_fixed(uint8_t *to, const uint8_t *from, size_t count, const Step *step,
                           size_t channels)
{
    const size_t done = HAS_SIMD ? mix_vectors(to, from, count, step, channels) : 0;
    uint8_t *rest =
        memmove(to + done * channels, from + done * channels, (count - done) * channels);
    if (format_is_bgr(step->in))
        mix_in_place(rest, count - done, *step, true, 2, channels, false);
    else
        mix_in_place(rest, count - done, *step, true, 0, channels, false);
}

void PER_ISA(row_mix_fixed)(void *to, const void *from, size_t count, const Step *step)
{
    if (format_has_alpha(step->in))
        mix_fixed(to, from, count, step, 4);
    else
        mix_fixed(to, from, count, step, 3);
}

void PER_ISA(row_mix_float)(void *to, const void *from, size_t count, const Step *step)
{
    memmove(to, from, count * (size_t)format_pixel_size(step->in));
    if (format_is_bgr(step->in))
        FOR_FORMAT(step->in, 3, 4, mix_in_place, to, count, *step, false, 2);
    else
        FOR_FORMAT(step->in, 3, 4, mix_in_place, to, count, *step, false, 0);
}
