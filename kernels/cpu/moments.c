/* Each loop keeps its sums as narrow as a chunk allows, and the compiler makes vectors of them. */
#include "kernels/cpu/moments.h"

#include "kernels/cpu/rows.h"
#include "kernels/cpu/samples.h"

/* A multiple of every number of channels, so each lane stays with one of them. */
enum { LANES = 96 };

/* So many levels of 8 bits fit 16 bits, and the squares of so many of its Laplacians 31. */
enum { LEVELS_CHUNK = 256 * LANES, LAPLACIAN_CHUNK = 2048 };

static size_t add_lanes_8(ChannelSums *sums, const uint8_t *from, size_t count, size_t channels)
{
    uint16_t levels[LANES] = {0};
    uint32_t squares[LANES] = {0};
    size_t i = 0;
    for (; i + LANES <= count; i += LANES)
        for (size_t lane = 0; lane < LANES; lane++) {
            const uint16_t level = from[i + lane];
            levels[lane] += level;
            squares[lane] += (uint16_t)(level * level);
        }
    for (size_t c = 0; c < channels; c++)
        for (size_t lane = c; lane < LANES; lane += channels) {
            sums->levels[c] += levels[lane];
            sums->squares[c] += squares[lane];
        }
    return i;
}

HOST_DEVICE void add_pixels(ChannelSums *sums, const uint8_t *from, size_t width, size_t channels,
                            bool is_16bit)
{
    const size_t count = width * channels;
    size_t i = 0;
    while (!is_16bit && count - i >= LANES)
        i += add_lanes_8(sums, from + i, size_min(count - i, LEVELS_CHUNK), channels);
    ChannelSums rest = *sums;
    for (; i < count; i += channels)
        for (size_t c = 0; c < channels; c++) {
            const uint32_t level = (uint32_t)sample_get(from, i + c, is_16bit);
            rest.levels[c] += level;
            rest.squares[c] += (uint64_t)level * level;
        }
    *sums = rest;
}

static void add_levels(ChannelSums *sums, const void *row, size_t width, imgpipe_format format)
{
    FOR_ANY_FORMAT(format, add_pixels, sums, row, width);
}

HOST_DEVICE int laplacian_at(const uint8_t *const rows[3], size_t x, bool is_16bit)
{
    return sample_get(rows[0], x + 1, is_16bit) + sample_get(rows[2], x + 1, is_16bit) +
           sample_get(rows[1], x, is_16bit) + sample_get(rows[1], x + 2, is_16bit) -
           4 * sample_get(rows[1], x + 1, is_16bit);
}

HOST_DEVICE void add_laplacians(LaplacianSums *sums, const uint8_t *const rows[3], size_t width,
                                bool is_16bit)
{
    for (size_t start = 0; start < width; start += LAPLACIAN_CHUNK) {
        const size_t end = size_min(start + LAPLACIAN_CHUNK, width);
        int32_t values = 0, narrow_squares = 0;
        int64_t squares = 0;
        for (size_t x = start; x < end; x++) {
            const int value = laplacian_at(rows, x, is_16bit);
            values += is_16bit ? value : (int16_t)value;
            if (is_16bit)
                squares += (int64_t)value * value;
            else
                narrow_squares += (int16_t)value * (int16_t)value;
        }
        sums->values += values;
        sums->squares += (double)(squares + narrow_squares);
    }
}

static void add_laplacian(LaplacianSums *sums, const uint8_t *const rows[3], size_t width,
                          imgpipe_format format)
{
    FOR_SAMPLE_SIZE(format, add_laplacians, sums, rows, width);
}

const MomentKernels PER_ISA(moment_kernels) = {add_levels, add_laplacian};
