/* The kinds of stage, as a GPU launches them. */
#ifndef CUDA_STAGE_H
#define CUDA_STAGE_H

#include "src/cuda/stages.h"

/* What a stage has written, and the histograms and tables that all stages share. */
typedef struct Staged {
    const void *host_jobs, *jobs;
    const uint8_t *tables;
    BinCount *counts;
    int copies; /* of each image's histogram */
    uint8_t *measured;
} Staged;

typedef struct StageKind {
    size_t job_size;
    size_t (*tables_size)(const Stage *stage); /* both NULL if it never has tables */
    void (*write_tables)(const Stage *stage, uint8_t *tables);
    imgpipe_status (*write_jobs)(const Slice *slice, const Stage *stage, void *jobs);
    imgpipe_status (*launch)(const Slice *slice, const Stage *stage, const Staged *staged);
} StageKind;

extern const StageKind map_stage, kernel_stage, plugin_stage;

#endif
