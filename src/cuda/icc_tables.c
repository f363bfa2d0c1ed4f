#include "src/cuda/icc_tables.h"

#include <string.h>

#include "src/base/error.h"

static const IccTables *tables_of(const Route *route, const Stage *stage)
{
    return route->binding->nodes[stage->node].numbers.icc;
}

static unsigned first_alike(const Route *routes, unsigned index, const Stage *stage)
{
    unsigned first = 0;
    while (tables_of(&routes[first], stage) != tables_of(&routes[index], stage))
        first++;
    return first;
}

size_t icc_tables_size(const Route *routes, unsigned count)
{
    size_t size = 0;
    for (const Stage *stage = routes->binding->first; stage < routes->binding->end; stage++)
        for (unsigned i = 0; stage->kernel.kind == KERNEL_ICC && i < count; i++)
            if (tables_of(&routes[i], stage) && first_alike(routes, i, stage) == i)
                size += arena_span(tables_of(&routes[i], stage)->size);
    return size;
}

imgpipe_status icc_tables_provide(const Slice *slice, const Stage *stage, KernelJob *jobs)
{
    for (unsigned i = 0; i < slice->count; i++) {
        const IccTables *tables = tables_of(&slice->routes[i], stage);
        const unsigned first = first_alike(slice->routes, i, stage);
        if (!tables || first < i) {
            jobs[i].icc = tables ? jobs[first].icc : (IccTables){.kind = ICC_IDLE};
            continue;
        }
        uint8_t *host = arena_take(&slice->flight->staging, tables->size);
        uint8_t *device = arena_take(slice->memory, tables->size);
        memcpy(host, tables->data, tables->size);
        TRY(CUDA(
            cudaMemcpyAsync(device, host, tables->size, cudaMemcpyHostToDevice, slice->stream)));
        jobs[i].icc = *tables;
        jobs[i].icc.data = device;
    }
    return IMGPIPE_OK;
}
