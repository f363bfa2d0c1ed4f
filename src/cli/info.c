/* imgpipe info IN */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/cli/commands.h"
#include "src/cli/messages.h"
#include "src/cli/report.h"
#include "src/cli/signals.h"

typedef struct Listing {
    imgpipe_context *context;
    bool is_quiet, shows_progress, has_failed_files;
    double start;
} Listing;

static void hear(const imgpipe_event *event, void *user)
{
    Listing *listing = user;
    const char *kind = imgpipe_event_text(event, "event");
    const double seconds = clock_seconds() - listing->start;
    listing->has_failed_files = imgpipe_event_count(event, "failed") > 0;
    if (!strcmp(kind, "file"))
        report_info(stdout, event);
    else if (!strcmp(kind, "summary"))
        report_info_summary(stdout, event, seconds);
    if (ferror(stdout)) /* main says so */
        imgpipe_interrupt(listing->context);
    message_failure(event);
    if (listing->is_quiet)
        return;

    message_warning(event);
    if (!strcmp(kind, "summary"))
        message("%" PRId64 " read, %" PRId64 " failed, %" PRId64 " skipped, in %.2f s",
                imgpipe_event_count(event, "ok"), imgpipe_event_count(event, "failed"),
                imgpipe_event_count(event, "skipped"), seconds);
    else if (listing->shows_progress)
        progress_show(event, seconds);
}

int command_info(imgpipe_context *context, const Arguments *arguments)
{
    if (arguments->word_count != 1) {
        message("give one file or folder, as in: imgpipe info photos/");
        return EXIT_USAGE;
    }
    Listing listing = {context, arguments->quiet, !isatty(STDOUT_FILENO), .start = clock_seconds()};
    signals_interrupt(context);
    const imgpipe_status status = imgpipe_info(context, arguments->words[0], hear, &listing);
    signals_interrupt(NULL);
    progress_clear();
    return ferror(stdout) ? EXIT_FILE_FAILED : run_exit_status(status, listing.has_failed_files);
}
