#include "src/engine/engine.h"

#include "src/base/pool.h"
#include "src/engine/worker.h"

/* Items that wait for their place in an order are outside the budget, and keep to this part. */
enum { WINDOW_PARTS = 4 };

/* Enough for each worker that one slow item stalls no other. */
enum { WINDOW_PER_WORKER = 4 };

imgpipe_status engine_open(Engine *engine)
{
    const Options *options = engine->options;
    engine->budget = (Budget)BUDGET_OF(options->max_memory);
    engine->scheduler = (Scheduler){PTHREAD_MUTEX_INITIALIZER,
                                    PTHREAD_COND_INITIALIZER,
                                    engine->interrupted,
                                    .window_size = options->max_memory / WINDOW_PARTS,
                                    .window = WINDOW_PER_WORKER * (size_t)options->jobs,
                                    .allowed = SIZE_MAX};
    return engine->pipeline ? streams_open(&engine->streams, options, &engine->scheduler.left)
                            : IMGPIPE_OK;
}

static void run_worker(void *engine, size_t index, int thread)
{
    (void)index, (void)thread;
    worker_run(engine);
}

imgpipe_status engine_run(Engine *engine)
{
    Pool *pool;
    TRY(pool_new(engine->options->jobs, &pool));
    scheduler_start(&engine->scheduler, engine->source, engine->sink->is_ordered);
    pool_for(pool, (size_t)engine->options->jobs, run_worker, engine);
    pool_free(pool);
    return engine->scheduler.is_stopped ? fail_memory() : IMGPIPE_OK;
}

void engine_close(Engine *engine)
{
    streams_close(&engine->streams);
}

imgpipe_status engine_run_once(Engine engine)
{
    imgpipe_status status = engine_open(&engine);
    if (!status)
        status = engine_run(&engine);
    engine_close(&engine);
    return status;
}
