/*
 * Hands out the items of the open sources, and puts those that must be in order back into it. An
 * item that is done early waits in its queue, not in a thread, and whoever finishes the one that is
 * due delivers all that follow. A window bounds how far the workers run ahead.
 */
#ifndef ENGINE_SCHEDULER_H
#define ENGINE_SCHEDULER_H

#include "src/engine/source.h"

typedef struct Scheduler {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    const atomic_bool *interrupted;
    atomic_bool is_stopped;
    Source *open;              /* parts come before the source of their parent */
    atomic_size_t total, left; /* as the sources count their items */
    int active;                /* workers that may yet open a source */
    /* The items in queues are at most `window`, and take at most `window_size` bytes. */
    size_t queued, heaviest, window_size;
    atomic_size_t window;
    size_t allowed; /* items of the outermost source that may be taken; the rest wait */
} Scheduler;

void scheduler_start(Scheduler *self, Source *source, bool is_ordered);

/* For a run that another thread paces. It can end only once more are allowed than there are. */
void scheduler_allow(Scheduler *self, size_t count);

/* Each worker calls this first. */
void scheduler_join(Scheduler *self);

/*
 * Gives `blank` as the next item, or else an item whose parts are all taken, to be finished. NULL
 * means that there is none now or, to a worker that holds nothing and may wait, that the run is
 * over.
 */
Item *scheduler_take(Scheduler *self, Item *blank, bool may_wait);

/* Opens an item's parts. It is no longer the caller's. */
void scheduler_split(Scheduler *self, Item *item);

/*
 * Takes an item that has an `order`, and gives the one that the caller must deliver, or NULL. The
 * next call gives the one after that.
 */
Item *scheduler_finish(Scheduler *self, Item *item);
Item *scheduler_next_due(Scheduler *self, const Item *delivered);

#endif
