/* Pillow's changes of brightness, contrast, saturation and hue, on 8-bit red, green and blue. */
#ifndef KERNELS_ADJUST_H
#define KERNELS_ADJUST_H

#include "kernels/space.h"

typedef enum AdjustStep {
    ADJUST_BRIGHTNESS = 1,
    ADJUST_CONTRAST,
    ADJUST_SATURATION,
    ADJUST_HUE
} AdjustStep;

/* A list of steps is a number with a digit for each, and the first in the lowest. */
enum { ADJUST_RADIX = 16 };

/* Contrast needs the mean of what the steps before it leave, so it begins a second list. */
typedef struct Adjustment {
    uint16_t early, late;
    float brightness, contrast, saturation;
    int turn; /* of the hue, in Pillow's 256 steps */
} Adjustment;

HOST_DEVICE bool adjustment_measures(const Adjustment *adjustment)
{
    return adjustment->late % ADJUST_RADIX == ADJUST_CONTRAST;
}

/* Pillow's gray, which has finer weights than OpenCV's. */
HOST_DEVICE int adjust_gray(int r, int g, int b)
{
    return (r * 19595 + g * 38470 + b * 7471 + (1 << 15)) >> 16;
}

HOST_DEVICE int adjust_mean(uint64_t sum, uint64_t count)
{
    return (int)((2 * sum + count) / (2 * count));
}

/* Scales a level's distance from black, from the mean, or from its pixel's gray. */
HOST_DEVICE int adjust_level(int level, int pivot, float factor)
{
    return iclamp((int)((float)pivot + factor * (float)(level - pivot)), 0, 255);
}

/*
 * Takes a pixel to Pillow's HSV and back. Where the hue is a whole number of steps, the rounding
 * of these very floats decides whether it is cut down to the one before.
 */
HOST_DEVICE void adjust_hue(int rgb[3], int turn)
{
    const Hexagon at = hexagon_of(rgb);
    const int side = at.across < 0 ? -1 : 1;
    const float back = (float)(side * at.chroma - at.across) / (float)imax(at.chroma, 1);
    const float sixths = (float)(at.primary + side) - back;
    const float circle = sixths / 6 + (float)(at.primary * at.chroma + at.across < 0);
    const int hue = ((int)(circle * 255) + turn) & 255;
    const int saturation = (int)((float)(255 * at.chroma) / (float)imax(at.value, 1));
    hexagon_to_rgb(rgb, 2 * hue, 255 / 3, saturation, at.value);
}

/* A gray pixel is three equal levels, on which the last two steps change nothing. */
HOST_DEVICE void adjust_pixel(int rgb[3], AdjustStep step, const Adjustment *adjustment, int mean)
{
    if (step == ADJUST_HUE) {
        adjust_hue(rgb, adjustment->turn);
        return;
    }
    const int pivot = step == ADJUST_BRIGHTNESS ? 0
                      : step == ADJUST_CONTRAST ? mean
                                                : adjust_gray(rgb[0], rgb[1], rgb[2]);
    const float factor = step == ADJUST_BRIGHTNESS ? adjustment->brightness
                         : step == ADJUST_CONTRAST ? adjustment->contrast
                                                   : adjustment->saturation;
    UNROLL
    for (int c = 0; c < 3; c++)
        rgb[c] = adjust_level(rgb[c], pivot, factor);
}

#endif
