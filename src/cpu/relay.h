/*
 * Neighbouring stages that look only a few rows up and down take an image a strip at a time. What
 * passes between them then stays in the cache, and the strips' margins are computed twice.
 */
#ifndef CPU_RELAY_H
#define CPU_RELAY_H

#include "src/cpu/pass.h"

/* The strips between the legs lie in a share's room, before what the kernels take. */
enum { RELAY_ROOM = 1 << 19, RELAY_MAX_LEGS = 8 };

typedef struct Relay {
    int count;
    int rows; /* of the last leg's strips */
    Pass legs[RELAY_MAX_LEGS];
} Relay;

/* Advances the route over as many of the stages as gain by it, which is at least the first. */
void relay_gather(Relay *relay, const RowKernels *kernels, Route *route, const Stage *stages,
                  int count);

/* For two legs or more. */
void relay_run(const Relay *relay, Share share);

#endif
