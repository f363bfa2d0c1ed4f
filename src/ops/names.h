/* Matching what a user typed against the names of ops, parameters and choices. */
#ifndef OPS_NAMES_H
#define OPS_NAMES_H

#include "src/ops/plugin.h"

enum { NAME_MAX_LENGTH = 32 };

/* Whether the text is the word, in any case or in another spelling: "Color" is "colour". */
bool is_word(Span text, const char *word);

/* Offer each valid name in turn; `best` ends up as the nearest. */
typedef struct NameSearch {
    Span typed;
    const char *best;
    int best_index, distance;
} NameSearch;

void name_offer(NameSearch *search, const char *name, int index);

static inline bool name_is_found(const NameSearch *search)
{
    return search->distance <= 0;
}

/* Whether the nearest name is near enough to be what was meant. */
bool name_is_close(const NameSearch *search);

/* Finds an op by name or alias, or fails with what may have been meant. */
imgpipe_status op_type_find(const Plugins *plugins, Span name, const OpType **type);

/* For a wrong op that is written as for ImageMagick, what to write in its place; or NULL. */
const char *habit_advice(Span op);

#endif
