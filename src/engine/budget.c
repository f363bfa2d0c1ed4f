#include "src/engine/budget.h"

void budget_take(Budget *budget, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    const unsigned ticket = budget->arrived++;
    while (ticket != budget->served || (budget->taken && budget->taken + bytes > budget->limit))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->served++;
    budget->taken += bytes;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

static bool is_wanted(const Budget *budget)
{
    return budget->arrived != budget->served;
}

bool budget_try_keep(Budget *budget, uint64_t *held, uint64_t need)
{
    if (need <= *held)
        return !is_wanted(budget);
    pthread_mutex_lock(&budget->lock);
    const bool fits = !is_wanted(budget) && budget->taken + need - *held <= budget->limit;
    if (fits) {
        budget->taken += need - *held;
        *held = need;
    }
    pthread_mutex_unlock(&budget->lock);
    return fits;
}

void budget_give(Budget *budget, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    budget->taken -= bytes;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}
