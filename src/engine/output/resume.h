/* Whether an input's outputs are still what this run would write. */
#ifndef ENGINE_RESUME_H
#define ENGINE_RESUME_H

#include "src/engine/output/journal.h"
#include "src/engine/output/naming.h"

/* Begins an input's record. Its target must not have had its pages numbered yet. */
imgpipe_status record_start(Record *record, const Naming *naming, size_t index,
                            const Target *target, uint64_t seed);

/* If the journal vouches for the files as they are, this also numbers the target's pages. */
bool resume_is_unchanged(const Journal *journal, Record started, const Naming *naming, size_t index,
                         Target *target);

#endif
