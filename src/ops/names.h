/* Matching what a user typed against the names of ops, parameters and choices. */
#ifndef OPS_NAMES_H
#define OPS_NAMES_H

#include "src/ops/plugin.h"

enum { NAME_MAX_LENGTH = 32 };

/* A piece of a longer text. */
typedef struct Span {
    const char *start;
    int length;
} Span;

/* Offer each valid name in turn; `best` ends up as the nearest, at distance 0 if it is the same. */
typedef struct NameSearch {
    Span typed;
    const char *best;
    int best_index, distance;
} NameSearch;

void name_offer(NameSearch *search, const char *name, int index);

/* Finds an op by name or alias, or fails with the nearest one. */
imgpipe_status op_type_find(const Plugins *plugins, Span name, const OpType **type);

#endif
