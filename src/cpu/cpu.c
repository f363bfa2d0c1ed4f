/* Spreads a batch over threads: whole images where there are enough, and else strips of each. */
#include "src/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/cpu/fusion.h"
#include "src/cpu/threads.h"
#include "src/plan/curve.h"
#include "src/plan/plugin_call.h"

/* Smaller strips would not pay for waking a thread. */
enum { STRIP_PIXELS = 1 << 18 };

/* One thread's memory. The pages that 8-bit images don't reach are never touched. */
typedef struct Workspace {
    Buffer images;         /* those between stages, and the shared scratch */
    imgpipe_status status; /* a plugin's failure, and its message */
    char error[ERROR_SIZE];
    uint32_t histogram[HISTOGRAM_SIZE];
    BinCount counts[HISTOGRAM_SIZE];
    uint16_t table[HISTOGRAM_SIZE];
} Workspace;

typedef struct Cpu {
    Executor executor;
    const RowKernels *kernels;
    CpuThreads threads;
    Workspace *workspaces;
    Buffer carried[PLAN_MAX_PHASES];
    /* The run in progress */
    const Batch *batch;
    size_t large; /* images with more pixels than this are cut into strips */
    const Fusion *fusion;
    void (*phase)(const Pass *pass, Share share);
} Cpu;

static void strip_task(void *shared, size_t index, int worker)
{
    Cpu *cpu = shared;
    const Pass *pass = cpu->fusion->passes;
    const size_t first = index * STRIP_PIXELS;
    const size_t end = size_min(first + STRIP_PIXELS, shape_pixels(pass->from.shape));
    strip_run(pass, first, end, cpu->workspaces[worker].histogram);
}

/* A kernel has a share for each thread, and no more, since each share reads a margin of its own. */
static int share_count(const Cpu *cpu)
{
    const Pass *pass = cpu->fusion->passes;
    const size_t pixels = size_max(shape_pixels(pass->from.shape), shape_pixels(pass->to.shape));
    return (int)size_min(ceil_div(pixels, STRIP_PIXELS), (size_t)cpu->threads.count);
}

static void share_task(void *shared, size_t index, int worker)
{
    const Cpu *cpu = shared;
    const Share share = {(int)index, share_count(cpu),
                         threads_scratch(&cpu->threads, (size_t)worker)};
    if (cpu->fusion->count > 1)
        fusion_run(cpu->fusion, share);
    else
        cpu->phase(cpu->fusion->passes, share);
}

static void run_together(Cpu *cpu, const Fusion *fusion)
{
    const Pass *pass = fusion->passes;
    const CpuKernel *code = cpu->kernels->kernels[pass->kernel->kind];
    cpu->fusion = fusion;
    if (fusion->count > 1)
        pool_for(cpu->threads.pool, (size_t)share_count(cpu), share_task, cpu);
    else if (!code)
        pool_for(cpu->threads.pool, ceil_div(shape_pixels(pass->from.shape), STRIP_PIXELS),
                 strip_task, cpu);
    else
        for (int i = 0; i < MAX_PHASES && (cpu->phase = code->phases[i]); i++)
            pool_for(cpu->threads.pool, (size_t)share_count(cpu), share_task, cpu);
    cpu->fusion = NULL;
}

static void run_alone(const Fusion *fusion, uint8_t *scratch, uint32_t *histogram)
{
    if (fusion->count > 1)
        fusion_run(fusion, (Share){0, 1, scratch});
    else
        pass_run(fusion->passes, scratch, histogram);
}

static void run_plugin(const Pass *pass, Workspace *own)
{
    own->status = plugin_run(pass->kernel->call, &pass->from, &pass->to, NULL);
    if (own->status)
        (void)snprintf(own->error, sizeof(own->error), "%s", imgpipe_error());
}

/* Sums and clears the histograms of `count` workspaces, and gives `step` the table for them. */
static void make_table(Workspace *own, int count, Rule rule, Step *step)
{
    const size_t bins = (size_t)rule.bins;
    memset(own->counts, 0, bins * sizeof(BinCount));
    for (Workspace *member = own; member < own + count; member++) {
        histogram_fold(member->histogram, bins);
        for (size_t i = 0; i < bins; i++)
            own->counts[i] += member->histogram[i];
        memset(member->histogram, 0, histogram_span(bins) * sizeof(member->histogram[0]));
    }
    const Ruling ruling = rule_judge(rule, own->counts);
    for (int x = 0; x < rule.bins; x++)
        sample_set(own->table, (size_t)x, rule_is_16bit(rule),
                   rule_apply(rule, ruling, own->counts, x));
    const Affine line = {ruling.gain, ruling.offset};
    step->curve.table = own->table;
    curve_classify(step, rule.kind == RULE_NORMALIZE ? &line : NULL);
}

static size_t pixels_of(const Binding *binding)
{
    return shape_pixels(binding_shape(binding, binding->first->from));
}

static bool is_large(const Cpu *cpu, size_t index)
{
    return pixels_of(&cpu->batch->bindings[index]) > cpu->large;
}

