#include "src/cuda/arena.h"

#include <assert.h>

#include "src/cuda/texture.h"
#include "src/plan/executor.h"

/* On the simulated GPU, AddressSanitizer then sees a kernel that strays into the next block. */
#if defined(CUDA_SIM) && __has_include(<sanitizer/asan_interface.h>)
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
        /* So that it does not grow by every trifle. Pinning is slow, and takes no GPU memory. */
        const size_t ample = arena->pinned ? size_min(size + size / 2, arena->limit) : 0;
        size = round_up(size_max(size_max(size, ample), 1), RESERVE_UNIT);
        TRY(arena->pinned ? CUDA(cudaMallocHost(&base, size)) : CUDA(cudaMalloc(&base, size)));
        arena->base = base;
        arena->capacity = size;
    }
    ASAN_POISON_MEMORY_REGION(arena->base, arena->capacity);
    return IMGPIPE_OK;
}

void *arena_take(Arena *arena, size_t size)
{
    uint8_t *block = arena->base + arena->used;
    arena->used += arena_span(size);
    assert(arena->used <= arena->capacity);
    ASAN_UNPOISON_MEMORY_REGION(block, size);
    return block;
}

imgpipe_status arena_send(void *to, const Arena *arena, cudaStream_t stream)
{
    ASAN_UNPOISON_MEMORY_REGION(arena->base, arena->used);
    return CUDA(cudaMemcpyAsync(to, arena->base, arena->used, cudaMemcpyHostToDevice, stream));
}

void arena_free(Arena *arena)
{
    texture_release(&arena->texture);
    if (arena->base)
        CUDA_RELEASE(arena->pinned ? cudaFreeHost(arena->base) : cudaFree(arena->base));
    *arena = (Arena){.pinned = arena->pinned, .limit = arena->limit};
}

void arena_trim(Arena *arena)
{
    if (arena->capacity > arena->limit)
        arena_free(arena);
}
