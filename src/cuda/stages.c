#include "src/cuda/stages.h"

#include "src/cuda/stage.h"

/* Tiles are many, and would queue up at a few histograms. So a few images get several each. */
static int histogram_copies(const Stage *stage, size_t count)
{
    return stage->kernel.kind ? (int)ceil_div(16, count) : 1;
}

static size_t bins_of(const Stage *stage, size_t count)
{
    return stage->measure ? count * histogram_copies(stage, count) * stage->rule.bins : 0;
}

static size_t most_bins(const Binding *binding, size_t count)
{
    size_t bins = 0;
    for (const Stage *stage = binding->first; stage < binding->end; stage++)
        bins = size_max(bins, bins_of(stage, count));
    return bins;
}

static const StageKind *kind_of(const Stage *stage)
{
    return stage->kernel.kind == KERNEL_PLUGIN ? &plugin_stage
           : stage->kernel.kind                ? &kernel_stage
                                               : &map_stage;
}

static size_t tables_size(const Stage *stage)
{
    return kind_of(stage)->tables_size ? kind_of(stage)->tables_size(stage) : 0;
}

/* Each stage has its jobs and then its tables. They all go up in one copy. */
static size_t staged_size(const Stage *stage, size_t count)
{
    return count * kind_of(stage)->job_size + tables_size(stage);
}

size_t stages_staging_size(const Binding *binding, size_t count)
{
    size_t size = 0;
    for (const Stage *stage = binding->first; stage < binding->end; stage++)
        size += staged_size(stage, count);
    return size;
}

size_t stages_memory_size(const Binding *binding, size_t count)
{
    const size_t entries = most_bins(binding, count);
    return arena_span(stages_staging_size(binding, count)) +
           arena_span(entries * sizeof(BinCount)) + arena_span(entries * sizeof(uint16_t));
}

static imgpipe_status send_staging(const Slice *slice, uint8_t *device, uint8_t *host, size_t size)
{
    const Binding *binding = slice->routes->binding;
    bool is_needed = slice->count > 1; /* a lone job travels with its launch */
    uint8_t *at = host;
    for (const Stage *stage = binding->first; stage < binding->end; stage++) {
        const StageKind *kind = kind_of(stage);
        TRY(kind->write_jobs(slice, stage, at));
        if (tables_size(stage)) {
            kind->write_tables(stage, at + slice->count * kind->job_size);
            is_needed = true;
        }
        at += staged_size(stage, slice->count);
    }
    return is_needed
               ? CUDA(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, slice->stream))
               : IMGPIPE_OK;
}

static imgpipe_status launch_stage(const Slice *slice, const Stage *stage, const Staged *staged)
{
    if (stage->measure)
        TRY(CUDA(cudaMemsetAsync(staged->counts, 0, sizeof(BinCount) * bins_of(stage, slice->count),
                                 slice->stream)));
    TRY(kind_of(stage)->launch(slice, stage, staged));
    return stage->measure ? CUDA(launch_tables(stage->rule, staged->counts, staged->copies,
                                               staged->measured, slice->count, slice->stream))
                          : IMGPIPE_OK;
}

imgpipe_status stages_launch(const Slice *slice)
{
    const Binding *binding = slice->routes->binding;
    const size_t size = stages_staging_size(binding, slice->count);
    uint8_t *host = arena_take(&slice->flight->staging, size);
    uint8_t *device = arena_take(slice->memory, size);
    TRY(send_staging(slice, device, host, size));

    const size_t entries = most_bins(binding, slice->count);
    BinCount *counts = arena_take(slice->memory, entries * sizeof(BinCount));
    uint8_t *measured = arena_take(slice->memory, entries * sizeof(uint16_t));
    for (const Stage *stage = binding->first; stage < binding->end; stage++) {
        const StageKind *kind = kind_of(stage);
        const Staged staged = {host,
                               device,
                               device + slice->count * kind->job_size,
                               counts,
                               histogram_copies(stage, slice->count),
                               measured};
        TRY(launch_stage(slice, stage, &staged));
        host += staged_size(stage, slice->count);
        device += staged_size(stage, slice->count);
    }
    return IMGPIPE_OK;
}
