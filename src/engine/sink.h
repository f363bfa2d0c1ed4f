/* Where a run's items end. */
#ifndef ENGINE_SINK_H
#define ENGINE_SINK_H

#include "kernels/tensor.h"
#include "src/engine/item.h"

typedef struct Sink Sink;
typedef struct Worker Worker;

/* It is the first member of a struct that holds the rest. All but `put` may be NULL. */
struct Sink {
    /* From an item's first bytes: whether it has the outputs already. */
    bool (*is_current)(Sink *self, Item *item);
    /*
     * Sets the type or the place of each output, once their shapes are foretold. Of a file with
     * several pages it may ask for the first alone, by setting the header's `pages` to 1.
     */
    imgpipe_status (*prepare)(Sink *self, Item *item);
    /*
     * Gets each item that was taken, whatever became of it, on any thread. An item's parts come
     * one at a time and in order, and then the item. While this blocks, the engine soon waits too.
     */
    void (*put)(Sink *self, Item *item, Worker *worker);
    /* Sees an output that failed to verify, and may add to the message. */
    void (*mismatch)(Sink *self, Item *item, int output, const imgpipe_view *expected);
    const Tensor *tensor; /* if not NULL, each item's place is an element of such a tensor */
    bool is_ordered;      /* all items come one at a time, in the source's order */
    bool wants_rgb;       /* and not whichever order of colours a decoder has */
    bool is_dry;          /* it needs only the headers */
};

#endif
