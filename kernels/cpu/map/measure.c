/* Row kernels that count levels. */
#include "kernels/cpu/rows.h"

HOST_DEVICE void count_levels(uint32_t *histogram, const void *from, size_t count, size_t channels,
                              bool is_16bit)
{
    size_t i = 0;
    for (; i + HISTOGRAM_COPIES <= count; i += HISTOGRAM_COPIES)
        for (size_t copy = 0; copy < HISTOGRAM_COPIES; copy++)
            (histogram +
             (is_16bit
                  ? 0
                  : HISTOGRAM_STRIDE * copy))[sample_get(from, (i + copy) * channels, is_16bit)]++;
    for (; i < count; i++)
        histogram[sample_get(from, i * channels, is_16bit)]++;
}

void PER_ISA(row_count_levels)(uint32_t *histogram, const void *from, size_t count,
                               imgpipe_format format)
{
    FOR_FORMAT(format, 1, 2, count_levels, histogram, from, count);
}

void PER_ISA(row_count_luma)(uint32_t *histogram, const void *from, size_t count,
                             imgpipe_format format)
{
    uint8_t luma[ROW_MAX_PIXELS];
    PER_ISA(row_luma)(luma, from, count, format);
    count_levels(histogram, luma, count, 1, false);
}

/* Each depth keeps its own variables, since the compiler makes vectors of their width. */
HOST_DEVICE void find_range(uint32_t *histogram, const void *from, size_t count, size_t channels,
                            bool is_16bit)
{
    uint8_t lo8 = UINT8_MAX, hi8 = 0;
    uint16_t lo16 = UINT16_MAX, hi16 = 0;
    for (size_t i = 0; i < count; i++) {
        for (size_t c = 0; c < (channels == 4 ? 3 : 1); c++) {
            const uint16_t x16 = (uint16_t)sample_get(from, i * channels + c, is_16bit);
            const uint8_t x8 = (uint8_t)x16;
            lo8 = x8 < lo8 ? x8 : lo8;
            hi8 = x8 > hi8 ? x8 : hi8;
            lo16 = x16 < lo16 ? x16 : lo16;
            hi16 = x16 > hi16 ? x16 : hi16;
        }
    }
    histogram[is_16bit ? lo16 : lo8] = histogram[is_16bit ? hi16 : hi8] = 1;
}

void PER_ISA(row_find_range)(uint32_t *histogram, const void *from, size_t count,
                             imgpipe_format format)
{
    if (format_has_alpha(format))
        FOR_FORMAT(format, 2, 4, find_range, histogram, from, count);
    else
        FOR_DEPTH(format, 1, find_range, histogram, from, count * (size_t)format_channels(format));
}
