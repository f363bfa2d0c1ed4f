/* imgpipe [run] IN OUT */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/cli/commands.h"
#include "src/cli/messages.h"
#include "src/cli/report.h"
#include "src/cli/signals.h"
#include "src/cli/text.h"

typedef struct Display {
    const Arguments *arguments;
    imgpipe_context *context;
    double start;
    char devices[64]; /* that files were written on */
    FILE *report;
    bool report_refused, has_failed_files;
} Display;

static bool is_dash(const char *path)
{
    return path && !strcmp(path, "-");
}

static void note_device(Display *display, const char *device)
{
    const size_t used = strlen(display->devices);
    if (device && !strstr(display->devices, device))
        (void)snprintf(display->devices + used, sizeof(display->devices) - used, " %s %s",
                       used ? "and" : "on", device);
}

static void show_summary(const Display *display, const imgpipe_event *event, double seconds)
{
    const int64_t discarded = (int64_t)imgpipe_event_number(event, "discarded");
    const struct {
        int64_t count;
        const char *name;
    } rare[] = {
        {imgpipe_event_count(event, "unchanged"), "unchanged"},
        {discarded, "discarded"},
        {imgpipe_event_count(event, "total") - imgpipe_event_count(event, "done"), "not reached"}};
    char rest[128] = "";
    for (size_t i = 0; i < sizeof(rare) / sizeof(rare[0]); i++) {
        const size_t used = strlen(rest);
        if (rare[i].count)
            (void)snprintf(rest + used, sizeof(rest) - used, ", %" PRId64 " %s", rare[i].count,
                           rare[i].name);
    }
    message("%" PRId64 " %s, %" PRId64 " failed, %" PRId64 " skipped%s, in %.2f s%s",
            imgpipe_event_count(event, "ok") - discarded,
            display->arguments->dry_run ? "to write" : "written",
            imgpipe_event_count(event, "failed"), imgpipe_event_count(event, "skipped"), rest,
            seconds, display->devices);
}

/* What was asked for goes to stdout, unless the image or the report does. main checks the writes.
 */
static void show_result(const Display *display, const char *kind, const imgpipe_event *event)
{
    const Arguments *arguments = display->arguments;
    const char *text = imgpipe_event_text(event, "text");
    const bool stdout_is_taken = is_dash(arguments->words[1]) || is_dash(arguments->report);
    if (!strcmp(kind, "explain")) {
        progress_clear();
        dprintf(stdout_is_taken ? STDERR_FILENO : STDOUT_FILENO, "%s", text);
    } else if (!strcmp(kind, "plan") && !is_dash(arguments->report)) {
        text_put_plain(stdout, imgpipe_event_text(event, "input"));
        (void)fputs(" -> ", stdout);
        text_put_plain(stdout, text);
        (void)fputc('\n', stdout);
    }
}

/* Opened only at the start, since it may lie in OUT, and a refused run must not empty an old one.
 */
static void keep_report(Display *display, const char *kind, const imgpipe_event *event,
                        double seconds)
{
    if (!strcmp(kind, "start")) {
        display->report = report_open(display->arguments->report);
        display->report_refused = !display->report;
    }
    if (display->report_refused)
        imgpipe_interrupt(display->context);
    else if (display->report && !strcmp(kind, "file"))
        report_file(display->report, event);
    else if (display->report && !strcmp(kind, "summary"))
        report_summary(display->report, event, seconds, display->arguments->dry_run);
}

static void show(const imgpipe_event *event, void *user)
{
    Display *display = user;
    const char *kind = imgpipe_event_text(event, "event");
    const double seconds = clock_seconds() - display->start;
    message_failure(event);
    display->has_failed_files = imgpipe_event_count(event, "failed") > 0;
    show_result(display, kind, event);
    if (display->arguments->report)
        keep_report(display, kind, event, seconds);
    if (display->arguments->quiet || display->report_refused)
        return;

    if (imgpipe_event_text(event, "output"))
        note_device(display, imgpipe_event_text(event, "device"));
    message_warning(event);
    if (!strcmp(kind, "summary"))
        show_summary(display, event, seconds);
    else if (!display->arguments->dry_run && display->report != stdout)
        progress_show(event, seconds);
}

static bool can_start(const Arguments *arguments)
{
    char **words = arguments->words;
    if (arguments->word_count < 2)
        message("give an input and an output, as in: imgpipe in/ out/ --ops gray,thresh");
    else if (arguments->word_count > 2)
        message("'%s' is one word too many: give one input (a folder, for many files), one "
                "output, and the chain as one word after --ops",
                words[2]);
    else if (arguments->report && !strcmp(words[1], arguments->report))
        message("the output and the report can't both go to %s",
                is_dash(words[1]) ? "stdout" : words[1]);
    else if (report_would_overwrite(arguments->report, arguments->files_from))
        message("%s is the list of files, which the report would overwrite", arguments->report);
    else if (report_would_overwrite(arguments->report, words[0]))
        message("%s is the input, which the report would overwrite", arguments->report);
    else
        return !arguments->report ||
               report_path_is_safe(arguments->report, arguments->copy != NULL);
    return false;
}

int command_run(imgpipe_context *context, const Arguments *arguments)
{
    if (!can_start(arguments))
        return EXIT_USAGE;

    Display display = {arguments, context, .start = clock_seconds()};
    imgpipe_pipeline *pipeline;
    imgpipe_status status =
        imgpipe_parse(context, arguments->chain ? arguments->chain : "", &pipeline);
    if (!status) {
        signals_interrupt(context);
        status = imgpipe_process(context, pipeline, arguments->words[0], arguments->words[1], show,
                                 &display);
        signals_interrupt(NULL);
    }
    const int code =
        display.report_refused ? EXIT_USAGE : run_exit_status(status, display.has_failed_files);
    imgpipe_pipeline_free(pipeline);

    const bool reported = !display.report || report_close(display.report, arguments->report);
    return code || reported ? code : EXIT_FILE_FAILED;
}
