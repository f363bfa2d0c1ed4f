/* The counts of `imgpipe hist`, and the three ways to show them. */
#ifndef CLI_HIST_H
#define CLI_HIST_H

#include <stdbool.h>

#include "imgpipe/imgpipe.h"

typedef enum Channel { GRAY, RED, GREEN, BLUE, ALPHA, CHANNEL_COUNT } Channel;

typedef struct Histogram {
    size_t bins;
    unsigned levels;                 /* 256, or 65536 if any image has 16 bits */
    uint64_t *counts[CHANNEL_COUNT]; /* NULL for a channel that no image has */
    int64_t files, failed, skipped;
} Histogram;

static inline const char *channel_name(Channel channel)
{
    static const char *const names[CHANNEL_COUNT] = {"gray", "red", "green", "blue", "alpha"};
    return names[channel];
}

/* The fullest of the bins under one of a plot's columns. A mean would hide a spike. */
static inline uint64_t column_count(const Histogram *histogram, Channel channel, int column,
                                    int columns)
{
    const uint64_t *counts = histogram->counts[channel];
    const size_t first = histogram->bins * column / columns;
    uint64_t most = counts[first];
    for (size_t bin = first; bin < histogram->bins * (column + 1) / columns; bin++)
        most = counts[bin] > most ? counts[bin] : most;
    return most;
}

static inline uint64_t peak_count(const Histogram *histogram, Channel channel)
{
    return column_count(histogram, channel, 0, 1);
}

/* A bar's height where `top` gets `full`. Only an empty bin has none. */
static inline int bar_height(uint64_t count, double top, int full)
{
    const int height = (int)((double)count / top * full + 0.5);
    return count && !height ? 1 : height;
}

/* The level at one of the `ticks` steps along the axis. The last is the highest there is. */
static inline unsigned tick_level(const Histogram *histogram, int tick, int ticks)
{
    return histogram->levels / ticks * tick - (tick == ticks);
}

/* To stdout, whose writes main checks. */
void hist_print_bars(const Histogram *histogram);
void hist_print_json(const Histogram *histogram);

imgpipe_status hist_plot(const Histogram *histogram, const char *path);

#endif
