/* OUT: putting outputs there without losing what is in their way. Any thread may store. */
#ifndef ENGINE_DESTINATION_H
#define ENGINE_DESTINATION_H

#include "src/engine/events.h"
#include "src/engine/options.h"
#include "src/engine/output/naming.h"
#include "src/engine/output/spool.h"
#include "src/engine/stamp.h"

typedef struct Destination {
    const Options *options;
    const Naming *naming;
    Events *events;
    Overwrite overwrite; /* never the default */
    size_t root;         /* the length of what every output's path begins with */
    Buffer state;        /* the path of .imgpipe, in OUT or beside it */
    bool trusts_mark;    /* OUT is a container, which is backed up unless a run has marked it */
    bool folds_case;
    Journal journal;
    atomic_bool journal_failed;
} Destination;

#define DESTINATION_CLOSED                                                                         \
    {                                                                                              \
        .journal = JOURNAL_CLOSED                                                                  \
    }

/* The files of one output. */
typedef struct Delivery {
    const Target *target; /* with its pages numbered */
    const Output *output;
    Spool *spool;  /* has the output's bytes, unless it is NULL */
    Record record; /* with the input added */
    Stamp input;
    bool is_lacking;    /* so --resume is to make it again */
    bool needs_folder;  /* it may not be there yet */
    Warnings *warnings; /* hears of each file that is moved */
    bool has_moved;
} Delivery;

/* Makes OUT, unless the run is dry, and refuses one that is of no use. Close it even then. */
imgpipe_status destination_open(Destination *self, const Options *options, const Naming *naming,
                                Events *events);
void destination_close(Destination *self);

/* Removes the temporary files that dead runs left in the mirror of IN at `root`. */
void destination_clean(Destination *self, const char *root, const atomic_bool *stop);

/* Opens a delivery's spool, unless the run is dry. Refuses now what could not be stored later. */
imgpipe_status destination_begin(Destination *self, Delivery *delivery);

/* Writes and records each page. A dry run only tells what would be moved or refused. */
imgpipe_status destination_store(Destination *self, Delivery *delivery);

/* An output's path under OUT, or its name if OUT is a file. */
const char *destination_name(const Destination *self, const char *path);

#endif
