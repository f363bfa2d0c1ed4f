/* Writes a tree's items to their mirrors under OUT, or to the file that OUT is, and reports them.
 */
#ifndef ENGINE_FOLDER_SINK_H
#define ENGINE_FOLDER_SINK_H

#include "src/engine/output/destination.h"
#include "src/engine/sink.h"
#include "src/engine/source.h"

typedef struct FolderSink {
    Sink sink;
    const Options *options;
    Events *events;
    const Tree *tree;
    int count; /* of the pipeline's outputs */
    CodecOptions codecs[PIPELINE_MAX_OUTPUTS];
    Naming namings[PIPELINE_MAX_OUTPUTS];
    Casefold fold;
    Destination destination;
    atomic_bool *has_mirror;  /* for each folder of the tree: whether it is known to be made */
    Warnings warnings;        /* of the options, and so of every output */
    atomic_bool has_advised;  /* of an output that is much larger than its input */
    atomic_bool has_kept_old; /* an output of release 0.1, and has warned of that */
    Item *whole;              /* stands for OUT, if that is a container for all the inputs */
} FolderSink;

/*
 * For a sink that has its options, events, tree and a closed destination. `variants` are its
 * outputs, or is NULL. Writes nothing. Close the sink even if this fails.
 */
imgpipe_status folder_sink_init(FolderSink *self, const char *out, const imgpipe_pipeline *pipeline,
                                const Variant *variants);

/* Makes OUT, for the items of this source. */
imgpipe_status folder_sink_open(FolderSink *self, Source *source);

/* Once the run has begun: warns of the options, and clears up after dead runs. */
void folder_sink_start(FolderSink *self, const atomic_bool *stop);

/* Once the engine has ended: completes an OUT that takes all the inputs. */
void folder_sink_finish(FolderSink *self);

void folder_sink_close(FolderSink *self);

/* ---- Between folder_sink.c, storing.c, packing.c and paging.c ---- */

/* Opens a container for each of a file's outputs. */
imgpipe_status folder_sink_begin(FolderSink *self, Item *file);

/* What --strict makes of an item that has all its warnings. */
imgpipe_status folder_sink_judge(const FolderSink *self, const Item *item);

void folder_sink_report(const FolderSink *self, Item *item, const char *output, bool warns);

/* The sink's `is_current`. */
bool storing_is_current(Sink *sink, Item *item);

/* Stores and reports a file that no container takes. */
void storing_put(FolderSink *self, Item *item);

/* Counts what a file's container took as lost with it. Returns whether there was anything. */
bool storing_discard(FolderSink *self, const Item *file);

/* The item whose containers take this one, or NULL. */
Item *packing_holder(const FolderSink *self, Item *item);

/* A failure to write is the holder's, and ends its parts. */
void packing_put(FolderSink *self, Item *holder, Item *item);

/* Fails a file whose outputs would gather its pages in different ways. */
imgpipe_status paging_check(const FolderSink *self, const Item *file);

/* What an image's output `i` is to be encoded as. */
FileType paging_type(const FolderSink *self, const Item *item, int i);

/* Adds a page, or an image that becomes one, to its file. Completes a PDF that is in memory. */
imgpipe_status paging_put(FolderSink *self, Item *item);

#endif
