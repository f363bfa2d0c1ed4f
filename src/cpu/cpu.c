/* Spreads a batch over threads: whole images where there are enough, and else strips of each. */
#include "src/cpu/cpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/core/error.h"
#include "src/cpu/relay.h"
#include "src/cpu/strip.h"
#include "src/cpu/team.h"
#include "src/ops/plugin_call.h"
#include "src/plan/curve.h"
#include "src/plan/plan.h"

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
    /* The run in progress */
    const Run *run;
    const Plan *plans[FORMAT_LIMIT];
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
    const WorkKernel *kernel = cpu->kernels->works[pass->stage->work.kind];
    cpu->relay = relay;
    if (relay->count > 1)
        pool_for(cpu->team.pool, (size_t)share_count(cpu), share_task, cpu);
    else if (!kernel)
        pool_for(cpu->team.pool, ceil_div(shape_pixels(pass->from.shape), STRIP_PIXELS), strip_task,
                 cpu);
    else
        for (int i = 0; i < MAX_PHASES && (cpu->phase = kernel->phases[i]); i++)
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
    own->status = plugin_run(pass->stage->work.call, &pass->from, &pass->to, NULL);
    if (own->status)
        (void)snprintf(own->error, sizeof(own->error), "%s", imgpipe_error());
}

imgpipe_status cpu_do_work(const Work *work, const imgpipe_view *from, const imgpipe_view *to)
{
    const Stage stage = {.map = {.in = from->shape.format, .out = from->shape.format},
                         .work = *work,
                         .after = {.in = to->shape.format, .out = to->shape.format}};
    const Pass pass = {isa_row_kernels(isa_best()), &stage, stage.map, .from = *from, .to = *to};
    const WorkKernel *kernel = pass.kernels->works[work->kind];
    Buffer room = {0};
    Team alone = {.rooms = &room};
    TRY(team_make_rooms(&alone, 1, kernel->room_size ? kernel->room_size(&pass) : 0));
    pass_run(&pass, team_room(&alone, 0), NULL);
    buffer_free(&room);
    return IMGPIPE_OK;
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
    const Verdict verdict = rule_judge(rule, own->counts);
    for (int x = 0; x < rule.bins; x++)
        sample_set(own->table, (size_t)x, rule_is_wide(rule),
                   rule_apply(rule, verdict, own->counts, x));
    const Affine line = {verdict.gain, verdict.offset};
    step->curve.table = own->table;
    curve_classify(step, rule.kind == RULE_NORMALIZE ? &line : NULL);
}

static bool is_large(const Cpu *cpu, size_t index)
{
    return shape_pixels(cpu->run->inputs[index].shape) > cpu->large;
}

/* A large image has all the threads to itself, and `own` is then the first workspace. */
static void run_image(Cpu *cpu, size_t index, Workspace *own)
{
    const imgpipe_view *input = &cpu->run->inputs[index];
    const Plan *plan = cpu->plans[input->shape.format];
    const bool large = is_large(cpu, index);
    Route route = route_start(plan, input, &cpu->run->outputs[index], own->scratch.data);
    Relay relay;
    for (int done = 0; done < plan->count && !own->status; done += relay.count) {
        const Stage *stage = &plan->stages[done];
        relay_gather(&relay, cpu->kernels, &route, stage, cpu->run->fuse ? plan->count - done : 1);
        if (done && stage[-1].measure)
            make_table(own, large ? cpu->team.threads : 1, stage[-1].rule,
                       &relay.legs[0].map.steps[0]);
        if (stage->work.kind == WORK_PLUGIN)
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

static size_t room_size(const Cpu *cpu, const Plan *plan, imgpipe_shape shape)
{
    size_t size = 0;
    for (const Stage *stage = plan->stages; stage < plan->stages + plan->count; stage++) {
        const WorkKernel *kernel = cpu->kernels->works[stage->work.kind];
        const Pass pass = {cpu->kernels, stage, stage->map, .from.shape = shape,
                           .to.shape = stage_shape(stage, shape)};
        if (kernel && kernel->room_size)
            size = size_max(size, kernel->room_size(&pass));
        shape = pass.to.shape;
    }
    return size + (plan->count > 1 ? RELAY_ROOM : 0);
}

/* Does all that can fail, so that in the tasks only a plugin can. */
static imgpipe_status prepare(Cpu *cpu, const Run *run)
{
    size_t pixels = 0;
    for (size_t i = 0; i < run->count; i++)
        pixels += shape_pixels(run->inputs[i].shape);
    cpu->run = run;
    cpu->large = size_max(pixels / (size_t)cpu->team.threads, STRIP_PIXELS);

    const unsigned style = run_style(run, IMGPIPE_HOST);
    size_t scratch[2] = {0}; /* for the small images, and for the large */
    size_t room = 0;
    for (size_t i = 0; i < run->count; i++) {
        const imgpipe_shape shape = run->inputs[i].shape;
        const Plan **plan = &cpu->plans[shape.format];
        TRY(plan_get(run->pipeline, shape.format, style, plan));
        size_t *size = &scratch[is_large(cpu, i)];
        *size = size_max(*size, plan_scratch_size(*plan, shape, IMGPIPE_HOST));
        room = size_max(room, room_size(cpu, *plan, shape));
    }
    for (int i = 0; i < cpu->team.threads; i++) {
        TRY(buffer_reset(&cpu->workspaces[i].scratch, size_max(scratch[0], i ? 0 : scratch[1])));
        cpu->workspaces[i].status = IMGPIPE_OK;
    }
    return team_make_rooms(&cpu->team, (size_t)cpu->team.threads, room);
}

static imgpipe_status cpu_run(Executor *executor, const Run *run)
{
    Cpu *cpu = (Cpu *)executor;
    TRY(prepare(cpu, run));
    pool_for(cpu->team.pool, run->count, image_task, cpu);
    for (size_t i = 0; i < run->count; i++)
        if (is_large(cpu, i))
            run_image(cpu, i, cpu->workspaces);
    for (const Workspace *own = cpu->workspaces; own < cpu->workspaces + cpu->team.threads; own++)
        if (own->status)
            return fail(own->status, "%s", own->error);
    return IMGPIPE_OK;
}

static void cpu_rest(Executor *executor)
{
    Cpu *cpu = (Cpu *)executor;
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
    *cpu = (Cpu){.executor = {"cpu", .run = cpu_run, .close = cpu_close, .rest = cpu_rest},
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
