/* Which of a tree's files a run takes: --files-from and --shard. */
#ifndef BATCH_SELECT_H
#define BATCH_SELECT_H

#include "src/batch/tree.h"
#include "src/core/options.h"

/* Sets every entry's is_taken, and counts those that are. */
imgpipe_status select_entries(Tree *tree, const Options *options, size_t *taken);

#endif
