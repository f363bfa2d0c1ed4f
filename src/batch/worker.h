/* A worker takes files from the disk, through its converter, and back to the disk. */
#ifndef BATCH_WORKER_H
#define BATCH_WORKER_H

#include "src/batch/events.h"
#include "src/batch/naming.h"

/* What the workers of a run share. */
typedef struct Job {
    const Options *options;
    const imgpipe_pipeline *pipeline;
    const atomic_bool *interrupted;
    Tree tree;
    Naming naming;
    Events events;
    atomic_size_t next; /* the first entry that no worker has claimed */
} Job;

/* Returns when every entry is claimed, or the job is interrupted. */
void worker_run(Job *job, Converter *converter);

#endif
