/* A worker takes files from the disk, through its converter, and back to the disk. */
#ifndef ENGINE_WORKER_H
#define ENGINE_WORKER_H

#include "src/engine/destination.h"
#include "src/engine/resume.h"

/* What the workers of a run share. */
typedef struct Job {
    const Options *options;
    const imgpipe_pipeline *pipeline;
    const atomic_bool *interrupted;
    Tree tree;
    size_t taken;
    Naming naming;
    Casefold fold;
    Destination destination;
    Warnings warnings; /* of the options, and so of every output */
    Events events;
    atomic_size_t next; /* the first entry that no worker has claimed */
    atomic_size_t left; /* how many of those that are taken */
    Lanes lanes;
} Job;

/* Returns when every entry is claimed, or the job is interrupted. */
void worker_run(Job *job, Converter *converter);

#endif
