/* A run of 8-bit pixels with each channel apart, so that a lane of a vector is a pixel. */
#ifndef KERNELS_CPU_PLANES_H
#define KERNELS_CPU_PLANES_H

#include "kernels/cpu/pass.h"

enum { PLANE_PIXELS = 512 };

/* Red, green, blue and alpha, whatever their order in memory; or gray and alpha. */
typedef struct Planes {
    _Alignas(CACHE_LINE) uint8_t of[4][PLANE_PIXELS];
} Planes;

/* It may work on whole vectors: planes_padded(count) pixels hold levels. */
typedef void PlaneFunction(Planes *planes, size_t count, void *user);

HOST_DEVICE size_t planes_padded(size_t count)
{
    return round_up(count, VECTOR_SIZE);
}

/* Takes a share's rows from `from` through the function to the pass's `to`, which may be `from`. */
void PER_ISA(planes_map)(const Pass *pass, Share share, const imgpipe_view *from,
                         PlaneFunction *function, void *user);

/* Runs a statement on `rgb`, the three levels of each pixel, in a loop that vectorises. */
#define EACH_RGB(planes, count, rgb, ...)                                                          \
    for (size_t i = 0, end_ = planes_padded(count); i < end_; i++) {                               \
        int rgb[3] = {(planes)->of[0][i], (planes)->of[1][i], (planes)->of[2][i]};                 \
        __VA_ARGS__;                                                                               \
        for (int c = 0; c < 3; c++)                                                                \
            (planes)->of[c][i] = (uint8_t)(rgb)[c];                                                \
    }

#endif
