#include "src/info/info.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "src/engine/input/select.h"
#include "src/engine/input/tree_source.h"
#include "src/info/figures.h"

/* The hash is of all of a file's pages, and the rest of the first. */
typedef struct FileFigures {
    ChannelSums sums;
    double sharpness;
    uint64_t hash;
} FileFigures;

/* Of red, green and blue at 16 bits. Whole numbers, so the order of the files changes nothing. */
typedef struct SetSums {
    uint64_t pixels;
    unsigned __int128 levels[3], squares[3];
} SetSums;

typedef struct InfoSink {
    Sink sink;
    Job *job;
    Tree tree;
    pthread_mutex_t lock; /* of the sums */
    SetSums set;
} InfoSink;

/* An event's fields, with room for their numbers. */
typedef struct FieldList {
    Field fields[24];
    double numbers[24];
    int count;
} FieldList;

static void add_text(FieldList *list, const char *name, const char *text)
{
    list->fields[list->count++] = (Field){name, .text = text};
}

static void add_number(FieldList *list, const char *name, double number)
{
    list->numbers[list->count] = number;
    list->fields[list->count] = (Field){name, .number = &list->numbers[list->count]};
    list->count++;
}

/* From the means of a channel's levels and of their squares. */
static void add_moments(FieldList *list, int channel, long double mean, long double square, int max)
{
    static const char *const means[] = {"mean_0", "mean_1", "mean_2", "mean_3"};
    static const char *const deviations[] = {"std_0", "std_1", "std_2", "std_3"};
    add_number(list, means[channel], (double)(mean / max));
    add_number(list, deviations[channel], sqrt(fmax((double)(square - mean * mean), 0)) / max);
}

static imgpipe_status measure_page(Item *page)
{
    Buffer *notes = item_is_page(page) ? &page->parent->notes : &page->notes;
    const imgpipe_view *view = &page->decoded.view;
    if (!notes->size) {
        FileFigures first = {.sums = channel_sums(view)};
        TRY(measure_sharpness(view, &first.sharpness));
        TRY(buffer_append(notes, &first, sizeof(first)));
    }
    return hash_pixels(view, &((FileFigures *)notes->data)->hash);
}

static void add_to_set(InfoSink *self, const ChannelSums *sums, imgpipe_shape shape)
{
    const unsigned __int128 gain = UINT16_MAX / format_max(shape.format);
    pthread_mutex_lock(&self->lock);
    self->set.pixels += shape_pixels(shape);
    for (int c = 0; c < 3; c++) {
        const int own = c % format_colours(shape.format);
        self->set.levels[c] += sums->levels[own] * gain;
        self->set.squares[c] += sums->squares[own] * gain * gain;
    }
    pthread_mutex_unlock(&self->lock);
}

static void tell_file(InfoSink *self, const Item *item, const char *input)
{
    const imgpipe_shape shape = item->header.shape;
    const FileType type = item->probe.type;
    FieldList list = {0};
    char hash[17];
    add_text(&list, "input", input);
    add_text(&list, "error", item->status ? item->error : NULL);
    add_text(&list, "warnings", warnings_text(&item->remarks.warnings));
    add_text(&list, "format", type ? filetype_traits(type)->extensions[0] : NULL);
    if (shape.width > 0 && shape.height > 0) {
        add_number(&list, "width", shape.width);
        add_number(&list, "height", shape.height);
        add_number(&list, "channels", format_channels(shape.format));
        add_number(&list, "bits", 8 * format_sample_size(shape.format));
        add_number(&list, "pages", item->header.pages);
    }
    if (item_is_pending(item) && item->notes.size) {
        const FileFigures *figures = (const FileFigures *)item->notes.data;
        const long double pixels = shape_pixels(shape);
        (void)snprintf(hash, sizeof(hash), "%016" PRIx64, figures->hash);
        add_text(&list, "pixel_hash", hash);
        add_number(&list, "sharpness", figures->sharpness);
        for (int c = 0; c < format_channels(shape.format); c++)
            add_moments(&list, c, figures->sums.levels[c] / pixels,
                        figures->sums.squares[c] / pixels, format_max(shape.format));
        add_to_set(self, &figures->sums, shape);
    }
    events_verdict(&self->job->events, item->status ? VERDICT_FAILED : item->verdict, list.fields);
}

static void put(Sink *sink, Item *item, Worker *worker)
{
    (void)worker;
    InfoSink *self = (InfoSink *)sink;
    if (item_is_pending(item))
        item_settle(item, strict_check(&self->job->options, &item->remarks.warnings));
    if (item_is_pending(item) && !item->parts) {
        item->header.shape = item->decoded.view.shape;
        item_settle(item, measure_page(item));
    }
    if (!events_admit(&self->job->events, item))
        return;
    const char *input = tree_item_path(&self->tree, item);
    if (!item->status)
        events_warn(&self->job->events, input, &item->remarks.warnings);
    tell_file(self, item, input);
}

static imgpipe_status run(InfoSink *self, const char *in)
{
    Job *job = self->job;
    job->options.fails_damaged_pdfs = true;
    TRY(read_tree(job, in, &self->tree, &self->sink));
    FieldList list = {0};
    const long double pixels = self->set.pixels;
    for (int c = 0; c < 3 && self->set.pixels; c++)
        add_moments(&list, c, self->set.levels[c] / pixels, self->set.squares[c] / pixels,
                    UINT16_MAX);
    job->events.totals = list.fields;
    const imgpipe_status status =
        select_conclude(&self->tree, &job->options, &job->events, *job->interrupted);
    job->events.totals = NULL;
    return status;
}

imgpipe_status info_tree(Job *job, const char *in)
{
    InfoSink self = {{.put = put, .wants_rgb = true}, job, .lock = PTHREAD_MUTEX_INITIALIZER};
    const imgpipe_status status = run(&self, in);
    tree_free(&self.tree);
    return status;
}
