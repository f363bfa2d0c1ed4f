/* --junit: a test case for each pair, as docs/diff.md describes. */
#ifndef CLI_JUNIT_H
#define CLI_JUNIT_H

#include <stdbool.h>
#include <stdio.h>

#include "imgpipe/imgpipe.h"

/* The counts come first in the file, so the cases are kept until the end. Starts zeroed. */
typedef struct Junit {
    char **cases;
    size_t count, failures, skipped;
    bool has_lost_cases; /* for want of memory */
} Junit;

/* `line` tells of the pair, for people. */
void junit_add(Junit *junit, const imgpipe_event *event, const char *line);

/*
 * `error` is NULL, or why the run did not end well, so that it can't look like one that passed.
 * Writes nothing if cases were lost, and then returns false.
 */
bool junit_write(const Junit *junit, FILE *file, const char *error, double seconds);

void junit_free(Junit *junit);

#endif
