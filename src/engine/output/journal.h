/*
 * The run state in OUT/.imgpipe: a journal of what was written, for each of the runs that share
 * OUT at a time. docs/stored-formats.md has the format.
 */
#ifndef ENGINE_JOURNAL_H
#define ENGINE_JOURNAL_H

#include <stdatomic.h>

#include "src/base/file.h"

#define STATE_FOLDER ".imgpipe"

/* Hashes of the files that one input left behind or, with no pages, a claim to one output. */
typedef struct Record {
    uint64_t key;
    uint64_t quick, thorough;
    uint32_t pages, check;
} Record;

typedef struct Journal {
    Buffer folder;
    char slot[12];  /* the number in the names of this run's files */
    int lock, file; /* -1 unless open for writing */
    int lock_error; /* errno, if the file system has no locks */
    bool sync;
    atomic_size_t end;
    Buffer records; /* of earlier runs, sorted by key */
} Journal;

#define JOURNAL_CLOSED                                                                             \
    {                                                                                              \
        .lock = -1, .file = -1                                                                     \
    }

/* Takes a slot that no living run has. Close the journal even if this fails. */
imgpipe_status journal_open(Journal *journal, const char *out, bool sync);

/* Whether a run has written to this folder. */
bool journal_exists(const char *out);

/* Reads the records of all slots, even if one fails. The journal need not be open. */
imgpipe_status journal_load(Journal *journal, const char *out);

/* Adds the whole records among a file's bytes to `records`. */
imgpipe_status journal_parse(const Buffer *bytes, Buffer *records);

/* The loaded records with this key. Any thread may call this and the next. */
const Record *journal_find(const Journal *journal, uint64_t key, size_t *count);
imgpipe_status journal_add(Journal *journal, Record record);

/* Removes the temporary files that dead runs left in a folder. */
imgpipe_status journal_clean(const Journal *journal, const char *folder);

imgpipe_status journal_close(Journal *journal);

#endif
