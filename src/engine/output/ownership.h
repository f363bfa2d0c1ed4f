/* Whether a file in OUT is what a run wrote there. In doubt, it is not. */
#ifndef ENGINE_OWNERSHIP_H
#define ENGINE_OWNERSHIP_H

#include "src/engine/output/naming.h"
#include "src/engine/output/spool.h"
#include "src/engine/stamp.h"

/*
 * The record to add before an output gets its name, so that no kill leaves one unclaimed. `name` is
 * its path under OUT, and `record` is its input's, which it is about to join.
 */
Record ownership_claim(const char *name, const Record *record, size_t size, uint32_t crc);

/* Whether the file at `path` has the bytes that were claimed. `key` is that of its input's record.
 */
bool ownership_is_claimed(const Journal *journal, const char *name, uint64_t key, const char *path,
                          const struct stat *about);

/* Whether a run claimed this path under OUT, whatever is there now. */
bool ownership_has_claim(const Journal *journal, const char *name);

/*
 * Release 0.1 made no claims. Its records vouch for a target's files only together with the input
 * that they came from. `record` has had that input added.
 */
bool ownership_is_recorded(const Journal *journal, const Record *record, const Stamp *input,
                           const Target *target);

/*
 * A container that is all of OUT has no journal, so its claim is an extended attribute. The spool
 * has been flushed.
 */
void ownership_mark(const Spool *spool);

/* Whether a container has a mark that fits its size. It takes no pass over the file. */
bool ownership_has_mark(const char *path);

/* Whether the file at `path` has the bytes that its mark claims, or those of its successor. */
bool ownership_is_marked(const char *path, const struct stat *about, const Spool *successor);

#endif
