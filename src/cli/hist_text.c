/* A histogram on stdout: as bars for people, or as JSON. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "src/cli/hist.h"

enum { JSON_VERSION = 1, ROWS = 8, EIGHTHS = 8, TICKS = 4 };

typedef struct Screen {
    int margin, columns; /* for the counts, and for the bars */
    bool has_colour;
} Screen;

static int digits_of(uint64_t number)
{
    return snprintf(NULL, 0, "%" PRIu64, number);
}

/* The columns are a power of two, so that each has as many levels as the next. */
static Screen find_screen(const Histogram *histogram)
{
    struct winsize terminal;
    const bool is_terminal = !ioctl(STDOUT_FILENO, TIOCGWINSZ, &terminal);
    const int width = is_terminal && terminal.ws_col ? terminal.ws_col : 80;
    const char *no_colour = getenv("NO_COLOR");
    Screen screen = {1, 256, is_terminal && !(no_colour && *no_colour)};
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        if (histogram->counts[channel] && digits_of(peak_count(histogram, channel)) > screen.margin)
            screen.margin = digits_of(peak_count(histogram, channel));
    while (screen.columns > 32 && screen.margin + 2 + screen.columns > width)
        screen.columns /= 2;
    return screen;
}

/* The lowest level that falls in this bin or a later one. */
static uint64_t first_level(const Histogram *histogram, size_t bin)
{
    return ((uint64_t)bin * histogram->levels + histogram->bins - 1) / histogram->bins;
}

static void print_heading(const Histogram *histogram, Channel channel)
{
    const uint64_t *counts = histogram->counts[channel];
    uint64_t pixels = counts[0];
    size_t fullest = 0;
    for (size_t bin = 1; bin < histogram->bins; bin++) {
        pixels += counts[bin];
        fullest = counts[bin] > counts[fullest] ? bin : fullest;
    }
    const uint64_t low = first_level(histogram, fullest), end = first_level(histogram, fullest + 1);
    printf("%s: %" PRIu64 " pixel%s, %.1f%% at %" PRIu64, channel_name(channel), pixels,
           pixels == 1 ? "" : "s", 100 * (double)counts[fullest] / (double)pixels, low);
    if (end > low + 1)
        printf(" to %" PRIu64, end - 1);
    printf("\n");
}

static void print_row(const Histogram *histogram, Channel channel, Screen screen, int row)
{
    static const char *const blocks[EIGHTHS + 1] = {" ", "▁", "▂", "▃", "▄", "▅", "▆", "▇", "█"};
    static const int colours[CHANNEL_COUNT] = {39, 31, 32, 34, 35};
    const uint64_t peak = peak_count(histogram, channel);
    if (row == ROWS - 1)
        printf("%*" PRIu64 " ┤", screen.margin, peak);
    else
        printf("%*s │", screen.margin, "");
    if (screen.has_colour)
        printf("\033[%dm", colours[channel]);
    for (int column = 0; column < screen.columns; column++) {
        const uint64_t count = column_count(histogram, channel, column, screen.columns);
        const int part = bar_height(count, (double)peak, ROWS * EIGHTHS) - row * EIGHTHS;
        printf("%s", blocks[part < 0 ? 0 : part > EIGHTHS ? EIGHTHS : part]);
    }
    printf("%s\n", screen.has_colour ? "\033[m" : "");
}

/* A level starts under its tick, but the last ends there. */
static void print_axis(const Histogram *histogram, Screen screen)
{
    const int step = screen.columns / TICKS;
    printf("%*d └", screen.margin, 0);
    for (int column = 0; column < screen.columns; column++)
        printf("%s", column % step && column < screen.columns - 1 ? "─" : "┬");
    printf("\n%*s", screen.margin + 2, "");
    for (int tick = 0; tick < TICKS - 1; tick++)
        printf("%-*u", step, tick_level(histogram, tick, TICKS));
    const int used = printf("%u ", tick_level(histogram, TICKS - 1, TICKS));
    printf("%*u\n", step - used, tick_level(histogram, TICKS, TICKS));
}

void hist_print_bars(const Histogram *histogram)
{
    const Screen screen = find_screen(histogram);
    const char *gap = "";
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!histogram->counts[channel])
            continue;
        printf("%s", gap);
        gap = "\n";
        print_heading(histogram, channel);
        for (int row = ROWS - 1; row >= 0; row--)
            print_row(histogram, channel, screen, row);
        print_axis(histogram, screen);
    }
}

void hist_print_json(const Histogram *histogram)
{
    printf("{\"version\":%d,\"files\":%" PRId64 ",\"failed\":%" PRId64 ",\"skipped\":%" PRId64
           ",\"bins\":%zu,\"range\":[0,%u],\"channels\":{",
           JSON_VERSION, histogram->files, histogram->failed, histogram->skipped, histogram->bins,
           histogram->levels);
    const char *comma = "";
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!histogram->counts[channel])
            continue;
        printf("%s\"%s\":", comma, channel_name(channel));
        comma = ",";
        for (size_t bin = 0; bin < histogram->bins; bin++)
            printf("%c%" PRIu64, bin ? ',' : '[', histogram->counts[channel][bin]);
        printf("]");
    }
    printf("}}\n");
}
