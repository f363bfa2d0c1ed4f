/* A map on part of an image, a few thousand pixels at a time, so that they stay in cache. */
#ifndef CPU_STRIP_H
#define CPU_STRIP_H

#include "src/cpu/pass.h"

/* Does the pixels from `first` up to `end`, counted along the rows. */
void strip_run(const Pass *pass, size_t first, size_t end, uint32_t *tally);

/* Does a whole pass on this thread. Only a measure needs the tally. */
void pass_run(const Pass *pass, uint8_t *room, uint32_t *tally);

#endif
