/* Counts what a run has done, and tells its listener. Any thread may call. */
#ifndef BATCH_EVENTS_H
#define BATCH_EVENTS_H

#include <pthread.h>

#include "src/batch/convert.h"

typedef enum Verdict {
    VERDICT_OK,
    VERDICT_FAILED,
    VERDICT_SKIPPED,
    VERDICT_UNCHANGED,
    VERDICT_COUNT
} Verdict;

typedef struct Events {
    imgpipe_listener *listener; /* may be NULL */
    void *user;
    pthread_mutex_t lock;
    int64_t total, counts[VERDICT_COUNT];
} Events;

void events_start(Events *events, size_t total);

/* `kind` is "explain", "plan" or "warning". */
void events_note(Events *events, const char *kind, const char *input, const char *text);

void events_file(Events *events, Verdict verdict, const char *input, const char *output,
                 const Outcome *outcome);
void events_summary(Events *events);

#endif
