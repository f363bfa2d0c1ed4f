/* Resolutions that a file counts in pixels per metre. */
#ifndef CODEC_DENSITY_H
#define CODEC_DENSITY_H

#include <math.h>
#include <stdint.h>

static inline double per_metre_of(double dpi)
{
    return round(dpi / 0.0254);
}

/* 300 dpi can be stored only as 299.9994, so a whole number is taken wherever one fits. */
static inline double dpi_of(uint32_t per_metre)
{
    const double exact = per_metre * 0.0254, whole = round(exact);
    return per_metre_of(whole) == per_metre ? whole : exact;
}

#endif
