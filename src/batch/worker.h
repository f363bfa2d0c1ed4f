/* A worker takes files from the disk, through its converter, and back to the disk. */
#ifndef BATCH_WORKER_H
#define BATCH_WORKER_H

#include "src/batch/events.h"
#include "src/batch/resume.h"

/* What the workers of a run share. */
typedef struct Job {
    const Options *options;
    const imgpipe_pipeline *pipeline;
    const atomic_bool *interrupted;
    Tree tree;
    size_t taken;
    Naming naming;
    Journal journal;
    Events events;
    atomic_size_t next; /* the first entry that no worker has claimed */
    atomic_size_t left; /* how many of those that are taken */
    Lanes lanes;
    atomic_bool journal_failed;
} Job;

/* Returns when every entry is claimed, or the job is interrupted. */
void worker_run(Job *job, Converter *converter);

/* A run can go on without its journal, so a failure of it is a warning, given once. */
void job_check_journal(Job *job, imgpipe_status status);

#endif
