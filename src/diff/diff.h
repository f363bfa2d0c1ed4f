/* Compares two files or two folders. */
#ifndef DIFF_DIFF_H
#define DIFF_DIFF_H

#include <limits.h>

#include "src/compare/compare.h"
#include "src/engine/process.h"

typedef struct DiffOptions {
    Leniency leniency;
    bool update;
    char out[PATH_MAX];   /* for the pictures; empty for none */
    char rules[PATH_MAX]; /* empty for none */
} DiffOptions;

/* imgpipe_diff. */
imgpipe_status diff_trees(Job *job, const DiffOptions *options, const char *expected,
                          const char *actual);

#endif
