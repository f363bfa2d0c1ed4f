/* The files of a tree that a run has taken, as items. An item's index is its entry's. */
#ifndef ENGINE_TREE_SOURCE_H
#define ENGINE_TREE_SOURCE_H

#include "src/engine/input/tree.h"
#include "src/engine/options.h"
#include "src/engine/source.h"

typedef struct TreeSource {
    Source source;
    const Tree *tree;
    const Options *options;
    size_t next;
    /* These two may be set once it is open. */
    const Buffer *order; /* as from tree_sort_naturally, or NULL for the tree's own */
    bool keeps_others;   /* see members_open; also lets --copy take files */
} TreeSource;

/* Takes the entries that --files-from and --shard select. */
imgpipe_status tree_source_open(TreeSource *self, Tree *tree, const Options *options);

/* Its path or, if there was no memory for that, its name. */
static inline const char *tree_item_path(const Tree *tree, const Item *item)
{
    return item->path.size ? buffer_text(&item->path) : tree_name(tree, item->index);
}

#endif
