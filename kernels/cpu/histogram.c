/* Counts a row of samples into the lanes of a tally. */
#include "kernels/cpu/numbers.h"

HOST_DEVICE void count_pixels(uint32_t *counters, const void *from, size_t count, size_t channels,
                              bool is_16bit)
{
    const Tally layout = tally_layout(is_16bit ? 65536 : 256, channels);
    const size_t samples = count * channels;
    size_t i = 0;
    for (; i + MANY_LANES <= samples; i += MANY_LANES)
        for (size_t j = 0; j < MANY_LANES; j++)
            (counters + j % layout.lanes * layout.stride)[sample_get(from, i + j, is_16bit)]++;
    for (; i < samples; i++)
        (counters + i % layout.lanes * layout.stride)[sample_get(from, i, is_16bit)]++;
}

/* Finding the bins vectorises and counting them does not, so each has its own loop. */
static void count_floats(Tally tally, const float *from, size_t count, Bins bins)
{
    enum { CHUNK = 16 * MANY_LANES };
    uint32_t starts[CHUNK], places[CHUNK];
    for (size_t i = 0; i < size_min(count, CHUNK); i++)
        starts[i] = (uint32_t)(tally.lanes == 1 ? 0 : i % MANY_LANES * tally.stride);
    for (size_t done = 0; done < count; done += CHUNK) {
        const size_t chunk = size_min(count - done, CHUNK);
        for (size_t i = 0; i < chunk; i++)
            places[i] = starts[i] + (uint32_t)bin_of(bins, from[done + i]);
        for (size_t i = 0; i < chunk; i++)
            tally.counters[places[i]]++;
    }
}

void PER_ISA(count_row)(Tally tally, const void *from, size_t count, imgpipe_format format,
                        const Bins *bins)
{
    if (format == IMGPIPE_FLOAT)
        count_floats(tally, from, count, *bins);
    else
        FOR_ANY_FORMAT(format, count_pixels, tally.counters, from, count);
}
