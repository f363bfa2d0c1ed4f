/* Memory that is allocated once and handed out in blocks, since CUDA's allocators are slow. */
#ifndef CUDA_ARENA_H
#define CUDA_ARENA_H

#include "kernels/cuda/launch.h"
#include "src/cuda/device.h"

typedef struct Arena {
    bool pinned; /* host memory that the GPU copies from at full speed; else device memory */
    uint8_t *base;
    size_t capacity, used;
    size_t limit; /* if pinned: up to here it takes more than it needs, and arena_trim leaves it */
    Texture texture; /* over all of it, if its owner has bound one */
} Arena;

/* What a block of `size` bytes takes up. */
size_t arena_span(size_t size);

/* Empties the arena, and grows it for blocks whose spans add up to `size`. */
imgpipe_status arena_reset(Arena *arena, size_t size);

/* Aligned for any vector. */
void *arena_take(Arena *arena, size_t size);

/* Copies all the blocks of a pinned arena to the device. */
imgpipe_status arena_send(void *to, const Arena *arena, cudaStream_t stream);

void arena_free(Arena *arena);

/* Frees a pinned arena that has outgrown its limit. */
void arena_trim(Arena *arena);

static inline bool arena_holds(const Arena *arena, const void *address)
{
    return (uintptr_t)address - (uintptr_t)arena->base < arena->capacity;
}

#endif
