/* The bound of --max-memory, shared by a run's workers. */
#ifndef BATCH_BUDGET_H
#define BATCH_BUDGET_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct Budget {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t limit, taken;
    atomic_uint arrived, served; /* takers are served in turn, so a large one can't starve */
} Budget;

#define BUDGET_OF(bytes)                                                                           \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .limit = (bytes)   \
    }

/* Waits for room. More than the limit waits to be alone. The caller must hold nothing. */
void budget_take(Budget *budget, uint64_t bytes);

/* Takes the bytes only if that needs no wait. */
bool budget_try_take(Budget *budget, uint64_t bytes);

void budget_give(Budget *budget, uint64_t bytes);

/* Whether someone is waiting, so that memory that is merely kept should be given back. */
static inline bool budget_is_wanted(const Budget *budget)
{
    return budget->arrived != budget->served;
}

#endif
