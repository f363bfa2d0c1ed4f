/* Runs over a file or a folder. */
#ifndef ENGINE_PROCESS_H
#define ENGINE_PROCESS_H

#include "src/engine/events.h"
#include "src/engine/input/tree.h"
#include "src/engine/options.h"
#include "src/engine/output/naming.h"
#include "src/engine/sink.h"

/* What every such run is given. */
typedef struct Job {
    Options options;
    const atomic_bool *interrupted;
    Events events;
} Job;

/* imgpipe_process. `variants` has one for each of the pipeline's outputs, or is NULL.
 */
imgpipe_status process_tree(Job *job, const imgpipe_pipeline *pipeline, const Variant *variants,
                            const char *in, const char *out);

/* Walks `in` into the zeroed tree, and decodes its files for the sink. select_conclude is left to
 * do. */
imgpipe_status read_tree(Job *job, const char *in, Tree *tree, Sink *sink);

/* imgpipe_visit. */
imgpipe_status visit_tree(Job *job, const char *in, imgpipe_visitor *visitor, void *user);

#endif
