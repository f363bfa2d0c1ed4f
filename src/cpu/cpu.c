/* Spreads a batch over threads: whole images where there are enough, and else strips of each. */
#include "src/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/cpu/relay.h"
#include "src/cpu/team.h"
#include "src/plan/curve.h"
#include "src/plan/plugin_call.h"

/* Smaller strips would not pay for waking a thread. */
enum { STRIP_PIXELS = 1 << 18 };

/* One thread's memory. The pages that 8-bit images don't reach are never touched. */
typedef struct Workspace {
    Buffer scratch;
    imgpipe_status status; /* a plugin's failure, and its message */
    char error[ERROR_SIZE];
    uint32_t tally[TALLY_SIZE];
    Count counts[TALLY_SIZE];
    uint16_t table[TALLY_SIZE];
} Workspace;

typedef struct Cpu {
    Executor executor;
    const RowKernels *kernels;
    Team team;
    Workspace *workspaces;
    Buffer carried[PLAN_MAX_PHASES];
    /* The run in progress */
    const Batch *batch;
    size_t large; /* images with more pixels than this are cut into strips */
    const Relay *relay;
    void (*phase)(const Pass *pass, Share share);
} Cpu;

static void strip_task(void *shared, size_t index, int worker)
{
    Cpu *cpu = shared;
    const Pass *pass = cpu->relay->legs;
    const size_t first = index * STRIP_PIXELS;
    const size_t end = size_min(first + STRIP_PIXELS, shape_pixels(pass->from.shape));
    strip_run(pass, first, end, cpu->workspaces[worker].tally);
}

/* Work has a share for each thread, and no more, since each share reads a margin of its own. */
static int share_count(const Cpu *cpu)
{
    const Pass *pass = cpu->relay->legs;
    const size_t pixels = size_max(shape_pixels(pass->from.shape), shape_pixels(pass->to.shape));
    return (int)size_min(ceil_div(pixels, STRIP_PIXELS), (size_t)cpu->team.threads);
}

static void share_task(void *shared, size_t index, int worker)
{
    const Cpu *cpu = shared;
    const Share share = {(int)index, share_count(cpu), team_room(&cpu->team, (size_t)worker)};
    if (cpu->relay->count > 1)
        relay_run(cpu->relay, share);
    else
        cpu->phase(cpu->relay->legs, share);
}

static void run_together(Cpu *cpu, const Relay *relay)
{
    const Pass *pass = relay->legs;
    const CpuKernel *code = cpu->kernels->kernels[pass->kernel->kind];
    cpu->relay = relay;
    if (relay->count > 1)
        pool_for(cpu->team.pool, (size_t)share_count(cpu), share_task, cpu);
    else if (!code)
        pool_for(cpu->team.pool, ceil_div(shape_pixels(pass->from.shape), STRIP_PIXELS), strip_task,
                 cpu);
    else
        for (int i = 0; i < MAX_PHASES && (cpu->phase = code->phases[i]); i++)
            pool_for(cpu->team.pool, (size_t)share_count(cpu), share_task, cpu);
    cpu->relay = NULL;
}

static void run_alone(const Relay *relay, uint8_t *room, uint32_t *tally)
{
    if (relay->count > 1)
        relay_run(relay, (Share){0, 1, room});
    else
        pass_run(relay->legs, room, tally);
}

static void run_plugin(const Pass *pass, Workspace *own)
{
    own->status = plugin_run(pass->kernel->call, &pass->from, &pass->to, NULL);
    if (own->status)
        (void)snprintf(own->error, sizeof(own->error), "%s", imgpipe_error());
}

