/* Any rearrangement of a row's bytes: planned once, and then done to each row with shuffles. */
#ifndef KERNELS_CPU_PICK_H
#define KERNELS_CPU_PICK_H

#include "kernels/cpu/band.h"

/* What one pixel of the result takes: `count` bytes, out of `span` that follow each other. */
typedef struct Pattern {
    size_t count, span;
    uint8_t bytes[BLOCK_SIZE];
} Pattern;

/* As many pixels as one shuffle can make. */
typedef struct Handful {
    uint8_t order[SHUFFLE_SIZE];
    size_t from;
    uint32_t to, count;
} Handful;

typedef struct Picker {
    size_t from_size, to_size, count;
    size_t end;      /* of the bytes that the last handful takes */
    size_t even_end; /* the handfuls from 1 to this differ only by a steady step */
    Handful handfuls[BAND_PIXELS];
} Picker;

static inline Pattern pattern_whole(size_t size)
{
    return (Pattern){size, size, {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
}

/* For source rows of `from_size` bytes. Then add up to BAND_PIXELS pixels, and finish. */
static inline void picker_start(Picker *picker, size_t from_size)
{
    picker->from_size = from_size;
    picker->to_size = picker->count = picker->end = 0;
}

void PER_ISA(picker_add)(Picker *picker, size_t offset, const Pattern *pattern);
void PER_ISA(picker_finish)(Picker *picker);

/* All three steps, for `count` pixels that lie `step` bytes apart. */
void PER_ISA(picker_plan_evenly)(Picker *picker, int count, ptrdiff_t step, const Pattern *pattern);

void PER_ISA(pick)(const Picker *picker, void *to, const void *from);

#endif
