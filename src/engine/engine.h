/*
 * Takes items from a source through decoding, the plan and encoding to a sink, on all threads and
 * within the bound on memory. No item harms another.
 */
#ifndef ENGINE_ENGINE_H
#define ENGINE_ENGINE_H

#include "src/engine/budget.h"
#include "src/engine/scheduler.h"
#include "src/engine/sink.h"
#include "src/engine/streams.h"

/* The caller sets the first five, and zeroes the rest. */
typedef struct Engine {
    const Options *options;
    const imgpipe_pipeline *pipeline; /* NULL if the sink wants the decoded pixels */
    const atomic_bool *interrupted;   /* ends the sources; the items in hand are finished */
    Source *source;
    Sink *sink;

    Scheduler scheduler;
    Budget budget;
    Streams streams;
    atomic_int executors; /* that workers have opened on the CPU */
} Engine;

/* Starts the GPU if the options name it, and touches neither source nor sink. */
imgpipe_status engine_open(Engine *engine);

/* Returns when the sink has had the last item. The items' failures are not the run's. */
imgpipe_status engine_run(Engine *engine);

/* Also after a failure to open, and for an engine that was never opened. */
void engine_close(Engine *engine);

/* Opens, runs and closes. */
imgpipe_status engine_run_once(Engine engine);

#endif
