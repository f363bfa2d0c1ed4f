#include "src/base/pool.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>

#include "src/base/error.h"

typedef struct PoolThread {
    Pool *pool;
    pthread_t thread;
} PoolThread;

struct Pool {
    pthread_mutex_t lock;
    pthread_cond_t tasks_ready, tasks_done;
    PoolTask *task;
    void *shared;
    size_t next, done, count;
    bool closing;
    int threads, started;
    PoolThread workers[]; /* the first stands for the caller */
};

/* Called with the lock held. */
static void take_tasks(Pool *pool, int worker)
{
    while (pool->next < pool->count) {
        const size_t index = pool->next++;
        pthread_mutex_unlock(&pool->lock);
        pool->task(pool->shared, index, worker);
        pthread_mutex_lock(&pool->lock);
        if (++pool->done == pool->count)
            pthread_cond_signal(&pool->tasks_done);
    }
}

static void *serve(void *argument)
{
    PoolThread *worker = argument;
    Pool *pool = worker->pool;
    pthread_mutex_lock(&pool->lock);
    for (;;) {
        take_tasks(pool, (int)(worker - pool->workers));
        if (pool->closing)
            break;
        pthread_cond_wait(&pool->tasks_ready, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

imgpipe_status pool_new(int threads, Pool **pool)
{
    *pool = malloc(sizeof(Pool) + (size_t)threads * sizeof(PoolThread));
    if (!*pool)
        return fail_memory();
    **pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                    .tasks_ready = PTHREAD_COND_INITIALIZER,
                    .tasks_done = PTHREAD_COND_INITIALIZER,
                    .threads = threads,
                    .started = 1};
    return IMGPIPE_OK;
}

void pool_for(Pool *pool, size_t count, PoolTask *task, void *shared)
{
    pthread_mutex_lock(&pool->lock);
    for (; pool->started < pool->threads && (size_t)pool->started < count; pool->started++) {
        PoolThread *worker = &pool->workers[pool->started];
        worker->pool = pool;
        if (pthread_create(&worker->thread, NULL, serve, worker))
            break;
    }
    pool->task = task;
    pool->shared = shared;
    pool->next = pool->done = 0;
    pool->count = count;
    if (count > 1)
        pthread_cond_broadcast(&pool->tasks_ready);
    take_tasks(pool, 0);
    while (pool->done < count)
        pthread_cond_wait(&pool->tasks_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_free(Pool *pool)
{
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_cond_broadcast(&pool->tasks_ready);
    pthread_mutex_unlock(&pool->lock);
    for (int i = 1; i < pool->started; i++)
        pthread_join(pool->workers[i].thread, NULL);
    free(pool);
}
