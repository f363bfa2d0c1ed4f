/* What the kernels for scanned pages share: their settings, and how they see a pixel. */
#ifndef KERNELS_PAGE_H
#define KERNELS_PAGE_H

#include "kernels/map.h"
#include "kernels/pixel.h"

/* What becomes of the connected components of the ink. */
typedef enum SieveKind { SIEVE_SPECKS, SIEVE_BORDERS, SIEVE_LABELS } SieveKind;

typedef struct Sieve {
    SieveKind kind;
    int connectivity; /* 4 or 8 */
    int darkest_light;
    bool ink_is_light;
    uint32_t area; /* of the largest speck */
} Sieve;

/* A slope is how far a line falls in 1 << SLOPE_BITS pixels to the right. */
enum { SLOPE_BITS = 16 };

/* A pixel of any format as 8-bit gray on white. Red and blue weigh alike, so either may be first.
 */
HOST_DEVICE int page_level(const uint8_t *row, size_t x, int channels, bool is_16bit)
{
    int levels[4] = {0};
    UNROLL
    for (int c = 0; c < channels; c++)
        levels[c] = sample_get(row, x * channels + c, is_16bit) >> 8 * is_16bit;
    const int gray = channels < 3 ? levels[0] : (levels[0] + 2 * levels[1] + levels[2]) >> 2;
    return channels % 2 ? gray : 255 - pixel_premultiply(255 - gray, levels[channels - 1], 255);
}

HOST_DEVICE bool sieve_is_ink(Sieve sieve, int level)
{
    return (level >= sieve.darkest_light) == sieve.ink_is_light;
}

/* The level of the colours where ink has been removed. */
HOST_DEVICE int sieve_paper(Sieve sieve, bool is_16bit)
{
    return sieve.ink_is_light ? 0 : is_16bit ? UINT16_MAX : UINT8_MAX;
}

#endif
