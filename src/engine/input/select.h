/* Which of a tree's files a run takes: --files-from and --shard. */
#ifndef ENGINE_SELECT_H
#define ENGINE_SELECT_H

#include "src/engine/events.h"
#include "src/engine/input/tree.h"
#include "src/engine/options.h"

/* Marks the earlier runs' OUTs under IN, so that each is taken as one skipped entry. */
imgpipe_status select_mark_outputs(Tree *tree);

/* Sets every entry's is_taken, and counts those that are. */
imgpipe_status select_entries(Tree *tree, const Options *options, size_t *taken);

/* Ends a run over the taken entries: tells if none was an image, sums up, and gives its status. */
imgpipe_status select_conclude(const Tree *tree, const Options *options, Events *events,
                               bool interrupted);

#endif
