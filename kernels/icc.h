/* From an ICC profile's colours to sRGB, by tables that the host has made of it. */
#ifndef KERNELS_ICC_H
#define KERNELS_ICC_H

#include "kernels/kernel.h"
#include "kernels/pixel.h"

/* The bits after the point of linear light, and those of them that choose an encoded sample. */
enum { ICC_LINEAR_BITS = 24, ICC_ENCODED_BITS = 14, ICC_ENCODED = (1 << ICC_ENCODED_BITS) + 2 };

/* The bits after the point of a place in the grid. */
enum { ICC_PLACE_BITS = 16 };

typedef enum IccKind {
    ICC_IDLE,   /* the colours are sRGB's already */
    ICC_CURVE,  /* gray: a sample for each level */
    ICC_MATRIX, /* an IccLight for each level of red, green and blue; then ICC_ENCODED samples */
    ICC_GRID /* an int32_t place for each such level; then side^3 IccNodes, with blue innermost */
} IccKind;

/* What one channel adds to sRGB's linear red, green and blue. */
typedef struct __attribute__((aligned(16))) IccLight {
    int32_t of[4];
} IccLight;

typedef struct __attribute__((aligned(8))) IccNode {
    uint16_t of[4];
} IccNode;

/* They are for one depth. */
struct IccTables {
    IccKind kind;
    int side;
    const uint8_t *data;
    size_t size;
};

HOST_DEVICE int icc_levels(bool is_16bit)
{
    return is_16bit ? 65536 : 256;
}

HOST_DEVICE int icc_nearest_step(int linear)
{
    enum { SHIFT = ICC_LINEAR_BITS - ICC_ENCODED_BITS };
    return (iclamp(linear, 0, 1 << ICC_LINEAR_BITS) + (1 << (SHIFT - 1))) >> SHIFT;
}

HOST_DEVICE int icc_encode(const void *encoded, int linear, bool is_16bit)
{
    enum { SHIFT = ICC_LINEAR_BITS - ICC_ENCODED_BITS, HALF = 1 << (SHIFT - 1) };
    if (!is_16bit)
        return ((const uint8_t *)encoded)[icc_nearest_step(linear)];
    linear = iclamp(linear, 0, 1 << ICC_LINEAR_BITS);
    const uint16_t *pair = (const uint16_t *)encoded + (linear >> SHIFT);
    return pair[0] + (((pair[1] - pair[0]) * (linear & (2 * HALF - 1)) + HALF) >> SHIFT);
}

HOST_DEVICE void icc_by_matrix(int *rgb, const uint8_t *data, bool is_16bit)
{
    const IccLight *lights = (const IccLight *)data;
    const ptrdiff_t levels = icc_levels(is_16bit);
    const IccLight red = lights[rgb[0]], green = lights[levels + rgb[1]],
                   blue = lights[2 * levels + rgb[2]];
    UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = icc_encode(lights + 3 * levels, red.of[c] + green.of[c] + blue.of[c], is_16bit);
}

/* Tetrahedral interpolation: from a cell's first corner to its last, along the farthest axis first.
 */
HOST_DEVICE void icc_by_grid(int *rgb, const uint8_t *data, int side, bool is_16bit)
{
    const int32_t *places = (const int32_t *)data;
    const ptrdiff_t levels = icc_levels(is_16bit);
    const int steps[3] = {side * side, side, 1}, diagonal = steps[0] + steps[1] + steps[2];
    const IccNode *corner = (const IccNode *)(places + 3 * levels);
    int far[3];
    UNROLL
    for (int c = 0; c < 3; c++) {
        const int place = places[c * levels + rgb[c]];
        const int cell = imin(place >> ICC_PLACE_BITS, side - 2);
        corner += (ptrdiff_t)cell * steps[c];
        far[c] = place - (cell << ICC_PLACE_BITS);
    }
    const int most = imax(far[0], imax(far[1], far[2])), least = imin(far[0], imin(far[1], far[2]));
    const int middle = far[0] + far[1] + far[2] - most - least;
    const int first = far[0] == most ? steps[0] : far[1] == most ? steps[1] : steps[2];
    const int last = far[0] == least ? steps[0] : far[1] == least ? steps[1] : steps[2];
    const IccNode path[4] = {corner[0], corner[first], corner[diagonal - last], corner[diagonal]};
    const int weights[4] = {(1 << ICC_PLACE_BITS) - most, most - middle, middle - least, least};
    UNROLL
    for (int c = 0; c < 3; c++) {
        uint32_t sum = 1 << (ICC_PLACE_BITS - 1);
        UNROLL
        for (int i = 0; i < 4; i++)
            sum += (uint32_t)weights[i] * path[i].of[c];
        rgb[c] =
            is_16bit ? (int)(sum >> ICC_PLACE_BITS) : pixel_narrow((int)(sum >> ICC_PLACE_BITS));
    }
}

/* Converts a pixel's gray, or its red, green and blue. The tables must not be idle. */
HOST_DEVICE void icc_pixel(int *levels, IccTables tables, int colours, bool is_16bit)
{
    if (colours == 1)
        levels[0] = sample_get(tables.data, (size_t)levels[0], is_16bit);
    else if (tables.kind == ICC_MATRIX)
        icc_by_matrix(levels, tables.data, is_16bit);
    else
        icc_by_grid(levels, tables.data, tables.side, is_16bit);
}

#endif
