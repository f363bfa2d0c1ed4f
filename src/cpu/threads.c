#include "src/cpu/threads.h"

#include <stdlib.h>

#include "src/base/error.h"

imgpipe_status threads_open(CpuThreads *threads, Isa isa, int count)
{
    *threads = (CpuThreads){isa, count, .scratch = calloc((size_t)count, sizeof(Buffer))};
    return threads->scratch ? pool_new(count, &threads->pool) : fail_memory();
}

void threads_rest(CpuThreads *threads)
{
    for (int i = 0; threads->scratch && i < threads->count; i++)
        buffer_vacate(&threads->scratch[i]);
}

void threads_close(CpuThreads *threads)
{
    pool_free(threads->pool);
    threads_rest(threads);
    free(threads->scratch);
}

imgpipe_status threads_reserve_scratch(CpuThreads *threads, size_t count, size_t size)
{
    if (size > SIZE_MAX - CACHE_LINE)
        return fail_memory();
    for (size_t i = 0; i < count; i++)
        TRY(buffer_reset(&threads->scratch[i], size + CACHE_LINE));
    return IMGPIPE_OK;
}

uint8_t *threads_scratch(const CpuThreads *threads, size_t index)
{
    uint8_t *start = threads->scratch[index].data;
    return start + -(uintptr_t)start % CACHE_LINE;
}
