/* The CPU's kernels for writing PNG. */
#ifndef KERNELS_PNG_PACK_H
#define KERNELS_PNG_PACK_H

#include "kernels/png/deflate.h"

/* Bits on their way out. `next` is the byte that the pending ones belong in. */
typedef struct BitSink {
    uint8_t *next;
    uint64_t pending;
    unsigned count;
} BitSink;

/*
 * A block needs DEFLATE_BLOCK_BOUND bytes at the sink: first for its output, and after that for its
 * tokens, which are too many for a small stack. It may read DEFLATE_OVERREAD bytes past its input.
 */
enum {
    DEFLATE_OVERREAD = 128,
    DEFLATE_OUTPUT_BOUND = 2 * DEFLATE_BLOCK_SIZE + 4 * HEADER_WORDS,
    DEFLATE_BLOCK_BOUND = DEFLATE_OUTPUT_BOUND + 2 * (DEFLATE_BLOCK_SIZE + DEFLATE_OVERREAD),
};

typedef struct PngPackKernels {
    /* Eight samples of 0 or 255 to a byte, the first in its high bit. */
    void (*pack_mask)(uint8_t *to, const uint8_t *from, size_t pixels);
    void (*filter_up)(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t size);
    void (*filter_paeth)(uint8_t *to, const uint8_t *row, const uint8_t *above, size_t size,
                         size_t pixel_size);
    /* bytes[-1] is the byte before, or at the very start one that differs from bytes[0]. */
    void (*deflate_block)(BitSink *sink, const uint8_t *bytes, int size, bool is_last);
} PngPackKernels;

extern const PngPackKernels png_pack_portable, png_pack_avx2, png_pack_avx512;

#endif
