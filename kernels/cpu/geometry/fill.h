/* Painting pixels in one colour. */
#ifndef KERNELS_CPU_GEOMETRY_FILL_H
#define KERNELS_CPU_GEOMETRY_FILL_H

#include "kernels/cpu/rows.h"

/* A whole number of pixels in every format. */
typedef struct Paint {
    _Alignas(CACHE_LINE) uint8_t bytes[3 * CACHE_LINE];
} Paint;

static inline Paint paint_of(Fill fill, imgpipe_format format)
{
    Paint paint;
    const size_t channels = (size_t)format_channels(format);
    for (size_t i = 0; i < sizeof(paint) / format_sample_size(format); i++)
        sample_set(paint.bytes, i, format_is_16bit(format), fill.samples[i % channels]);
    return paint;
}

static inline void paint_bytes(uint8_t *to, size_t size, const Paint *paint)
{
    for (; size >= sizeof(*paint); size -= sizeof(*paint), to += sizeof(*paint))
        memcpy(to, paint, sizeof(*paint));
    /* One memcpy of the rest would become `rep movs`, which is slow to start. */
    size_t at = 0;
    for (; at + BLOCK_SIZE <= size; at += BLOCK_SIZE)
        memcpy(to + at, paint->bytes + at, BLOCK_SIZE);
    memcpy(to + at, paint->bytes + at, size % BLOCK_SIZE);
}

#endif
