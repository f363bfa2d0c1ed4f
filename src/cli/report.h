/* --report: JSON Lines, as docs/stored-formats.md describes. */
#ifndef CLI_REPORT_H
#define CLI_REPORT_H

#include <stdbool.h>
#include <stdio.h>

#include "imgpipe/imgpipe.h"

/* Whether both name one file, however they spell it. Either may be NULL. */
bool report_would_overwrite(const char *path, const char *other);

/* These three print what is wrong. */
bool report_path_is_safe(const char *path, bool texts_are_inputs);
FILE *report_open(const char *path);
bool report_close(FILE *report, const char *path);

/* A line is written as soon as it is known, so that a killed run leaves its report too. */
void report_file(FILE *report, const imgpipe_event *event);
void report_summary(FILE *report, const imgpipe_event *event, double seconds, bool dry_run);

/* The same for diff, whose report has a version of its own. */
void report_pair(FILE *report, const imgpipe_event *event);
void report_diff_summary(FILE *report, const imgpipe_event *event, double seconds);

/* And for info. */
void report_info(FILE *report, const imgpipe_event *event);
void report_info_summary(FILE *report, const imgpipe_event *event, double seconds);

#endif
