/* OpenCV's 8-bit colour spaces. Each function rewrites three levels, which begin with red's. */
#ifndef KERNELS_SPACE_H
#define KERNELS_SPACE_H

#include "kernels/pixel.h"

/* Each way back follows its way there. */
typedef enum SpaceChange {
    TO_HSV,
    FROM_HSV,
    TO_LAB,
    FROM_LAB,
    TO_YCRCB,
    FROM_YCRCB,
    SPACE_CHANGES
} SpaceChange;

/* ---- HSV ---- */

/* A colour's hue is `primary + across / chroma` sixths of the circle. */
typedef struct Hexagon {
    int value, chroma, primary, across;
} Hexagon;

HOST_DEVICE Hexagon hexagon_of(const int rgb[3])
{
    const int r = rgb[0], g = rgb[1], b = rgb[2], value = imax(imax(r, g), b);
    const Hexagon at = {value, value - imin(imin(r, g), b),
                        value == r   ? 0
                        : value == g ? 2
                                     : 4,
                        value == r   ? g - b
                        : value == g ? b - r
                                     : r - g};
    return at;
}

/* The hue counts `sixth` steps from red to yellow, and is at most a whole circle. */
HOST_DEVICE void hexagon_to_rgb(int rgb[3], int hue, int sixth, int saturation, int value)
{
    const int16_t lacks[3] = {(int16_t)(2 * sixth - imax(hue - 3 * sixth, 3 * sixth - hue)),
                              (int16_t)(imax(hue - 2 * sixth, 2 * sixth - hue) - sixth),
                              (int16_t)(imax(hue - 4 * sixth, 4 * sixth - hue) - sixth)};
    const float chroma = (float)(value * saturation), unit = 1 / (float)(255 * sixth);
    UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = value - nearest_int(chroma * (float)iclamp(lacks[c], 0, sixth) * unit);
}

enum { HSV_SHIFT = 12, HSV_SIXTH = 30 };

/* n * scale / level, through a rounded reciprocal. None is so near a half that a GPU's errs. */
HOST_DEVICE int hsv_share(int n, int scale, int level)
{
    const float dividend = (float)(scale << HSV_SHIFT), divisor = (float)imax(level, 1);
#ifdef __CUDA_ARCH__
    const float reciprocal = __fdividef(dividend, divisor);
#else
    const float reciprocal = dividend / divisor;
#endif
    return rounded_shift(n * nearest_int(reciprocal), HSV_SHIFT);
}

HOST_DEVICE void pixel_to_hsv(int levels[3])
{
    const Hexagon at = hexagon_of(levels);
    const int hue = hsv_share(at.primary * at.chroma + at.across, HSV_SIXTH, at.chroma);
    levels[0] = hue < 0 ? hue + 6 * HSV_SIXTH : hue;
    levels[1] = hsv_share(at.chroma, 255, at.value);
    levels[2] = at.value;
}

HOST_DEVICE void pixel_from_hsv(int levels[3])
{
    const int hue = levels[0] < 6 * HSV_SIXTH ? levels[0] : levels[0] - 6 * HSV_SIXTH;
    hexagon_to_rgb(levels, hue, HSV_SIXTH, levels[1], levels[2]);
}

/* ---- Lab. The parts between its tables stand apart, so that a CPU can vectorise them ---- */

enum { LAB_LINEAR_MAX = 255 * 8, LAB_ROOT_BITS = 15, LAB_XYZ_BITS = 14, LAB_ENCODED = 1 << 12 };

typedef struct ToLab {
    uint16_t linear[256]; /* of an sRGB level */
    uint16_t root[2048];  /* CIE's f, which is mostly the cube root, up to LAB_LINEAR_MAX */
} ToLab;

typedef struct FromLab {
    uint16_t y[256], root[256];   /* of an L */
    uint8_t encoded[LAB_ENCODED]; /* the sRGB level of linear light */
} FromLab;

typedef union LabTables {
    ToLab to;
    FromLab from;
} LabTables;

/* From linear sRGB to XYZ as shares of D65's, so each row adds up to one with green's weight. */
enum { LAB_MIX_BITS = 12 };
enum { X_OF_RED = 1777, Y_OF_RED = 871, Z_OF_RED = 73 };
enum { X_OF_BLUE = 778, Y_OF_BLUE = 296, Z_OF_BLUE = 3575 };

