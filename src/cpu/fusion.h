/*
 * Neighbouring stages that look only a few rows up and down take an image a strip at a time. What
 * passes between them then stays in the cache, and the strips' margins are computed twice.
 */
#ifndef CPU_FUSION_H
#define CPU_FUSION_H

#include "kernels/cpu/pass.h"
#include "src/plan/binding.h"

/* The strips between the passes lie in a share's scratch, before what the kernels take. */
enum { FUSION_SCRATCH = 1 << 19, FUSION_MAX_PASSES = 8 };

typedef struct Fusion {
    int count;
    int rows; /* of the last pass's strips */
    const Stage *stages;
    Pass passes[FUSION_MAX_PASSES];
} Fusion;

/* Takes as many of the stages from `first` up to `end` as gain by it, which is at least one. */
void fusion_gather(Fusion *fusion, const RowKernels *kernels, const Binding *binding,
                   uint8_t *shared_scratch, const Stage *first, const Stage *end);

/* For two passes or more. */
void fusion_run(const Fusion *fusion, Share share);

#endif
