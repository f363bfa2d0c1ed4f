/* From rows of Y, Cb and Cr to a row of RGB, by the formulas of kernels/jpeg/colour.h. */
#ifndef KERNELS_CPU_JPEG_PAINT_H
#define KERNELS_CPU_JPEG_PAINT_H

#include "kernels/cpu/jpeg/blocks.h"

/* Rows may be read this far past their ends. */
enum { PAINT_EXCESS = 2 * VECTOR_SIZE };

typedef struct PaintRow {
    uint8_t *to;
    const uint8_t *luma;
    /* Cb and Cr: the nearest rows, and those to blend them with, which may be the same. */
    const uint8_t *near[2], *far[2];
    int left, right; /* the pixels to paint; `left` is even */
    int chroma_width;
    bool is_half_wide, is_half_high, is_odd;
    bool repeats; /* half-wide chroma is not blended with its neighbours */
} PaintRow;

void PER_ISA(paint_row)(const PaintRow *row);

#endif
