/* Runs over a file or a folder. */
#ifndef ENGINE_PROCESS_H
#define ENGINE_PROCESS_H

#include "src/engine/events.h"
#include "src/engine/options.h"

/* What every such run is given. */
typedef struct Job {
    Options options;
    const atomic_bool *interrupted;
    Events events;
} Job;

/* imgpipe_process. `variants` has a folder's name for each of the pipeline's outputs, or is NULL.
 */
imgpipe_status process_tree(Job *job, const imgpipe_pipeline *pipeline, const char *const *variants,
                            const char *in, const char *out);

/* imgpipe_visit. */
imgpipe_status visit_tree(Job *job, const char *in, imgpipe_visitor *visitor, void *user);

#endif
