/* imgpipe [run] IN OUT */
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "src/cli/commands.h"
#include "src/cli/messages.h"

typedef struct Display {
    bool quiet;
    double start;
    char device[32]; /* of the last file written */
} Display;

static imgpipe_context *_Atomic running;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void show_summary(const Display *display, const imgpipe_event *event, double seconds)
{
    char undone[48] = "";
    const int64_t left = imgpipe_event_count(event, "total") - imgpipe_event_count(event, "done");
    if (left)
        (void)snprintf(undone, sizeof(undone), ", %" PRId64 " not reached", left);
    message("%" PRId64 " written, %" PRId64 " failed, %" PRId64 " skipped%s, in %.2f s%s%s",
            imgpipe_event_count(event, "ok"), imgpipe_event_count(event, "failed"),
            imgpipe_event_count(event, "skipped"), undone, seconds, *display->device ? " on " : "",
            display->device);
}

static void show(const imgpipe_event *event, void *user)
{
    Display *display = user;
    const char *kind = imgpipe_event_text(event, "event");
    const char *input = imgpipe_event_text(event, "input");
    if (imgpipe_event_text(event, "error"))
        message("%s: %s", input, imgpipe_event_text(event, "error"));
    if (!strcmp(kind, "explain")) {
        progress_clear();
        printf("%s", imgpipe_event_text(event, "text"));
        (void)fflush(stdout); /* main reports a failure */
    }
    if (display->quiet)
        return;

    const double seconds = now() - display->start;
    if (imgpipe_event_text(event, "output"))
        (void)snprintf(display->device, sizeof(display->device), "%s",
                       imgpipe_event_text(event, "device"));
    if (!strcmp(kind, "warning"))
        message("warning: %s: %s", input, imgpipe_event_text(event, "text"));
    if (!strcmp(kind, "summary"))
        show_summary(display, event, seconds);
    else
        progress_show(imgpipe_event_count(event, "done"), imgpipe_event_count(event, "total"),
                      seconds);
}

static void interrupt(int signal)
{
    (void)signal;
    imgpipe_context *context = running;
    if (context)
        imgpipe_interrupt(context);
}

/* The first signal lets the files in hand finish; a second ends the process at once. */
static void catch_signals(void)
{
    const struct sigaction action = {.sa_handler = interrupt,
                                     .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

static bool has_in_and_out(const Arguments *arguments)
{
    char **words = arguments->words;
    if (arguments->word_count < 2)
        message("give an input and an output, as in: imgpipe in/ out/ --ops gray,thresh");
    else if (arguments->word_count > 2)
        message("'%s' is one word too many: give one input (a folder, for many files), one "
                "output, and the chain as one word after --ops",
                words[2]);
    else if (!strcmp(words[0], "-") || !strcmp(words[1], "-"))
        message("stdin and stdout are not supported; give a file's path");
    else
        return true;
    return false;
}

int command_run(imgpipe_context *context, const Arguments *arguments)
{
    if (!has_in_and_out(arguments))
        return EXIT_USAGE;
    Display display = {arguments->quiet, .start = now()};
    imgpipe_pipeline *pipeline;
    imgpipe_status status =
        imgpipe_parse(context, arguments->chain ? arguments->chain : "", &pipeline);
    if (!status) {
        running = context;
        catch_signals();
        status = imgpipe_process(context, pipeline, arguments->words[0], arguments->words[1], show,
                                 &display);
        running = NULL;
    }
    if (status && status != IMGPIPE_ERROR_FILES)
        message("%s", imgpipe_error());
    imgpipe_pipeline_free(pipeline);

    switch (status) {
    case IMGPIPE_OK:
        return EXIT_SUCCESS;
    case IMGPIPE_ERROR_FILES:
        return EXIT_FILE_FAILED;
    case IMGPIPE_ERROR_INTERRUPTED:
        return EXIT_INTERRUPTED;
    default:
        return EXIT_USAGE;
    }
}
