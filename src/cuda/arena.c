#include "src/cuda/arena.h"

#include <assert.h>

/* On the simulated GPU, AddressSanitizer then sees a kernel that strays into the next piece. */
#ifdef CUDA_SIM
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(address, size) (void)0
#define ASAN_UNPOISON_MEMORY_REGION(address, size) (void)0
#endif

enum { ALIGNMENT = 256 };

size_t arena_span(size_t size)
{
    return round_up(size, ALIGNMENT);
}

imgpipe_status arena_reset(Arena *arena, size_t size)
{
    arena->used = 0;
    if (size > arena->capacity || !arena->base) {
        arena_free(arena);
        void *base;
        size = round_up(size + 1, 1 << 16); /* so that it does not grow by every trifle */
        TRY(arena->pinned ? CUDA(cudaMallocHost(&base, size)) : CUDA(cudaMalloc(&base, size)));
        arena->base = base;
        arena->capacity = size;
    }
    ASAN_POISON_MEMORY_REGION(arena->base, arena->capacity);
    return IMGPIPE_OK;
}

void *arena_take(Arena *arena, size_t size)
{
    uint8_t *piece = arena->base + arena->used;
    arena->used += arena_span(size);
    assert(arena->used <= arena->capacity);
    ASAN_UNPOISON_MEMORY_REGION(piece, size);
    return piece;
}

void arena_free(Arena *arena)
{
    if (arena->base)
        CUDA_RELEASE(arena->pinned ? cudaFreeHost(arena->base) : cudaFree(arena->base));
    *arena = (Arena){.pinned = arena->pinned};
}
