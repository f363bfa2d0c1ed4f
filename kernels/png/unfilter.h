/* The CPU's kernels for reading PNG. */
#ifndef KERNELS_PNG_UNFILTER_H
#define KERNELS_PNG_UNFILTER_H

#include "src/base/common.h"

/* A band of this many rows fills the vectors of every instruction set. */
enum { UNFILTER_BAND = 64 };

typedef struct PngUnfilterKernels {
    /*
     * Works in place on `count` rows, each a filter byte and then `size` bytes. `above` is the
     * finished row before them, or NULL. A pixel has 1 to 8 bytes. False if a filter is unknown.
     */
    bool (*unfilter)(uint8_t *rows, const uint8_t *above, size_t size, int count, int pixel_size);
    /* Moves bytes to a lower address, and puts 16-bit samples in the processor's order. */
    void (*move_samples)(uint8_t *to, const uint8_t *from, size_t size, bool is_16bit);
    /* A byte to eight samples of 0 or 255, the first from its high bit. */
    void (*unpack_mask)(uint8_t *to, const uint8_t *from, size_t pixels);
} PngUnfilterKernels;

extern const PngUnfilterKernels png_unfilter_portable, png_unfilter_avx2, png_unfilter_avx512;

#endif
