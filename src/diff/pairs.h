/* Which expected file goes with which actual one: those with the same path under their trees. */
#ifndef DIFF_PAIRS_H
#define DIFF_PAIRS_H

#include "src/diff/rules.h"
#include "src/engine/input/tree.h"

typedef enum Side { SIDE_EXPECTED, SIDE_ACTUAL, SIDE_COUNT } Side;

#define NO_ENTRY UINT32_MAX

/* Where diff keeps its pictures, under --out. A folder of this name is never compared. */
#define PICTURES_FOLDER "imgpipe-pictures"

typedef struct Pair {
    uint32_t entries[SIDE_COUNT]; /* at most one is NO_ENTRY */
    uint32_t namesake;            /* then the entry on that side with another extension, or 0 */
    bool is_image;
} Pair;

typedef struct Pairs {
    const char *roots[SIDE_COUNT];
    Tree trees[SIDE_COUNT]; /* one has no entries if its root does not exist */
    Buffer list;
    size_t count;
} Pairs;

/*
 * Walks both roots, without the folder `out`, which may be NULL. One of two files may be absent,
 * and with `may_be_new` so may the expected folder. Free the pairs even if this fails.
 */
imgpipe_status pairs_find(Pairs *pairs, const char *out, bool may_be_new, const atomic_bool *stop);
void pairs_free(Pairs *pairs);

/* Finds the rules of each pair of images, whose number is its index. */
imgpipe_status pairs_match(const Pairs *pairs, DiffRules *rules);

bool pairs_are_two_files(const Pairs *pairs);

/* Whether both roots lead to one file or folder. */
bool pairs_have_one_root(const Pairs *pairs);

/* A guard for writing: refuses a path that leads to a file of either tree. */
imgpipe_status pairs_spare(const void *pairs, const char *path);

/* A guard for a path that was free when the run began. */
imgpipe_status spare_any_file(const void *nothing, const char *path);

/* Where a side's file is, or would be. */
imgpipe_status pair_path(const Pairs *pairs, const Pair *pair, Side side, Buffer *path);

/* The path under the trees. For two files, the actual one's name. */
imgpipe_status pair_name(const Pairs *pairs, const Pair *pair, Buffer *name);

static inline const Pair *pairs_at(const Pairs *pairs, size_t index)
{
    return (const Pair *)pairs->list.data + index;
}

static inline bool pair_has(const Pair *pair, Side side)
{
    return pair->entries[side] != NO_ENTRY;
}

#endif
