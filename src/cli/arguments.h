/* The command line: one table of flags, which drives parsing and --help. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

typedef struct Arguments {
    char **words; /* all that is not a flag, in order */
    int word_count;
    const char *chain;  /* NULL without --ops */
    const char *report; /* NULL without --report */
    bool quiet, dry_run, help, version;
} Arguments;

/* Sets the library's options on the context, and reorders argv. Prints what is wrong, if any. */
bool arguments_parse(int argc, char **argv, imgpipe_context *context, Arguments *arguments);

void arguments_print_help(void);

#endif
