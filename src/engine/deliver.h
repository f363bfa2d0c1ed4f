/* The last step of every item. */
#ifndef ENGINE_DELIVER_H
#define ENGINE_DELIVER_H

#include "src/engine/worker.h"

/*
 * Gives an item to the sink, now or once it is due, and recycles it. `is_supplied` says that its
 * pixels are in the worker's memory, which is to serve the next item.
 */
void deliver(Worker *worker, Item *item, bool is_supplied);

#endif
