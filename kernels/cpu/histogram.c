/* Counts a row of samples into the lanes of a tally. */
#include "kernels/cpu/numbers.h"
#include "kernels/cpu/rows.h"

HOST_DEVICE void count_samples(uint32_t *counters, size_t stride, const void *from, size_t count,
                               size_t lanes, bool wide)
{
    size_t i = 0;
    for (; i + MANY_LANES <= count; i += MANY_LANES)
        for (size_t j = 0; j < MANY_LANES; j++)
            (counters + j % lanes * stride)[sample_get(from, i + j, wide)]++;
    for (; i < count; i++)
        (counters + i % lanes * stride)[sample_get(from, i, wide)]++;
}

HOST_DEVICE void count_pixels(Tally tally, const void *from, size_t count, size_t channels,
                              bool wide)
{
    if (wide)
        count_samples(tally.counters, tally.stride, from, count * channels, channels, true);
    else
        count_samples(tally.counters, TALLY_STRIDE, from, count * channels, MANY_LANES, false);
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
        FOR_ANY_FORMAT(format, count_pixels, tally, from, count);
}
