/* imgpipe diff EXPECTED ACTUAL */
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "src/cli/commands.h"
#include "src/cli/junit.h"
#include "src/cli/messages.h"
#include "src/cli/report.h"
#include "src/cli/signals.h"
#include "src/cli/text.h"

enum { LINE_SIZE = 8192 };

typedef struct DiffDisplay {
    const Arguments *arguments;
    imgpipe_context *context;
    double start;
    FILE *report, *junit_file;
    Junit junit;
    bool has_started, is_refused, lost_junit;
    bool can_accept, has_missing; /* of the failures */
} DiffDisplay;

__attribute__((format(printf, 2, 3))) static void append(char *line, const char *format, ...)
{
    const size_t used = strlen(line);
    va_list args;
    va_start(args, format);
    (void)vsnprintf(line + used, LINE_SIZE - used, format, args);
    va_end(args);
}

static void append_figures(char *line, const imgpipe_event *event)
{
    const double pixels = imgpipe_event_number(event, "differing_pixels");
    const double largest = imgpipe_event_number(event, "max_error");
    const double ssim = imgpipe_event_number(event, "ssim");
    if (isnan(largest) || largest == 0)
        return;
    append(line, " (");
    if (!imgpipe_event_text(event, "error")) /* which has these two */
        append(line, "%.0f differing, largest error %.4g, ", pixels, largest);
    if (pixels > 0)
        append(line, "box %.0fx%.0f:%.0f:%.0f, ", imgpipe_event_number(event, "box_width"),
               imgpipe_event_number(event, "box_height"), imgpipe_event_number(event, "box_x"),
               imgpipe_event_number(event, "box_y"));
    append(line, "PSNR %.2f dB", imgpipe_event_number(event, "psnr"));
    if (!isnan(ssim)) /* rounded down, since only equal pictures have 1 */
        append(line, ", SSIM %.6f", fmin(floor(ssim * 1e6), 999999) / 1e6);
    append(line, ")");
}

static void describe(char *line, const imgpipe_event *event)
{
    const char *error = imgpipe_event_text(event, "error");
    const char *result = imgpipe_event_text(event, "result");
    if (!strcmp(imgpipe_event_text(event, "status"), "updated"))
        append(line, "%s", strcmp(result, "extra") != 0 ? "updated" : "added");
    else
        append(line, "%s", error ? error : result);
    append_figures(line, event);
    if (imgpipe_event_text(event, "picture"))
        append(line, "; see %s", imgpipe_event_text(event, "picture"));
}

static bool stdout_is_taken(const DiffDisplay *display)
{
    return display->report == stdout || display->junit_file == stdout;
}

static bool is_renewable(const char *result)
{
    return !strcmp(result, "different") || !strcmp(result, "size") || !strcmp(result, "pages") ||
           !strcmp(result, "extra");
}

/* main checks the writes to stdout. */
static void show_pair(DiffDisplay *display, const imgpipe_event *event)
{
    const char *name = imgpipe_event_text(event, "name");
    const char *result = imgpipe_event_text(event, "result");
    if (display->report)
        report_pair(display->report, event);
    if (!result && display->junit_file && imgpipe_event_text(event, "warnings"))
        junit_add(&display->junit, event, imgpipe_event_text(event, "warnings"));
    if (!result)
        return;
    display->can_accept |= imgpipe_event_text(event, "error") && is_renewable(result);
    display->has_missing |= !strcmp(result, "missing");
    char line[LINE_SIZE] = "";
    describe(line, event);
    if (display->junit_file)
        junit_add(&display->junit, event, line);
    if (!imgpipe_event_text(event, "error") &&
        (display->arguments->quiet || !strcmp(result, "same")))
        return;
    if (stdout_is_taken(display)) {
        message("%s: %s", name, line);
        return;
    }
    progress_clear();
    text_put_plain(stdout, name);
    (void)fputs(": ", stdout);
    text_put_plain(stdout, line);
    (void)fputc('\n', stdout);
    (void)fflush(stdout);
}

static void show_summary(DiffDisplay *display, const imgpipe_event *event, double seconds)
{
    if (display->report)
        report_diff_summary(display->report, event, seconds);
    if (display->arguments->quiet)
        return;
    char line[LINE_SIZE] = "";
    const int64_t left = imgpipe_event_count(event, "total") - imgpipe_event_count(event, "done");
    if (display->arguments->update)
        append(line, ", %" PRId64 " updated", imgpipe_event_count(event, "updated"));
    if (left)
        append(line, ", %" PRId64 " not reached", left);
    message("%" PRId64 " passed, %" PRId64 " failed, %" PRId64 " skipped%s, in %.2f s",
            imgpipe_event_count(event, "ok"), imgpipe_event_count(event, "failed"),
            imgpipe_event_count(event, "skipped"), line, seconds);
}

