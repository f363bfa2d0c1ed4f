/* What imgpipe_set can set for the engine. */
#ifndef ENGINE_OPTIONS_H
#define ENGINE_OPTIONS_H

#include <stdbool.h>

#include "src/base/warnings.h"
#include "src/codec/codec.h"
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
    bool keeps_samples; /* "1.jpg" and "1.txt" have one shard */
} Shard;

enum { MAX_JOBS = 1024 };

typedef struct Options {
    Device device;
    int jobs;
    CodecOptions codec;
    bool gray_to_bgr; /* the option "order" */
    uint64_t max_memory, seed;
    bool fuse, verify, explain, resume, dry_run, sync, strict;
    bool is_background;      /* the caller's own work needs the GPU and its memory too */
    bool fails_damaged_pdfs; /* in a folder too, where they are otherwise skipped */
    Overwrite overwrite;
    Shard shard;
    const char *files_from; /* borrowed; NULL for all files */
    char copy[256];         /* extensions, parted by commas */
} Options;

Options options_default(void);

/* With the option "strict", fails if there are any warnings. */
static inline imgpipe_status strict_check(const Options *options, const Warnings *warnings)
{
    return options->strict ? warnings_refuse(warnings) : IMGPIPE_OK;
}

/* Whether --copy takes a file of this name. */
bool options_copies(const Options *options, const char *name);

/* To be called when the jobs or the bound on memory change. */
void options_share_memory(Options *options);

#endif
