/* --junit: a test case for each pair, as docs/diff.md describes. */
#ifndef CLI_JUNIT_H
#define CLI_JUNIT_H

#include <stdbool.h>
#include <stdio.h>

#include "imgpipe/imgpipe.h"

/* The counts come first in the file, so the cases are kept until the end. Starts zeroed. */
typedef struct Junit {
    char **cases;
    size_t count;
    bool has_lost_cases; /* for want of memory */
} Junit;

/* `line` tells of the pair, for people. */
void junit_add(Junit *junit, const imgpipe_event *event, const char *line);

/* Writes nothing if cases were lost, and then returns false. */
bool junit_write(const Junit *junit, FILE *file, const imgpipe_event *summary, double seconds);

void junit_free(Junit *junit);

#endif
