/* Everything that the command writes to stderr: one-line messages, and the progress bar. */
#ifndef CLI_MESSAGES_H
#define CLI_MESSAGES_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

enum { EXIT_FILE_FAILED = 1, EXIT_USAGE = 2, EXIT_INTERRUPTED = 130 };

/* From here on, only the functions below reach stderr. */
void messages_silence_libraries(void);

/* Prints "imgpipe: ..." as one line, whatever bytes a file's name has. */
__attribute__((format(printf, 1, 2))) void message(const char *format, ...);

/* Each prints an event of its kind, with the input's name, and passes over any other. */
void message_failure(const imgpipe_event *event);
void message_warning(const imgpipe_event *event);

/* Of a run over files. It prints the cause, unless the files' own lines have told it. */
int run_exit_status(imgpipe_status status, bool has_failed_files);

/* From a clock that never goes back. */
double clock_seconds(void);

/* Draws the bar, if stderr is a terminal. The next message takes its place. */
void progress_show(const imgpipe_event *event, double seconds);
void progress_clear(void);

#endif
