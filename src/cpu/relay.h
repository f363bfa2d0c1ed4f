/*
 * Neighbouring stages that look only a few rows up and down take an image a strip at a time. What
 * passes between them then stays in the cache, and the strips' margins are computed twice.
 */
#ifndef CPU_RELAY_H
#define CPU_RELAY_H

#include "kernels/cpu/pass.h"
#include "src/plan/binding.h"

/* The strips between the legs lie in a share's room, before what the kernels take. */
enum { RELAY_ROOM = 1 << 19, RELAY_MAX_LEGS = 8 };

typedef struct Relay {
    int count;
    int rows; /* of the last leg's strips */
    const Stage *stages;
    Pass legs[RELAY_MAX_LEGS];
} Relay;

/* Takes as many of the stages from `first` up to `end` as gain by it, which is at least one. */
void relay_gather(Relay *relay, const RowKernels *kernels, const Binding *binding, uint8_t *scratch,
                  const Stage *first, const Stage *end);

/* For two legs or more. */
void relay_run(const Relay *relay, Share share);

#endif
