/* A parallel loop. The threads start on first use, and the caller is one of them. */
#ifndef BASE_POOL_H
#define BASE_POOL_H

#include "imgpipe/imgpipe.h"

typedef struct Pool Pool;

/* `worker` is below the pool's thread count, and no two running tasks have the same. */
typedef void PoolTask(void *shared, size_t index, int worker);

imgpipe_status pool_new(int threads, Pool **pool);
void pool_free(Pool *pool); /* accepts NULL */

/* Runs task(0) to task(count - 1) and waits. If threads can't be had, fewer do the work. */
void pool_for(Pool *pool, size_t count, PoolTask *task, void *shared);

#endif
