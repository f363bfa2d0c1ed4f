/* A histogram as an image: a panel for each channel, one below the other. */
#include <stdio.h>
#include <string.h>

#include "src/cli/draw.h"
#include "src/cli/hist.h"

/* A panel's bars, and the margins around them. */
enum { WIDTH = 1024, HEIGHT = 200, LEFT = 88, RIGHT = 48, ABOVE = 48, BELOW = 36 };
enum { PANEL_HEIGHT = ABOVE + HEIGHT + BELOW, FOOT = 28 };
enum { LINE = 2, TICK = 6, GAP = 6, LEVEL_TICKS = 8, MOST_COUNT_TICKS = 5, LABEL_SIZE = 32 };

enum { PAPER = 0xffffff, INK = 0x303030, GRID = 0xe0e0e0 };

static const Colour colours[CHANNEL_COUNT] = {0x707070, 0xd03c3c, 0x2e9648, 0x3868d0, 0x9450b4};

static int text_width(const char *text)
{
    return LETTER_WIDTH * (int)strlen(text);
}

/* 1, 2 or 5 times a power of ten. */
static double count_step(uint64_t peak)
{
    static const double factors[] = {2, 2.5, 2};
    double step = 1;
    for (int i = 0; step * MOST_COUNT_TICKS < (double)peak; i++)
        step *= factors[i % 3];
    return step;
}

static void format_count(double count, char label[LABEL_SIZE])
{
    static const char *const units[] = {"", "k", "M", "G", "T"};
    size_t unit = 0;
    for (; count >= 1000 && unit + 1 < sizeof(units) / sizeof(units[0]); unit++)
        count /= 1000;
    (void)snprintf(label, LABEL_SIZE, "%g%s", count, units[unit]);
}

/* Returns the count at its top. */
static double draw_count_axis(const imgpipe_view *view, int base, uint64_t peak)
{
    const double step = count_step(peak);
    int ticks = 1;
    while (ticks * step < (double)peak)
        ticks++;
    for (int tick = 0; tick <= ticks; tick++) {
        char label[LABEL_SIZE];
        format_count(tick * step, label);
        const int y = base - HEIGHT * tick / ticks, x = LEFT - LINE - TICK;
        draw_box(view, LEFT, y, WIDTH, 1, GRID);
        draw_box(view, x, y, TICK, LINE, INK);
        draw_text(view, x - GAP - text_width(label), y - LETTER_HEIGHT / 2, label, INK);
    }
    draw_box(view, LEFT - LINE, base - HEIGHT, LINE, HEIGHT + LINE, INK);
    return ticks * step;
}

static void draw_level_axis(const imgpipe_view *view, int base, const Histogram *histogram)
{
    draw_box(view, LEFT, base, WIDTH, LINE, INK);
    for (int tick = 0; tick <= LEVEL_TICKS; tick++) {
        char label[LABEL_SIZE];
        (void)snprintf(label, sizeof(label), "%u", tick_level(histogram, tick, LEVEL_TICKS));
        const int x = LEFT + WIDTH * tick / LEVEL_TICKS - (tick == LEVEL_TICKS ? LINE : 0);
        draw_box(view, x, base + LINE, LINE, TICK, INK);
        draw_text(view, x + LINE - text_width(label) / 2, base + LINE + TICK + GAP, label, INK);
    }
}

static void draw_panel(const imgpipe_view *view, int y, const Histogram *histogram, Channel channel)
{
    static const char unit[] = "pixels per bin";
    const int base = y + ABOVE + HEIGHT, title = y + ABOVE - 2 * LETTER_HEIGHT;
    const char *name = channel_name(channel);
    draw_text(view, LEFT, title, unit, INK);
    draw_text(view, LEFT + (WIDTH - text_width(name)) / 2, title, name, colours[channel]);
    const double top = draw_count_axis(view, base, peak_count(histogram, channel));
    draw_level_axis(view, base, histogram);
    for (int x = 0; x < WIDTH; x++) {
        const int height = bar_height(column_count(histogram, channel, x, WIDTH), top, HEIGHT);
        draw_box(view, LEFT + x, base - height, 1, height, colours[channel]);
    }
}

imgpipe_status hist_plot(const Histogram *histogram, const char *path)
{
    imgpipe_shape shape = {LEFT + WIDTH + RIGHT, FOOT, IMGPIPE_RGB8};
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        shape.height += histogram->counts[channel] ? PANEL_HEIGHT : 0;
    imgpipe_image *image;
    imgpipe_status status = imgpipe_image_new(shape, &image);
    if (status)
        return status;

    const imgpipe_view *view = imgpipe_image_view(image);
    draw_box(view, 0, 0, shape.width, shape.height, PAPER);
    int y = 0;
    for (Channel channel = 0; channel < CHANNEL_COUNT; channel++)
        if (histogram->counts[channel]) {
            draw_panel(view, y, histogram, channel);
            y += PANEL_HEIGHT;
        }
    draw_text(view, LEFT + (WIDTH - text_width("level")) / 2, y, "level", INK);
    status = imgpipe_write(NULL, image, path);
    imgpipe_image_free(image);
    return status;
}
