#include "src/batch/budget.h"

void budget_take(Budget *budget, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    const unsigned turn = budget->arrived++;
    while (turn != budget->served || (budget->taken && budget->taken + bytes > budget->limit))
        pthread_cond_wait(&budget->changed, &budget->lock);
    budget->served++;
    budget->taken += bytes;
    pthread_cond_broadcast(&budget->changed);
    pthread_mutex_unlock(&budget->lock);
}

bool budget_try_take(Budget *budget, uint64_t bytes)
{
    pthread_mutex_lock(&budget->lock);
    const bool fits = !budget_is_wanted(budget) && budget->taken + bytes <= budget->limit;
    budget->taken += fits ? bytes : 0;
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
