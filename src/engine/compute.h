/* The plan's step: from items' decoded pixels to their outputs', on any executor. */
#ifndef ENGINE_COMPUTE_H
#define ENGINE_COMPUTE_H

#include "src/engine/engine.h"

enum { MAX_BATCH = 256 };

/* Device memory that is not yet given to a picture. */
typedef struct DeviceMemory {
    uint8_t *next;
    size_t left;
} DeviceMemory;

/* NULL if there is not enough. */
uint8_t *device_memory_take(DeviceMemory *memory, imgpipe_shape shape);

/* Foretells the shapes of an item's outputs, and the scratch on the CPU. */
imgpipe_status compute_forecast(const Engine *engine, Item *item);

/* The DeviceMemory that an output of this shape may take. */
size_t compute_device_size(const Engine *engine, const Output *output, imgpipe_shape shape);

/*
 * An output goes to its place, or into `memory` if there is any and the GPU can encode it, or else
 * to the host. One item's failure is that of all.
 */
imgpipe_status compute(const Engine *engine, Executor *executor, Item *const *items, size_t count,
                       DeviceMemory *memory);

#endif
