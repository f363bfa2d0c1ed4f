/* A stencil: each colour sample from a square window of its own channel. Alpha is copied. */
#ifndef KERNELS_STENCIL_H
#define KERNELS_STENCIL_H

#include "kernels/pixel.h"
#include "src/base/format.h"

/* Up to here, a window's sum of 16-bit levels, or of squared 8-bit ones, fits 32 bits. */
enum { MAX_WINDOW = 255, MAX_CONV_SIDE = 31 };

/* "cb|abc|ba", which is OpenCV's REFLECT_101, and "aa|abc|cc". */
typedef enum Border { BORDER_REFLECT, BORDER_REPLICATE } Border;

HOST_DEVICE int border_index(int i, int count, Border border)
{
    if (i >= 0 && i < count)
        return i;
    if (border == BORDER_REPLICATE || count == 1)
        return i < 0 ? 0 : count - 1;
    const uint32_t period = 2 * (uint32_t)(count - 1), at = (uint32_t)(i < 0 ? -i : i) % period;
    return (int)(at < (uint32_t)count ? at : period - at);
}

typedef enum StencilKind {
    STENCIL_GAUSS,       /* `weights` along each axis, with no rounding between */
    STENCIL_FLOAT_GAUSS, /* `fractions` along the rows and then the columns; 8-bit gray only */
    STENCIL_BOX,
    STENCIL_SAUVOLA, /* 8-bit gray only */
    STENCIL_CONV,
    STENCIL_SOBEL,
    STENCIL_MEDIAN,
    STENCIL_MIN,
    STENCIL_MAX,
} StencilKind;

/* What a Gaussian or a box makes of its mean and the window's own sample. */
typedef enum Finish { FINISH_MEAN, FINISH_SHARPEN, FINISH_THRESHOLD } Finish;

typedef struct Stencil {
    StencilKind kind;
    int size; /* the window begins size / 2 before its sample */
    Border border;
    Finish finish;
    bool is_rectangle; /* for MIN and MAX: every reach is full */
    bool on_mask;      /* for MIN and MAX in a GPU's plan: every level is 0 or 255 */
    bool and_back;     /* on a mask: the opposite extreme follows, with the same window */
    int offset;        /* the threshold's distance below the mean, or what a conv adds */
    int divisor;       /* of a conv */
    float amount;      /* of sharpening */
    /* A box's mean is (sum + bias) * multiplier >> 23, or if that is 0, sum * scale. */
    uint32_t bias, multiplier;
    float scale;
    double flat, spread; /* Sauvola's 1 - k, and (k / (128 * area))^2 */
    union {
        uint32_t weights[MAX_WINDOW];                /* they add up to the depth's max + 1 */
        float fractions[MAX_WINDOW];                 /* they add up to 1 */
        int16_t taps[MAX_CONV_SIDE * MAX_CONV_SIDE]; /* their magnitudes add up to less than 2^15 */
        uint8_t reaches[MAX_WINDOW]; /* how far each row goes to either side, within the window */
    };
} Stencil;

/* How far the window goes on after its sample. For an even size, that is less than before it. */
HOST_DEVICE int stencil_after(const Stencil *stencil)
{
    return (stencil->size - 1) / 2;
}

HOST_DEVICE bool stencil_is_extreme(const Stencil *stencil)
{
    return stencil->kind == STENCIL_MIN || stencil->kind == STENCIL_MAX;
}

HOST_DEVICE StencilKind stencil_opposite(const Stencil *extreme)
{
    return extreme->kind == STENCIL_MIN ? STENCIL_MAX : STENCIL_MIN;
}

/* How a GPU goes about a stencil. The planner needs to know, for its memory and its loads. */
typedef enum GpuWay { WAY_TILE, WAY_SUMS, WAY_TWO_PASSES, WAY_HISTOGRAM, WAY_WHOLE_WINDOW } GpuWay;

HOST_DEVICE GpuWay stencil_gpu_way(const Stencil *stencil, imgpipe_format format)
{
    const int size = stencil->size;
    const bool fits_tile = size <= 9 && !format_is_16bit(format) && !format_has_alpha(format);
    switch (stencil->kind) {
    case STENCIL_GAUSS: /* a tile takes weights of 8 bits */
        return fits_tile && stencil->weights[size / 2] <= 255 ? WAY_TILE : WAY_TWO_PASSES;
    case STENCIL_FLOAT_GAUSS:
        return WAY_TWO_PASSES;
    case STENCIL_BOX:
        return fits_tile ? WAY_TILE : WAY_SUMS;
    case STENCIL_SAUVOLA:
        return WAY_SUMS;
    case STENCIL_MEDIAN:
        return fits_tile && (size == 3 || size == 5) ? WAY_TILE
               : format_is_16bit(format)             ? WAY_WHOLE_WINDOW
                                                     : WAY_HISTOGRAM;
    default:
        return fits_tile                           ? WAY_TILE
               : stencil->is_rectangle && size > 3 ? WAY_TWO_PASSES
                                                   : WAY_WHOLE_WINDOW;
    }
}

HOST_DEVICE int gauss_mean(uint64_t sum, bool is_16bit)
{
    return is_16bit ? (int)((sum + (1U << 31)) >> 32) : (int)(((uint32_t)sum + (1U << 15)) >> 16);
}

/* A Gaussian starts from the centre's product and adds each pair outwards. Floats must keep to it.
 */
#define GAUSS_ADD_PAIR(sum, weight, before, after) ((sum) + (weight) * ((before) + (after)))

HOST_DEVICE int box_mean(const Stencil *box, uint32_t sum, int max)
{
    return box->multiplier ? (int)((sum + box->bias) * box->multiplier >> 23)
                           : pixel_round((float)sum * box->scale, max);
}

HOST_DEVICE int sharpen_level(float amount, int own, int mean, int max)
{
    return pixel_round((float)own + amount * (float)(own - mean), max);
}

HOST_DEVICE int threshold_level(const Stencil *stencil, int own, int mean)
{
    return own > mean - stencil->offset ? 255 : 0;
}

HOST_DEVICE int stencil_finish(const Stencil *stencil, int own, int mean, int max)
{
    if (stencil->finish == FINISH_SHARPEN)
        return sharpen_level(stencil->amount, own, mean, max);
    return stencil->finish == FINISH_MEAN ? mean : threshold_level(stencil, own, mean);
}

/* own > mean * (1 + k * (deviation / 128 - 1)), times the area and squared to spare the root. */
HOST_DEVICE int sauvola_level(const Stencil *stencil, int own, uint32_t sum, uint32_t squares)
{
    const double area = stencil->size * stencil->size, total = (int)sum;
    const double lead = own * area - total * stencil->flat, total_squared = total * total;
    const double bar = total_squared * stencil->spread * (area * squares - total_squared);
    return ((lead > 0) & (lead * lead > bar)) ? 255 : 0;
}

/* The exact quotient, rounded to even. At 8 bits a float holds enough to tell every tie. */
HOST_DEVICE int conv_level(const Stencil *conv, int sum, int max)
{
    if (max == 255)
        return pixel_round((float)(sum + conv->offset * conv->divisor) / (float)conv->divisor, max);
    const int even = conv->offset & ~1; /* is added last, where it can't overflow or turn a tie */
    const int level = (int)rint((double)sum / conv->divisor + (conv->offset - even));
    return iclamp(level, -even, max - even) + even;
}

HOST_DEVICE int sobel_strength(int gx, int gy)
{
    return (gx < 0 ? -gx : gx) + (gy < 0 ? -gy : gy);
}

#endif
