/* Where a run's items come from. */
#ifndef ENGINE_SOURCE_H
#define ENGINE_SOURCE_H

#include <pthread.h>
#include <stdatomic.h>

#include "src/engine/item.h"
#include "src/engine/options.h"

/* It is the first member of a struct that holds the rest of a source's state. */
struct Source {
    /* Begins the next item, or returns false. Calls come one at a time, so only a stream reads
     * here. */
    bool (*next)(Source *self, Item *item);
    /* Reads at least the item's first `limit` bytes, on any thread. NULL if `next` reads all. */
    imgpipe_status (*read)(Source *self, Item *item, size_t limit);
    /* For an item's parts: frees them, once the sink has had the item. */
    void (*close)(Source *self);
    /* For an item's parts, or NULL: the item's own fate, once the sink has had them. */
    imgpipe_status (*conclude)(Source *self, Warnings *warnings);
    size_t count;  /* of its items; a guess will do, and `next` may better it */
    bool is_pages; /* of one file, which takes their warnings and fails with the first of them */

    /* The scheduler's. */
    pthread_mutex_t lock;
    Item *parent;
    Source *next_open;
    ItemQueue queue, *order;
    size_t taken;
    int takers;
    bool has_ended, is_cut_short;
    atomic_bool has_failed;
};

/* Makes the pages of a file whose first header is read into its parts. */
imgpipe_status pages_open(Item *file);

/*
 * Makes the members of the tar file at the item's path into its parts. `start` is as in tar_open.
 * Members that are no images are skipped and, with `keeps_others`, read as copies.
 */
imgpipe_status members_open(Item *file, const Buffer *start, const Options *options,
                            bool keeps_others);

/* The same for the pages of a PDF: the bytes, or else the file. Any page that is no scan fails it.
 */
imgpipe_status pdf_pages_open(Item *file, const Buffer *bytes);

#endif
