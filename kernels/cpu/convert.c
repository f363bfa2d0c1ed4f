/* To another layout, and 8 bits to 16. Both only move bytes, since x * 257 is x twice. */
#include "kernels/cpu/pick.h"

static Pattern conversion(imgpipe_format from, imgpipe_format to)
{
    Pattern pattern = {(size_t)format_pixel_size(to), (size_t)format_pixel_size(from), {0}};
    const int from_size = format_sample_size(from), to_size = format_sample_size(to);
    for (int i = 0; i < format_pixel_size(to); i++) {
        const int source = format_source_channel(from, to, i / to_size);
        pattern.bytes[i] = (uint8_t)(source * from_size + i % from_size);
    }
    return pattern;
}

/* Gray to RGB, for vectors of at most 32 bytes: then one block of the source covers each. */
static void triple(uint8_t *restrict to, const uint8_t *restrict from, size_t count)
{
    uint8_t order[3 * VECTOR_SIZE];
    for (size_t i = 0; i < sizeof(order); i++)
        order[i] = (uint8_t)(i / 3 - i / VECTOR_SIZE * VECTOR_SIZE / 3);

    size_t x = 0;
    for (; HAS_SIMD && x + VECTOR_SIZE + BLOCK_SIZE <= count; x += VECTOR_SIZE) {
#pragma GCC unroll 3
        for (size_t i = 0; i < sizeof(order); i += VECTOR_SIZE) {
            const Vector grays = load_blocks(from + x + i / 3, 0);
            prefetch(to + 3 * x + i);
            vector_store(to + 3 * x + i, shuffle_blocks(grays, vector_load(order + i)));
        }
    }
    for (; x < count; x++)
        to[3 * x] = to[3 * x + 1] = to[3 * x + 2] = from[x];
}

static void convert_band(const Pass *pass, Band band, void *scratch)
{
    const Pattern pattern = conversion(pass->from.shape.format, pass->to.shape.format);
    /* Where a picker's shuffles have only 16 bytes, whole vectors do better on the usual case. */
    const bool triples = SHUFFLE_SIZE == (int)BLOCK_SIZE && pattern.span == 1 && pattern.count == 3;
    if (!triples)
        PER_ISA(picker_plan_evenly)(scratch, band.width, (ptrdiff_t)pattern.span, &pattern);
    for (int y = band.top; y < band.bottom; y++) {
        uint8_t *to = view_pixel(&pass->to, band.left, y);
        const uint8_t *from = view_pixel(&pass->from, band.left, y);
        if (triples)
            triple(to, from, (size_t)band.width);
        else
            PER_ISA(pick)(scratch, to, from);
        pass_stored(pass, band.left, y, (size_t)band.width);
    }
}

static void convert(const Pass *pass, Share share)
{
    each_band(pass, share, BAND_PIXELS, convert_band);
}

static size_t scratch_size(const Pass *pass)
{
    (void)pass;
    return sizeof(Picker);
}

const CpuKernel PER_ISA(cpu_convert) = {scratch_size, {convert}};
