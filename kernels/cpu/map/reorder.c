/* From RGB to BGR, and back. */
#include "kernels/cpu/rows.h"

HOST_DEVICE void reorder(void *restrict to, const void *restrict from, size_t count,
                         size_t channels, bool is_16bit)
{
    for (size_t i = 0; i < count; i++)
        for (size_t c = 0; c < channels; c++)
            sample_set(to, i * channels + c, is_16bit,
                       sample_get(from, i * channels + (c < 3 ? 2 - c : c), is_16bit));
}

void PER_ISA(row_reorder)(void *to, const void *from, size_t count, imgpipe_format format)
{
    FOR_FORMAT(format, 3, 4, reorder, to, from, count);
}
