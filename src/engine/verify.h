/* --verify. */
#ifndef ENGINE_VERIFY_H
#define ENGINE_VERIFY_H

#include "src/engine/worker.h"

/* Holds an item's outputs, and any bytes that the GPU made of them, against the reference's. */
imgpipe_status verify(Worker *worker, Item *item);

#endif
