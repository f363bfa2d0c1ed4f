#include "src/cuda/weights.h"

#include <string.h>

#include "src/base/error.h"

/* Larger tables are rare, and not worth their memory. */
enum { MAX_CACHED_SIZE = 1 << 20 };

void weight_cache_free(WeightCache *cache)
{
    for (int i = 0; i < CACHED_TABLES; i++)
        buffer_free(&cache->tables[i]);
}

static size_t both_sizes(const Resampling *resampling)
{
    return weights_size(&resampling->x.axis) + weights_size(&resampling->y.axis);
}

static size_t phase_size(const Binding *binding, bool only_hosts)
{
    size_t size = 0;
    for (const Stage *stage = binding->first; stage < binding->end; stage++) {
        if (stage->kernel.kind != KERNEL_RESAMPLE)
            continue;
        const Resampling resampling = binding_resampling(binding, stage);
        if (!only_hosts || weights_need_host(&resampling.x.axis))
            size += arena_span(both_sizes(&resampling));
    }
    return size;
}

size_t weights_memory_size(const Binding *binding)
{
    return phase_size(binding, false);
}

size_t weights_staging_size(const Binding *binding)
{
    return phase_size(binding, true);
}

static bool axes_equal(const Axis *a, const Axis *b)
{
    return a->filter == b->filter && a->is_16bit == b->is_16bit && a->from == b->from &&
           a->to == b->to && a->start == b->start && a->count == b->count;
}

static imgpipe_status write_table(WeightCache *cache, const Axis *axis, uint8_t *table)
{
    const size_t size = weights_size(axis);
    for (int i = 0; i < CACHED_TABLES; i++)
        if (cache->tables[i].size && axes_equal(&cache->axes[i], axis)) {
            memcpy(table, cache->tables[i].data, size);
            return IMGPIPE_OK;
        }
    weights_make(table, axis);
    if (!size || size > MAX_CACHED_SIZE)
        return IMGPIPE_OK;
    const unsigned oldest = cache->next++ % CACHED_TABLES;
    cache->axes[oldest] = *axis;
    cache->tables[oldest].size = 0;
    return buffer_append(&cache->tables[oldest], table, size);
}

imgpipe_status weights_provide(const Slice *slice, KernelJob *jobs)
{
    size_t size = 0, used = 0;
    for (unsigned i = 0; i < slice->count; i++)
        size += both_sizes(&jobs[i].resample.resampling);
    uint8_t *device = arena_take(slice->memory, size);
    const bool from_host = weights_need_host(&jobs->resample.resampling.x.axis);
    uint8_t *host = from_host ? arena_take(&slice->flight->staging, size) : NULL;
    for (unsigned i = 0; i < slice->count; i++) {
        ResampleJob *job = &jobs[i].resample;
        const Axis *x = &job->resampling.x.axis, *y = &job->resampling.y.axis;
        const ResampleJob *before = i && from_host ? &jobs[i - 1].resample : NULL;
        if (before && axes_equal(x, &before->resampling.x.axis) &&
            axes_equal(y, &before->resampling.y.axis)) {
            job->columns = before->columns;
            job->rows = before->rows;
            continue;
        }
        job->columns = device + used;
        job->rows = job->columns + weights_size(x);
        if (from_host) {
            TRY(write_table(slice->weights, x, host + used));
            TRY(write_table(slice->weights, y, host + used + weights_size(x)));
        }
        used += both_sizes(&job->resampling);
    }
    return from_host && used
               ? CUDA(cudaMemcpyAsync(device, host, used, cudaMemcpyHostToDevice, slice->stream))
               : IMGPIPE_OK;
}