/* Sums and clears the tallies of `team` workspaces, and gives `step` the table for them. */
static void make_table(Workspace *own, int team, Rule rule, Step *step)
{
    const size_t bins = (size_t)rule.bins;
    memset(own->counts, 0, bins * sizeof(Count));
    for (Workspace *member = own; member < own + team; member++) {
        tally_fold(member->tally, bins);
        for (size_t i = 0; i < bins; i++)
            own->counts[i] += member->tally[i];
        memset(member->tally, 0, tally_span(bins) * sizeof(member->tally[0]));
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
    uint8_t *scratch = binding_place_scratch(binding, own->scratch.data, IMGPIPE_HOST);
    Relay relay;
    for (const Stage *stage = binding->first; stage < binding->end && !own->status;
         stage += relay.count) {
        relay_gather(&relay, cpu->kernels, binding, scratch, stage,
                     cpu->batch->fuse ? binding->end : stage + 1);
        if (stage > binding->first && stage[-1].measure)
            make_table(own, large ? cpu->team.threads : 1, stage[-1].rule,
                       &relay.legs[0].map.steps[0]);
        if (stage->kernel.kind == KERNEL_PLUGIN)
            run_plugin(relay.legs, own);
        else if (large)
            run_together(cpu, &relay);
        else
            run_alone(&relay, team_room(&cpu->team, (size_t)(own - cpu->workspaces)), own->tally);
    }
}

static void image_task(void *shared, size_t index, int worker)
{
    Cpu *cpu = shared;
    if (!is_large(cpu, index))
        run_image(cpu, index, &cpu->workspaces[worker]);
}

static size_t room_size(const Cpu *cpu, const Binding *binding)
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
                           .to.shape = binding_shape(binding, stage->to)};
        if (code && code->room_size)
            size = size_max(size, code->room_size(&pass));
    }
    return size + (binding->end - binding->first > 1 ? RELAY_ROOM : 0);
}

/* Does all that can fail, so that in the tasks only a plugin can. */
static imgpipe_status prepare(Cpu *cpu, const Batch *batch)
{
    size_t pixels = 0;
    for (size_t i = 0; i < batch->count; i++)
        pixels += pixels_of(&batch->bindings[i]);
    cpu->batch = batch;
    cpu->large = size_max(pixels / (size_t)cpu->team.threads, STRIP_PIXELS);

    size_t scratch[2] = {0}; /* for the small images, and for the large */
    size_t room = 0;
    for (size_t i = 0; i < batch->count; i++) {
        size_t *size = &scratch[is_large(cpu, i)];
        *size = size_max(*size, binding_scratch_size(&batch->bindings[i], IMGPIPE_HOST));
        room = size_max(room, room_size(cpu, &batch->bindings[i]));
    }
    for (int i = 0; i < cpu->team.threads; i++) {
        TRY(buffer_reset(&cpu->workspaces[i].scratch, size_max(scratch[0], i ? 0 : scratch[1])));
        cpu->workspaces[i].status = IMGPIPE_OK;
    }
    return team_make_rooms(&cpu->team, (size_t)cpu->team.threads, room);
}

static imgpipe_status cpu_run(Executor *executor, const Batch *batch)
{
    Cpu *cpu = (Cpu *)executor;
    TRY(prepare(cpu, batch));
    pool_for(cpu->team.pool, batch->count, image_task, cpu);
    for (size_t i = 0; i < batch->count; i++)
        if (is_large(cpu, i))
            run_image(cpu, i, cpu->workspaces);
    for (const Workspace *own = cpu->workspaces; own < cpu->workspaces + cpu->team.threads; own++)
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
    for (int i = 0; cpu->workspaces && i < cpu->team.threads; i++)
        buffer_vacate(&cpu->workspaces[i].scratch);
    team_rest(&cpu->team);
}

static void cpu_close(Executor *executor)
{
    Cpu *cpu = (Cpu *)executor;
    cpu_rest(executor);
    team_close(&cpu->team);
    free(cpu->workspaces);
    free(cpu);
}

Team *cpu_team(Executor *executor)
{
    return &((Cpu *)executor)->team;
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
        cpu->workspaces ? team_open(&cpu->team, isa, threads) : fail_memory();
    if (status)
        cpu_close(&cpu->executor);
    else
        *executor = &cpu->executor;
    return status;
}
