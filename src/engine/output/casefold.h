/* Which of a tree's names are one and the same on a file system that ignores case. */
#ifndef ENGINE_CASEFOLD_H
#define ENGINE_CASEFOLD_H

#include <locale.h>

#include "src/engine/input/tree.h"

typedef struct Folded {
    uint64_t hash; /* of the path in upper case, without its image extensions */
    size_t index;
} Folded;

typedef struct Casefold {
    locale_t utf8;
    uint64_t *paths; /* for each entry, the hash of its whole path in upper case */
    Folded *sorted;
    size_t count;
} Casefold;

/* Free it even if this fails. A zeroed one may be freed too. */
imgpipe_status casefold_init(Casefold *fold, const Tree *tree);
void casefold_free(Casefold *fold);

bool casefold_equal(const Casefold *fold, const char *a, const char *b);

/* The entries, in the tree's order, that differ from a name in a folder only in case or extension.
 */
const Folded *casefold_find(const Casefold *fold, size_t folder, const char *name, size_t *count);

#endif
