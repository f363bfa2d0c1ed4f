/* Counts a row of samples into the copies of a histogram. */
#include "kernels/cpu/numbers.h"

HOST_DEVICE void count_pixels(uint32_t *counters, const void *from, size_t count, size_t channels,
                              bool is_16bit)
{
    const HistogramCopies layout = histogram_layout(is_16bit ? 65536 : 256, channels);
    const size_t samples = count * channels;
    size_t i = 0;
    for (; i + MANY_COPIES <= samples; i += MANY_COPIES)
        for (size_t j = 0; j < MANY_COPIES; j++)
            (counters + j % layout.copies * layout.stride)[sample_get(from, i + j, is_16bit)]++;
    for (; i < samples; i++)
        (counters + i % layout.copies * layout.stride)[sample_get(from, i, is_16bit)]++;
}

/* Finding the bins vectorises and counting them does not, so each has its own loop. */
static void count_floats(HistogramCopies histogram, const float *from, size_t count, Bins bins)
{
    enum { CHUNK = 16 * MANY_COPIES };
    uint32_t starts[CHUNK], places[CHUNK];
    for (size_t i = 0; i < size_min(count, CHUNK); i++)
        starts[i] = (uint32_t)(histogram.copies == 1 ? 0 : i % MANY_COPIES * histogram.stride);
    for (size_t done = 0; done < count; done += CHUNK) {
        const size_t chunk = size_min(count - done, CHUNK);
        for (size_t i = 0; i < chunk; i++)
            places[i] = starts[i] + (uint32_t)bin_of(bins, from[done + i]);
        for (size_t i = 0; i < chunk; i++)
            histogram.counters[places[i]]++;
    }
}

void PER_ISA(count_row)(HistogramCopies histogram, const void *from, size_t count,
                        imgpipe_format format, const Bins *bins)
{
    if (format == IMGPIPE_FLOAT)
        count_floats(histogram, from, count, *bins);
    else
        FOR_ANY_FORMAT(format, count_pixels, histogram.counters, from, count);
}
