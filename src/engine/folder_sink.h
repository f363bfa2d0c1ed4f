/* Writes a tree's items to their mirrors under OUT, or to the file that OUT is, and reports them.
 */
#ifndef ENGINE_FOLDER_SINK_H
#define ENGINE_FOLDER_SINK_H

#include "src/engine/destination.h"
#include "src/engine/sink.h"

typedef struct FolderSink {
    Sink sink;
    const Options *options;
    Events *events;
    const Tree *tree;
    int count; /* of the pipeline's outputs */
    Naming namings[PIPELINE_MAX_OUTPUTS];
    Casefold fold;
    Destination destination;
    atomic_bool *has_mirror; /* for each folder of the tree: whether it is known to be made */
    Warnings warnings;       /* of the options, and so of every output */
} FolderSink;

/*
 * For a sink that has its options, events, tree and a closed destination. `variants` names the
 * outputs, or is NULL. Writes nothing. Close the sink even if this fails.
 */
imgpipe_status folder_sink_init(FolderSink *self, const char *out, const imgpipe_pipeline *pipeline,
                                const char *const *variants);

/* Makes OUT. */
imgpipe_status folder_sink_open(FolderSink *self);

/* Once the run has begun: warns of the options, and clears up after dead runs. */
void folder_sink_start(FolderSink *self, const atomic_bool *stop);

void folder_sink_close(FolderSink *self);

#endif