static void show_next_steps(const DiffDisplay *display)
{
    const Arguments *arguments = display->arguments;
    if (arguments->out)
        message("to see the failures, open %s%sindex.html", arguments->out,
                arguments->out[strlen(arguments->out) - 1] == '/' ? "" : "/");
    if (display->can_accept && !arguments->update)
        message("to accept the actual files, add --update");
    if (display->has_missing && !arguments->update)
        message("to accept that a file is gone, delete the expected one");
}

static bool open_if_asked(const char *path, FILE **file)
{
    *file = path ? report_open(path) : NULL;
    return *file || !path;
}

static bool is_one_file(FILE *a, FILE *b)
{
    struct stat first, second;
    return !fstat(fileno(a), &first) && !fstat(fileno(b), &second) && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static void open_reports(DiffDisplay *display)
{
    display->is_refused = !open_if_asked(display->arguments->report, &display->report) ||
                          !open_if_asked(display->arguments->junit, &display->junit_file);
    if (display->report && display->junit_file &&
        is_one_file(display->report, display->junit_file)) {
        message("--report and --junit can't both go to %s", display->arguments->junit);
        display->is_refused = true;
    }
}

static void show(const imgpipe_event *event, void *user)
{
    DiffDisplay *display = user;
    const char *kind = imgpipe_event_text(event, "event");
    const bool is_quiet = display->arguments->quiet;
    const double seconds = clock_seconds() - display->start;
    if (!strcmp(kind, "start")) { /* only now, since the reports may lie under --out */
        display->has_started = true;
        open_reports(display);
        if (display->is_refused)
            imgpipe_interrupt(display->context);
    }
    if (display->is_refused)
        return;

    if (!strcmp(kind, "file"))
        show_pair(display, event);
    if (!is_quiet)
        message_warning(event);
    if (!strcmp(kind, "summary"))
        show_summary(display, event, seconds);
    else if (!is_quiet && !stdout_is_taken(display))
        progress_show(event, seconds);
}

static bool may_write(const char *path, const Arguments *arguments)
{
    char **words = arguments->words;
    if (!path)
        return true;
    if (report_would_overwrite(path, arguments->rules)) {
        message("%s has the rules, so a report can't go there", path);
        return false;
    }
    if (!report_would_overwrite(path, words[0]) && !report_would_overwrite(path, words[1]))
        return report_path_is_safe(path, false);
    message("%s is to be compared, so a report can't go there", path);
    return false;
}

static bool can_start(const Arguments *arguments)
{
    const char *report = arguments->report, *junit = arguments->junit;
    if (arguments->word_count != 2)
        message("give two files or two folders, as in: imgpipe diff expected/ actual/");
    else if (report && junit && !strcmp(report, junit))
        message("--report and --junit can't both go to %s",
                strcmp(junit, "-") != 0 ? junit : "stdout");
    else
        return may_write(report, arguments) && may_write(junit, arguments);
    return false;
}

static int exit_status(const DiffDisplay *display, imgpipe_status status, const char *error)
{
    if (display->is_refused && display->has_started)
        return EXIT_USAGE;
    if (error)
        message("%s", error);
    if (display->lost_junit)
        message("out of memory, so %s is empty", display->arguments->junit);
    return status == IMGPIPE_ERROR_INTERRUPTED ? EXIT_INTERRUPTED
           : !display->has_started             ? EXIT_USAGE
           : status || display->lost_junit     ? EXIT_FILE_FAILED
                                               : EXIT_SUCCESS;
}

int command_diff(imgpipe_context *context, const Arguments *arguments)
{
    if (!can_start(arguments))
        return EXIT_USAGE;

    DiffDisplay display = {arguments, context, .start = clock_seconds()};
    signals_interrupt(context);
    const imgpipe_status status =
        imgpipe_diff(context, arguments->words[0], arguments->words[1], show, &display);
    signals_interrupt(NULL);
    if (!display.has_started) /* or an earlier run's verdict would stand */
        open_reports(&display);
    const char *error = status && status != IMGPIPE_ERROR_MISMATCH ? imgpipe_error() : NULL;
    if (display.junit_file && !display.is_refused)
        display.lost_junit = !junit_write(&display.junit, display.junit_file, error,
                                          clock_seconds() - display.start);
    if (status == IMGPIPE_ERROR_MISMATCH && !arguments->quiet)
        show_next_steps(&display);
    const int code = exit_status(&display, status, error);

    junit_free(&display.junit);
    bool reported = !display.report || report_close(display.report, arguments->report);
    reported &= !display.junit_file || report_close(display.junit_file, arguments->junit);
    return code || reported ? code : EXIT_FILE_FAILED;
}