HOST_DEVICE void lab_to_xyz(int levels[3])
{
    const int g = levels[1], r = levels[0] - g, b = levels[2] - g;
    levels[0] = g + rounded_shift(r * X_OF_RED + b * X_OF_BLUE, LAB_MIX_BITS);
    levels[1] = g + rounded_shift(r * Y_OF_RED + b * Y_OF_BLUE, LAB_MIX_BITS);
    levels[2] = g + rounded_shift(r * Z_OF_RED + b * Z_OF_BLUE, LAB_MIX_BITS);
}

/* OpenCV's rounding of 2.55 * (116 y - 16), put so that it fits lanes of 16 bits. */
enum { L_BIAS = 631, L_GAIN = 592, L_OFFSET = 46 };

/* No sRGB colour comes out of range. */
HOST_DEVICE void lab_of_roots(int levels[3])
{
    const int x = levels[0], y = levels[1], z = levels[2];
    levels[0] = ((y + L_BIAS) * L_GAIN >> 16) - L_OFFSET;
    levels[1] = rounded_shift(500 * (x - y), LAB_ROOT_BITS) + 128;
    levels[2] = rounded_shift(200 * (y - z), LAB_ROOT_BITS) + 128;
}

HOST_DEVICE void pixel_to_lab(int levels[3], const ToLab *tables)
{
    UNROLL
    for (int c = 0; c < 3; c++)
        levels[c] = tables->linear[levels[c]];
    lab_to_xyz(levels);
    UNROLL
    for (int c = 0; c < 3; c++)
        levels[c] = tables->root[levels[c]];
    lab_of_roots(levels);
}

/* The inverse of CIE's f. The float cuts to root * 108 / 841 for every root that there can be. */
HOST_DEVICE int lab_cube(int root)
{
    const int line = (int)((float)root * 0.1284186F) - 290;
    const int cube = (root * root >> LAB_XYZ_BITS) * root >> LAB_XYZ_BITS;
    return cube + ((line - cube) & (root - 3391) >> 31); /* a comparison would not vectorise */
}

/* Gives linear sRGB, as places in `encoded`. */
HOST_DEVICE void lab_to_linear(int rgb[3], int y, int root, int a, int b)
{
    const int x = lab_cube(root + ((a * 268435 + 128) >> 13) - 4194); /* (a - 128) / 500 */
    const int z = lab_cube(root - ((b * 41943 + 16) >> 9) + 10484);   /* (b - 128) / 200 */
    const int sums[3] = {x * 12615 - y * 6296 - z * 2223, y * 7684 - x * 3773 + z * 185,
                         x * 217 - y * 836 + z * 4715};
    UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = iclamp(rounded_shift(sums[c], LAB_XYZ_BITS), 0, LAB_ENCODED - 1);
}

HOST_DEVICE void pixel_from_lab(int levels[3], const FromLab *tables)
{
    lab_to_linear(levels, tables->y[levels[0]], tables->root[levels[0]], levels[1], levels[2]);
    UNROLL
    for (int c = 0; c < 3; c++)
        levels[c] = tables->encoded[levels[c]];
}

/* ---- All of them ---- */

typedef struct Space {
    SpaceChange change;
    const LabTables *tables; /* NULL but for Lab */
} Space;

HOST_DEVICE void pixel_change_space(int levels[3], SpaceChange change, const LabTables *tables)
{
    if (change == TO_HSV) {
        pixel_to_hsv(levels);
    } else if (change == FROM_HSV) {
        pixel_from_hsv(levels);
    } else if (change == TO_LAB) {
        pixel_to_lab(levels, &tables->to);
    } else if (change == FROM_LAB) {
        pixel_from_lab(levels, &tables->from);
    } else if (change == TO_YCRCB) {
        const int luma = pixel_luma(levels[0], levels[1], levels[2]);
        levels[1] = pixel_chroma(levels[0] - luma, CR_OF_RED, 255) + 128;
        levels[2] = pixel_chroma(levels[2] - luma, CB_OF_BLUE, 255) + 128;
        levels[0] = luma;
    } else {
        pixel_of_chroma(&levels[0], &levels[1], &levels[2], levels[0], levels[1] - 128,
                        levels[2] - 128, 255);
    }
}

#endif
