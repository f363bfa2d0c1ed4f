/* Takes a batch through the GPU. Where its codecs serve, only coded bytes cross the bus. */
#ifndef ENGINE_OFFLOAD_H
#define ENGINE_OFFLOAD_H

#include "src/engine/engine.h"

/* Roughly the nanoseconds that the GPU would spare a core; 0 if the copies would cost more. */
uint64_t offload_gain(const Engine *engine, const Item *item);

/* What the item takes of a stream's memory for pictures. Decoding on the CPU may change that. */
size_t offload_size(const Engine *engine, const Item *item);

/*
 * Leaves each output encoded, in its place or on the host; and on the host too, if it is to be
 * verified. An item that is at fault fails alone. If the GPU fails, the items can be tried again.
 */
imgpipe_status offload(Engine *engine, Item *const *items, size_t count);

#endif
