/* The bound of --max-memory, shared by a run's workers. */
#ifndef ENGINE_BUDGET_H
#define ENGINE_BUDGET_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Budget {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t limit, taken;
    atomic_uint arrived, served; /* takers are served in order, so a large one can't starve */
} Budget;

#define BUDGET_OF(bytes)                                                                           \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .limit = (bytes)   \
    }

/* Waits until the bytes fit. More than the limit waits to be alone. The caller must hold nothing.
 */
void budget_take(Budget *budget, uint64_t bytes);

/*
 * Lets the last image's memory serve the next: raises `held` to `need`, unless that takes a wait
 * or another thread is waiting. Then the caller must give back what it holds, and queue for more.
 */
bool budget_try_keep(Budget *budget, uint64_t *held, uint64_t need);

void budget_give(Budget *budget, uint64_t bytes);

#endif
