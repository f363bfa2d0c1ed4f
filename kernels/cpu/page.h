/* A page's rows as 8-bit gray. */
#ifndef KERNELS_CPU_PAGE_H
#define KERNELS_CPU_PAGE_H

#include "kernels/cpu/pass.h"

/* A row's levels are read in whole vectors or cells, and so past their end. */
static inline size_t levels_size(const Pass *pass)
{
    return round_up((size_t)pass->from.shape.width, CACHE_LINE) + 2 * (size_t)CACHE_LINE;
}

HOST_DEVICE void levels_of_row(uint8_t *restrict levels, const uint8_t *row, size_t width,
                               int channels, bool is_16bit)
{
    if (channels == 1 && !is_16bit)
        memcpy(levels, row, width);
    else
        for (size_t x = 0; x < width; x++)
            levels[x] = (uint8_t)page_level(row, x, channels, is_16bit);
}

static inline void load_page_levels(const Pass *pass, uint8_t *levels, int y)
{
    const size_t width = (size_t)pass->from.shape.width;
    FOR_ANY_FORMAT(pass->from.shape.format, levels_of_row, levels, view_row(&pass->from, y), width);
    memset(levels + width, 0, levels_size(pass) - width);
}

#endif
