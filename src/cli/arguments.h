/* The command line: one table of flags, which drives parsing and --help. */
#ifndef CLI_ARGUMENTS_H
#define CLI_ARGUMENTS_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

typedef enum Verb { RUN, DIFF, HIST, INFO, BENCH, OPS, DEVICES, VERB_COUNT } Verb;

typedef struct Arguments {
    Verb verb;
    char **words; /* all that is neither a flag nor the verb, in order */
    int word_count;
    /* The flags that the command itself acts on. Each is NULL if it is not given. */
    const char *chain, *report, *junit, *rules, *out, *bins, *plot, *files_from, *copy;
    const char *json, *quiet, *dry_run, *update, *help, *version;
} Arguments;

/* Sets the library's options on the context, and reorders argv. Prints what is wrong, if any. */
bool arguments_parse(int argc, char **argv, imgpipe_context *context, Arguments *arguments);

void arguments_print_help(Verb verb);

/* Whether the path's extension is that of a format which can be written. */
bool names_a_format(const char *path);

#endif
