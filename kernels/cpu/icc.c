/* Converts to sRGB. It is mostly look-ups, which gathers do no faster than plain loads. */
#include "kernels/icc.h"

#include "kernels/cpu/pass.h"

typedef int32_t I32x4 __attribute__((vector_size(sizeof(IccLight)), may_alias));

/* icc_by_matrix at 8 bits, a step at a time, so that the sums and the clamps are of vectors. */
HOST_DEVICE void mix_lights(uint8_t *to, const uint8_t *from, size_t count, const uint8_t *data,
                            size_t red, size_t channels)
{
    enum { CHUNK = 128 };
    const I32x4 *lights = (const I32x4 *)data;
    const uint8_t *encoded = (const uint8_t *)(lights + (ptrdiff_t)3 * 256);
    const I32x4 *first = lights + red * 256, *last = lights + (2 - red) * 256;
    _Alignas(CACHE_LINE) int32_t sums[4 * CHUNK] = {0};
    uint16_t steps[4 * CHUNK];
    for (size_t some; count; count -= some, from += some * channels, to += some * channels) {
        some = size_min(count, CHUNK);
#pragma GCC unroll 4
        for (size_t i = 0; i < some; i++) {
            const uint8_t *pixel = from + i * channels;
            ((I32x4 *)sums)[i] = first[pixel[0]] + (lights + 256)[pixel[1]] + last[pixel[2]];
        }
        for (size_t i = 0; i < COUNT_OF(sums); i++)
            steps[i] = (uint16_t)icc_nearest_step(sums[i]);
#pragma GCC unroll 4
        for (size_t i = 0; i < some; i++) {
            uint8_t *pixel = to + i * channels;
            pixel[red] = encoded[steps[4 * i]];
            pixel[1] = encoded[steps[4 * i + 1]];
            pixel[2 - red] = encoded[steps[4 * i + 2]];
            if (channels == 4)
                pixel[3] = from[4 * i + 3];
        }
    }
}

HOST_DEVICE void convert_row(void *to, const void *from, size_t count, IccTables tables, size_t red,
                             int channels, bool is_16bit)
{
    const int colours = channels < 3 ? 1 : 3;
    const size_t order[3] = {red, 1, 2 - red};
    if (colours == 3 && !is_16bit && tables.kind == ICC_MATRIX) {
        if (red)
            mix_lights(to, from, count, tables.data, 2, (size_t)channels);
        else
            mix_lights(to, from, count, tables.data, 0, (size_t)channels);
        return;
    }
    for (size_t at = 0; at < count * channels; at += channels) {
        int levels[3];
        for (int c = 0; c < colours; c++)
            levels[c] = sample_get(from, at + order[c], is_16bit);
        icc_pixel(levels, tables, colours, is_16bit);
        for (int c = 0; c < colours; c++)
            sample_set(to, at + order[c], is_16bit, levels[c]);
        if (channels > colours)
            sample_set(to, at + colours, is_16bit, sample_get(from, at + colours, is_16bit));
    }
}

static void run_share(const Pass *pass, Share share)
{
    const IccTables *tables = pass->numbers->icc;
    const imgpipe_shape shape = pass->to.shape;
    const size_t width = (size_t)shape.width, red = (size_t)channel_of(shape.format, 0);
    const int bottom = share_start(share, share.index + 1, shape.height);
    for (int y = share_start(share, share.index, shape.height); y < bottom; y++) {
        uint8_t *to = view_row(&pass->to, y);
        const uint8_t *from = view_row(&pass->from, y);
        if (tables)
            FOR_ANY_FORMAT(shape.format, convert_row, to, from, width, *tables, red);
        else if (to != from)
            memcpy(to, from, shape_row_size(shape));
        pass_stored(pass, 0, y, width);
    }
}

const CpuKernel PER_ISA(cpu_icc) = {.phases = {run_share}};
