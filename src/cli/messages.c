#include "src/cli/messages.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#include "src/cli/text.h"

enum { MESSAGE_SIZE = 8192, BAR_WIDTH = 30 };

static const double REDRAW_SECONDS = 0.1;

static bool bar_is_shown;
static double bar_time;

/*
 * Inside OpenCV, libpng and libjpeg print remarks that name no file, and have no switch. Making
 * the stream read-only drops them, while descriptor 2 stays open for us and for crash reports.
 */
void messages_silence_libraries(void)
{
    const int saved = dup(STDERR_FILENO);
    if (saved < 0)
        return;
    const bool silenced = freopen("/dev/null", "r", stderr) != NULL;
    (void)silenced; /* a stream that fails to reopen is closed, which serves as well */
    dup2(saved, STDERR_FILENO);
    close(saved);
}

void message(const char *format, ...)
{
    char text[MESSAGE_SIZE] = "", line[4 * MESSAGE_SIZE] = "out of memory";
    va_list args;
    va_start(args, format);
    (void)vsnprintf(text, sizeof(text), format, args);
    va_end(args);

    FILE *stream = fmemopen(line, sizeof(line), "w");
    if (stream) {
        text_put_plain(stream, text);
        (void)fclose(stream); /* the line can hold every byte's escape */
    }
    progress_clear();
    dprintf(STDERR_FILENO, "imgpipe: %s\n", line);
}

void message_failure(const imgpipe_event *event)
{
    if (imgpipe_event_text(event, "error"))
        message("%s: %s", imgpipe_event_text(event, "input"), imgpipe_event_text(event, "error"));
}

void message_warning(const imgpipe_event *event)
{
    if (!strcmp(imgpipe_event_text(event, "event"), "warning"))
        message("warning: %s: %s", imgpipe_event_text(event, "input"),
                imgpipe_event_text(event, "text"));
}

double clock_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_show(const imgpipe_event *event, double seconds)
{
    const int64_t done = imgpipe_event_count(event, "done");
    const int64_t total = imgpipe_event_count(event, "total");
    struct winsize terminal;
    if (total < 2 || (bar_is_shown && seconds - bar_time < REDRAW_SECONDS) ||
        ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal))
        return;
    bar_is_shown = true;
    bar_time = seconds;

    char bar[BAR_WIDTH], pace[64] = "", line[160];
    memset(bar, '.', BAR_WIDTH);
    memset(bar, '#', (size_t)(done * BAR_WIDTH / total));
    if (done && seconds >= 1) {
        const double rate = (double)done / seconds;
        const long left = (long)((double)(total - done) / rate + 0.5);
        (void)snprintf(pace, sizeof(pace), "  %.1f/s  %ld:%02ld left", rate, left / 60, left % 60);
    }
    (void)snprintf(line, sizeof(line), "[%.*s] %" PRId64 "/%" PRId64 "%s", BAR_WIDTH, bar, done,
                   total, pace);
    /* A line that wraps could not be drawn over. */
    dprintf(STDERR_FILENO, "\r%.*s\033[K", terminal.ws_col ? terminal.ws_col - 1 : 79, line);
}

void progress_clear(void)
{
    if (bar_is_shown)
        dprintf(STDERR_FILENO, "\r\033[K");
    bar_is_shown = false;
}

int run_exit_status(imgpipe_status status, bool has_failed_files)
{
    if (status && !(status == IMGPIPE_ERROR_FILES && has_failed_files))
        message("%s", imgpipe_error());
    return !status                               ? EXIT_SUCCESS
           : status == IMGPIPE_ERROR_FILES       ? EXIT_FILE_FAILED
           : status == IMGPIPE_ERROR_INTERRUPTED ? EXIT_INTERRUPTED
                                                 : EXIT_USAGE;
}