/* A large image has all the threads to itself, and `own` is then the first workspace. */
static void run_image(Cpu *cpu, size_t index, Workspace *own)
{
    const Binding *binding = &cpu->batch->bindings[index];
    const bool large = is_large(cpu, index);
    memcpy(binding->placed, binding->given,
           (size_t)binding->plan->slot_count * sizeof(imgpipe_view));
    uint8_t *scratch = binding_place_scratch(binding, own->images.data, IMGPIPE_HOST);
    Fusion fusion;
    for (const Stage *stage = binding->first; stage < binding->end && !own->status;
         stage += fusion.count) {
        fusion_gather(&fusion, cpu->kernels, binding, scratch, stage,
                      cpu->batch->fuse ? binding->end : stage + 1);
        fusion.passes[0].tensor = cpu->batch->tensor;
        if (stage > binding->first && stage[-1].measure)
            make_table(own, large ? cpu->threads.count : 1, stage[-1].rule,
                       &fusion.passes[0].map.steps[0]);
        if (stage->kernel.kind == KERNEL_PLUGIN)
            run_plugin(fusion.passes, own);
        else if (large)
            run_together(cpu, &fusion);
        else
            run_alone(&fusion, threads_scratch(&cpu->threads, (size_t)(own - cpu->workspaces)),
                      own->histogram);
    }
}

static void image_task(void *shared, size_t index, int worker)
{
    Cpu *cpu = shared;
    if (!is_large(cpu, index))
        run_image(cpu, index, &cpu->workspaces[worker]);
}

static size_t scratch_size(const Cpu *cpu, const Binding *binding)
{
    size_t size = 0;
    for (const Stage *stage = binding->first; stage < binding->end; stage++) {
        const CpuKernel *code = cpu->kernels->kernels[stage->kernel.kind];
        const Pass pass = {cpu->kernels,
                           &stage->kernel,
                           &binding->nodes[stage->node].numbers,
                           .map = stage->map,
                           .after = &stage->after,
                           .from.shape = binding_shape(binding, stage->from),
                           .to.shape = binding_shape(binding, stage->to),
                           .resampling = binding_resampling(binding, stage)};
        if (code && code->scratch_size)
            size = size_max(size, code->scratch_size(&pass));
    }
    return size + (binding->end - binding->first > 1 ? FUSION_SCRATCH : 0);
}

/* Does all that can fail, so that in the tasks only a plugin can. */
static imgpipe_status prepare(Cpu *cpu, const Batch *batch)
{
    size_t pixels = 0;
    for (size_t i = 0; i < batch->count; i++)
        pixels += pixels_of(&batch->bindings[i]);
    cpu->batch = batch;
    cpu->large = size_max(pixels / (size_t)cpu->threads.count, STRIP_PIXELS);

    size_t images[2] = {0}; /* for the small images, and for the large */
    size_t scratch = 0;
    for (size_t i = 0; i < batch->count; i++) {
        size_t *size = &images[is_large(cpu, i)];
        *size = size_max(*size, binding_scratch_size(&batch->bindings[i], IMGPIPE_HOST));
        scratch = size_max(scratch, scratch_size(cpu, &batch->bindings[i]));
    }
    for (int i = 0; i < cpu->threads.count; i++) {
        TRY(buffer_reset(&cpu->workspaces[i].images, size_max(images[0], i ? 0 : images[1])));
        cpu->workspaces[i].status = IMGPIPE_OK;
    }
    return threads_reserve_scratch(&cpu->threads, (size_t)cpu->threads.count, scratch);
}

static imgpipe_status cpu_run(Executor *executor, const Batch *batch)
{
    Cpu *cpu = (Cpu *)executor;
    TRY(prepare(cpu, batch));
    pool_for(cpu->threads.pool, batch->count, image_task, cpu);
    for (size_t i = 0; i < batch->count; i++)
        if (is_large(cpu, i))
            run_image(cpu, i, cpu->workspaces);
    for (const Workspace *own = cpu->workspaces; own < cpu->workspaces + cpu->threads.count; own++)
        if (own->status)
            return fail(own->status, "%s", own->error);
    return IMGPIPE_OK;
}

static imgpipe_status cpu_carry(Executor *executor, int phase, size_t size, uint8_t **memory)
{
    Buffer *carried = &((Cpu *)executor)->carried[phase];
    TRY(buffer_reset(carried, size));
    *memory = carried->data;
    return IMGPIPE_OK;
}

static void cpu_rest(Executor *executor)
{
    Cpu *cpu = (Cpu *)executor;
    for (int i = 0; i < PLAN_MAX_PHASES; i++)
        buffer_vacate(&cpu->carried[i]);
    for (int i = 0; cpu->workspaces && i < cpu->threads.count; i++)
        buffer_vacate(&cpu->workspaces[i].images);
    threads_rest(&cpu->threads);
}

static void cpu_close(Executor *executor)
{
    Cpu *cpu = (Cpu *)executor;
    cpu_rest(executor);
    threads_close(&cpu->threads);
    free(cpu->workspaces);
    free(cpu);
}

CpuThreads *cpu_threads(Executor *executor)
{
    return &((Cpu *)executor)->threads;
}

imgpipe_status cpu_open(Isa isa, int threads, Executor **executor)
{
    Cpu *cpu = malloc(sizeof(*cpu));
    if (!cpu)
        return fail_memory();
    *cpu = (Cpu){.executor = {"cpu", .run = cpu_run, .carry = cpu_carry, .close = cpu_close,
                              .rest = cpu_rest},
                 .kernels = isa_row_kernels(isa),
                 .workspaces = calloc((size_t)threads, sizeof(Workspace))};
    const imgpipe_status status =
        cpu->workspaces ? threads_open(&cpu->threads, isa, threads) : fail_memory();
    if (status)
        cpu_close(&cpu->executor);
    else
        *executor = &cpu->executor;
    return status;
}
