/* Counts what a run has done, and tells its listener. Any thread may call. */
#ifndef ENGINE_EVENTS_H
#define ENGINE_EVENTS_H

#include <pthread.h>

#include "src/engine/item.h"

typedef struct Events {
    imgpipe_listener *listener; /* may be NULL */
    void *user;
    pthread_mutex_t lock;
    int64_t total, counts[VERDICT_COUNT];
    _Atomic int64_t discarded;  /* of those that were ok, since their container then failed */
    Warnings warnings;          /* of the run as a whole, for its summary */
    const struct Field *totals; /* more fields for that, or NULL */
} Events;

/* A text that is NULL, or a number that is NaN, stands for a field that the event lacks. */
typedef struct Field {
    const char *name, *text;
    const double *number;
} Field;

struct imgpipe_event {
    const Events *events;
    const char *kind, *status;
    const Field *fields; /* or NULL */
};

const char *verdict_name(Verdict verdict);

void events_start(Events *events, size_t total);

/* An event that counts no file. The last of the fields, if there are any, has no name. */
void events_tell(Events *events, const char *kind, const Field *fields);

/* `kind` is "explain", "plan" or "warning". */
void events_note(Events *events, const char *kind, const char *input, const char *text);

/* A "warning" event for each line. */
void events_warn(Events *events, const char *input, const Warnings *warnings);

/* A "warning" event that is no one file's. It is about the path `subject`. */
void events_warn_of_run(Events *events, const char *subject, const char *text);

/*
 * Whether an item that has been through the engine is to have a "file" event. Pages have none. A
 * tar file's members have one each, and take its place in the total unless it fails.
 */
bool events_admit(Events *events, const Item *item);

/* The "file" event of such an item. */
void events_item(Events *events, const Item *item, const char *input, const char *output);

/* A "file" event with other fields than a conversion's. The last of them has no name. */
void events_verdict(Events *events, Verdict verdict, const Field *fields);

void events_summary(Events *events);

/* What a run that came to its end returns. `failure` is the status if any file failed. */
imgpipe_status events_result(const Events *events, bool interrupted, imgpipe_status failure);

#endif
