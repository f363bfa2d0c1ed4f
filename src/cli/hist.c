/* imgpipe hist IN */
#include "src/cli/hist.h"

#include <ctype.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/cli/commands.h"
#include "src/cli/messages.h"
#include "src/cli/signals.h"

enum { DEFAULT_BINS = 256, MOST_BINS = 1 << 20 };

typedef struct Layout {
    imgpipe_format narrow, wide;
    Channel channels[4];
} Layout;

/* All that a file can be read as. */
static const Layout layouts[] = {
    {IMGPIPE_GRAY8, IMGPIPE_GRAY16, {GRAY}},
    {IMGPIPE_GRAYA8, IMGPIPE_GRAYA16, {GRAY, ALPHA}},
    {IMGPIPE_RGB8, IMGPIPE_RGB16, {RED, GREEN, BLUE}},
    {IMGPIPE_RGBA8, IMGPIPE_RGBA16, {RED, GREEN, BLUE, ALPHA}},
};

typedef struct Count {
    const Arguments *arguments;
    imgpipe_context *context;
    Histogram histogram;
    pthread_mutex_t lock; /* of the histogram's levels and counts */
    double start;
    bool plot_exists, plot_is_input;
    struct stat plot;
    atomic_bool out_of_memory;
} Count;

static bool add_counts(Histogram *histogram, Channel channel, const uint64_t *counts)
{
    if (!histogram->counts[channel])
        histogram->counts[channel] = calloc(histogram->bins, sizeof(*counts));
    if (!histogram->counts[channel])
        return false;
    for (size_t bin = 0; bin < histogram->bins; bin++)
        histogram->counts[channel][bin] += counts[bin];
    return true;
}

/* On this thread alone: the others have files of their own. */
static imgpipe_status count_levels(const imgpipe_view *pixels, unsigned levels, size_t bins,
                                   uint64_t *counts)
{
    imgpipe_context *context;
    imgpipe_status status = imgpipe_context_new(&context);
    if (!status)
        status = imgpipe_set(context, "jobs", "1");
    if (!status)
        status = imgpipe_histogram(context, pixels, 1, 0, (float)levels, bins, counts, NULL);
    imgpipe_context_free(context);
    return status;
}

static imgpipe_status count_page(const imgpipe_view *pixels, void *user)
{
    Count *count = user;
    Histogram *histogram = &count->histogram;
    const Layout *layout = layouts;
    while (pixels->shape.format != layout->narrow && pixels->shape.format != layout->wide)
        layout++;
    const size_t channels = imgpipe_pixel_size(layout->narrow), bins = histogram->bins;
    const unsigned levels = pixels->shape.format == layout->wide ? 65536 : 256;

    uint64_t *counts = calloc(channels * bins, sizeof(*counts));
    const imgpipe_status status = counts ? count_levels(pixels, levels, bins, counts) : IMGPIPE_OK;
    bool has_room = counts != NULL;
    if (has_room && !status) {
        pthread_mutex_lock(&count->lock);
        histogram->levels = levels > histogram->levels ? levels : histogram->levels;
        for (size_t i = 0; i < channels && has_room; i++)
            has_room = add_counts(histogram, layout->channels[i], counts + i * bins);
        pthread_mutex_unlock(&count->lock);
    }
    free(counts);
    if (!has_room) {
        count->out_of_memory = true;
        imgpipe_interrupt(count->context);
    }
    return status;
}

/* By identity, since links and other spellings lead to one file. */
static bool is_plot(const Count *count, const char *input)
{
    struct stat about;
    return count->plot_exists &&
           !(strcmp(input, "-") != 0 ? stat(input, &about) : fstat(STDIN_FILENO, &about)) &&
           about.st_dev == count->plot.st_dev && about.st_ino == count->plot.st_ino;
}

static void hear(const imgpipe_event *event, void *user)
{
    Count *count = user;
    const char *kind = imgpipe_event_text(event, "event");
    const char *input = imgpipe_event_text(event, "input");
    count->histogram.files = imgpipe_event_count(event, "ok");
    count->histogram.failed = imgpipe_event_count(event, "failed");
    count->histogram.skipped = imgpipe_event_count(event, "skipped");
    if (!strcmp(kind, "file") && is_plot(count, input)) {
        count->plot_is_input = true;
        imgpipe_interrupt(count->context);
    }
    message_failure(event);
    if (count->arguments->quiet)
        return;
    message_warning(event);
    progress_show(event, clock_seconds() - count->start);
}

/* Returns the exit status. Unless that is 0 or 1, there is nothing to show. */
static int count_files(Count *count)
{
    const char *in = count->arguments->words[0], *plot = count->arguments->plot;
    count->plot_exists = plot && !stat(plot, &count->plot);
    count->start = clock_seconds();
    signals_interrupt(count->context);
    const imgpipe_status status = imgpipe_visit(count->context, in, count_page, hear, count);
    signals_interrupt(NULL);
    progress_clear();

    if (count->plot_is_input) {
        message("%s is one of the inputs, which the plot would overwrite", plot);
    } else if (count->out_of_memory) {
        message("out of memory");
    } else if (status && status != IMGPIPE_ERROR_FILES) {
        message("%s", imgpipe_error());
        return status == IMGPIPE_ERROR_INTERRUPTED ? EXIT_INTERRUPTED : EXIT_USAGE;
    } else if (!status && !count->histogram.files) {
        message("%s has no images", in);
    } else {
        return status ? EXIT_FILE_FAILED : EXIT_SUCCESS;
    }
    return EXIT_USAGE;
}

static bool show(const Count *count)
{
    const Arguments *arguments = count->arguments;
    const Histogram *histogram = &count->histogram;
    if (arguments->json)
        hist_print_json(histogram);
    else if (!arguments->quiet)
        hist_print_bars(histogram);
    (void)fflush(stdout); /* before the messages; main sees a failure */

    const bool failed =
        arguments->plot && histogram->files && hist_plot(histogram, arguments->plot);
    if (failed)
        message("%s", imgpipe_error());
    if (!arguments->quiet)
        message("%" PRId64 " counted, %" PRId64 " failed, %" PRId64 " skipped, in %.2f s",
                histogram->files, histogram->failed, histogram->skipped,
                clock_seconds() - count->start);
    return !failed;
}

static bool parse_bins(const char *text, size_t *bins)
{
    char *end;
    *bins = strtoul(text, &end, 10);
    if (isdigit((unsigned char)*text) && !*end && *bins >= 1 && *bins <= MOST_BINS)
        return true;
    message("--bins must be a whole number from 1 to %d, not '%s'", MOST_BINS, text);
    return false;
}

int command_hist(imgpipe_context *context, const Arguments *arguments)
{
    Count count = {arguments,
                   context,
                   {DEFAULT_BINS, .levels = 256},
                   PTHREAD_MUTEX_INITIALIZER,
                   .plot_exists = false};
    if (arguments->word_count != 1) {
        message("give one file or folder, as in: imgpipe hist photos/");
        return EXIT_USAGE;
    }
    if (arguments->bins && !parse_bins(arguments->bins, &count.histogram.bins))
        return EXIT_USAGE;
    /* Asked now, so that a slip does not cost the count of a whole folder. */
    if (arguments->plot && !names_a_format(arguments->plot)) {
        message("--plot needs the name of an image that can be written, such as plot.png, not '%s'",
                arguments->plot);
        return EXIT_USAGE;
    }

    int code = count_files(&count);
    if (code <= EXIT_FILE_FAILED && !show(&count))
        code = EXIT_FILE_FAILED;
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        free(count.histogram.counts[channel]);
    return code;
}
