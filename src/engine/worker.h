/* One of the engine's threads, and the memory that it holds. */
#ifndef ENGINE_WORKER_H
#define ENGINE_WORKER_H

#include "src/engine/compute.h"

struct Worker {
    Engine *engine;
    Executor *cpu; /* opened on first use */
    int threads;
    Executor *reference; /* likewise, to verify */

    uint64_t held; /* of the budget */
    /* Kept from item to item, to spare page faults: the decoded image's, then each output's. */
    Buffer pixels[1 + PIPELINE_MAX_OUTPUTS];
    Item *spare;
    size_t spare_count, spare_size;

    Item *batch[MAX_BATCH]; /* for the GPU */
    size_t count, device_size;
    size_t taken, taken_size; /* since the last batch, whichever device they went to */
    size_t fair_share;        /* of the items that were left when the batch began */
};

/* Returns when all sources have ended. */
void worker_run(Engine *engine);

/* The rest also serves a sink that reads files of its own. */

/* A blank item, or NULL if there is no memory. Recycling accepts NULL. */
Item *worker_new_item(Worker *self);
void worker_recycle(Worker *self, Item *item);

/* Waits until the worker may use so much memory. It must have reclaimed what it supplied. */
void worker_reserve(Worker *self, uint64_t need);

/* Gives the budget back, with the pixels' memory that it stood for. */
void worker_rest(Worker *self);

/* Gives an image the memory of `pixels[slot]`, and takes it back. */
void worker_supply(Worker *self, int slot, imgpipe_image *image);
void worker_reclaim(Worker *self, int slot, imgpipe_image *image);

#endif
