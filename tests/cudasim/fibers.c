#include "tests/cudasim/fibers.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { MAX_THREADS = 1024, STACK_SIZE = 256 << 10 };

/* For __builtin_setjmp. Unlike swapcontext, that makes no system call. */
typedef void *Jump[5];

typedef struct Barrier {
    unsigned waiting, live, generation;
} Barrier;

/* Values alternate between two sets, since a fast thread gives its next before a slow one reads. */
typedef struct Warp {
    Barrier barrier;
    uint64_t values[2][SIM_WARP];
} Warp;

typedef struct Fiber {
    Jump jump;
    bool made, done;
    const Barrier *barrier; /* that it waits at, if any */
    unsigned generation;
} Fiber;

SimIndex threadIdx, blockIdx, blockDim, gridDim;
_Alignas(16) uint8_t dynamic_shared[SIM_SHARED_SIZE];

static struct {
    pthread_mutex_t lock;
    Jump scheduler;
    Fiber fibers[MAX_THREADS];
    Warp warps[MAX_THREADS / SIM_WARP];
    Barrier barrier;
    int votes[2];
    void (*body)(void *);
    void *closure;
} sim = {.lock = PTHREAD_MUTEX_INITIALIZER};

static _Noreturn void die(const char *why)
{
    (void)fprintf(stderr, "simulated GPU: %s\n", why);
    abort();
}

static __attribute__((noinline)) void jump_to(Jump jump)
{
    __builtin_longjmp(jump, 1);
}

static __attribute__((noinline)) void switch_to(Jump next, Jump saved)
{
    if (!__builtin_setjmp(saved))
        jump_to(next);
}

static void open_if_full(Barrier *barrier)
{
    if (barrier->waiting == barrier->live) {
        barrier->waiting = 0;
        barrier->generation++;
    }
}

static void wait_at(Barrier *barrier)
{
    Fiber *self = &sim.fibers[threadIdx.x];
    self->barrier = barrier;
    self->generation = barrier->generation;
    barrier->waiting++;
    open_if_full(barrier);
    switch_to(sim.scheduler, self->jump);
    self->barrier = NULL;
}

int sim_sync_block(int vote)
{
    int *votes = &sim.votes[sim.barrier.generation % 2];
    *votes = (sim.barrier.waiting ? *votes : 0) + (vote != 0);
    wait_at(&sim.barrier);
    return *votes;
}

const uint64_t *sim_sync_warp(uint64_t value)
{
    Warp *warp = &sim.warps[threadIdx.x / SIM_WARP];
    uint64_t *values = warp->values[warp->barrier.generation % 2];
    if (!warp->barrier.waiting)
        memset(values, 0, sizeof(warp->values[0]));
    values[threadIdx.x % SIM_WARP] = value;
    wait_at(&warp->barrier);
    return values;
}

/* A fiber plays the same thread of one block after another. */
static void fiber_main(void)
{
    for (;;) {
        sim.body(sim.closure);
        Fiber *self = &sim.fibers[threadIdx.x];
        Barrier *barriers[] = {&sim.barrier, &sim.warps[threadIdx.x / SIM_WARP].barrier};
        for (int i = 0; i < 2; i++) {
            barriers[i]->live--;
            open_if_full(barriers[i]);
        }
        self->done = true;
        switch_to(sim.scheduler, self->jump);
    }
}

static __attribute__((noinline)) void make_fiber(void)
{
    ucontext_t context;
    void *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED || getcontext(&context))
        die("no memory for a thread");
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    context.uc_link = NULL;
    makecontext(&context, fiber_main, 0);
    setcontext(&context);
}

static __attribute__((noinline)) void resume(Fiber *fiber)
{
    if (fiber->made) {
        switch_to(fiber->jump, sim.scheduler);
    } else if (!__builtin_setjmp(sim.scheduler)) {
        fiber->made = true;
        make_fiber();
    }
}

static void run_block(bool backwards)
{
    const unsigned threads = blockDim.x;
    sim.barrier = (Barrier){.live = threads};
    for (unsigned i = 0; i < threads; i++) {
        sim.fibers[i].done = false;
        sim.warps[i / SIM_WARP].barrier = (Barrier){.live = i % SIM_WARP + 1};
    }
    while (sim.barrier.live) {
        bool moved = false;
        for (unsigned i = 0; i < threads; i++) {
            threadIdx.x = backwards ? threads - 1 - i : i;
            Fiber *fiber = &sim.fibers[threadIdx.x];
            if (fiber->done || (fiber->barrier && fiber->barrier->generation == fiber->generation))
                continue;
            resume(fiber);
            moved = true;
        }
        if (!moved)
            die("every thread of a block waits for another");
    }
}

cudaError_t sim_launch(SimIndex grid, unsigned threads, size_t shared_size, void (*body)(void *),
                       void *closure)
{
    if (!grid.x || !grid.y || grid.y > 65535 || !threads || threads > MAX_THREADS ||
        shared_size > SIM_SHARED_SIZE)
        return cudaErrorInvalidConfiguration;
    pthread_mutex_lock(&sim.lock);
    /* The order of threads and blocks keeps changing, to show up code that counts on one. */
    static unsigned turn;
    const bool backwards = turn++ % 3 == 0;
    gridDim = grid;
    blockDim = (SimIndex){threads, 1};
    sim.body = body;
    sim.closure = closure;
    for (blockIdx.y = 0; blockIdx.y < grid.y; blockIdx.y++) {
        for (unsigned x = 0; x < grid.x; x++) {
            blockIdx.x = backwards ? grid.x - 1 - x : x;
            memset(dynamic_shared, 0xa5, shared_size);
            run_block((turn + x) % 2);
        }
    }
    pthread_mutex_unlock(&sim.lock);
    return cudaSuccess;
}
