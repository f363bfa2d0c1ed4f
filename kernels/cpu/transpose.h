/* Rows to columns. */
#ifndef KERNELS_CPU_TRANSPOSE_H
#define KERNELS_CPU_TRANSPOSE_H

#include "kernels/cpu/simd.h"

/* Rows of items. */
typedef struct Grid {
    uint8_t *data;
    ptrdiff_t stride;
} Grid;

/* `from` has `height` rows of `width` items, each as large as some format's pixel. */
void PER_ISA(transpose)(Grid to, Grid from, size_t width, size_t height, size_t item_size);

#endif
