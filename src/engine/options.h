/* Everything that imgpipe_set can set. */
#ifndef ENGINE_OPTIONS_H
#define ENGINE_OPTIONS_H

#include <limits.h>
#include <stdbool.h>

#include "src/codec/codec.h"
#include "src/compare/compare.h"
#include "src/plan/executor.h"

/* What becomes of a file that is in an output's way, and that no run into OUT wrote. */
typedef enum Overwrite {
    OVERWRITE_DEFAULT, /* backup if OUT is a folder, yes if it is a file */
    OVERWRITE_BACKUP,
    OVERWRITE_YES,
    OVERWRITE_NO
} Overwrite;

typedef struct Shard {
    int index, count;
} Shard;

typedef struct Options {
    Device device;
    int jobs;
    CodecOptions codec;
    bool gray_to_bgr; /* the option "order" */
    uint64_t max_memory;
    bool fuse, verify, explain, resume, dry_run, sync, update, strict;
    Overwrite overwrite;
    Shard shard;
    char files_from[PATH_MAX]; /* empty for all files */
    char out[PATH_MAX];        /* for diff's pictures; empty for none */
    Leniency leniency;
} Options;

Options options_default(void);

/* On failure the options are unchanged. */
imgpipe_status options_set(Options *options, const char *name, const char *value);

#endif
