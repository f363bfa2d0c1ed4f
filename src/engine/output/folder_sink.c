#include "src/engine/output/folder_sink.h"

#include <stdio.h>
#include <stdlib.h>

#include "src/compare/picture.h"
#include "src/engine/input/tree_source.h"
#include "src/engine/output/container.h"
#include "src/engine/output/growth.h"

/* ---- Items ---- */

static imgpipe_status prepare(Sink *sink, Item *item)
{
    const FolderSink *self = (const FolderSink *)sink;
    for (int i = 0; i < self->count; i++) {
        item->outputs[i].type = paging_type(self, item, i);
        item->outputs[i].options = self->namings[i].codec;
    }
    if (!item->parent && !self->namings->out_is_file)
        item->stamp.crc = stamp_crc(&item->bytes);
    return paging_check(self, item);
}

imgpipe_status folder_sink_judge(const FolderSink *self, const Item *item)
{
    TRY(strict_check(self->options, &item->remarks.warnings));
    return strict_check(self->options, &self->warnings);
}

void folder_sink_report(const FolderSink *self, Item *item, const char *output, bool warns)
{
    const char *input = tree_item_path(self->tree, item);
    if (warns)
        events_warn(self->events, input, &item->remarks.warnings);
    if (item->verdict == VERDICT_OK) /* the listener heard these once, at the start */
        warnings_merge(&item->remarks.warnings, &self->warnings);
    events_item(self->events, item, input, output);
}

static void close_containers(Item *file)
{
    for (int i = 0; i < file->output_count; i++) {
        container_free(file->outputs[i].container);
        file->outputs[i].container = NULL;
    }
}

/* It is advice, so it is the run's and fails no file. */
static void advise_once(FolderSink *self, const Item *item)
{
    Warnings advice = {0};
    for (int i = 0; i < self->count && !*advice.text && !self->has_advised; i++)
        growth_warn(item, &item->outputs[i], self->namings[i].format, &advice);
    if (*advice.text && !atomic_exchange(&self->has_advised, true))
        events_warn_of_run(self->events, tree_item_path(self->tree, item), advice.text);
}

static void put(Sink *sink, Item *item, Worker *worker)
{
    (void)worker;
    FolderSink *self = (FolderSink *)sink;
    if (item->is_copy)
        item->verdict =
            sink->is_current && storing_is_current(sink, item) ? VERDICT_UNCHANGED : VERDICT_OK;
    if (item_is_pending(item) && !item_is_page(item) && !item->parts)
        advise_once(self, item);
    if (item_is_pending(item))
        item_settle(item, paging_put(self, item));
    if (item_is_page(item))
        return;
    Item *holder = packing_holder(self, item);
    if (holder)
        packing_put(self, holder, item);
    else
        storing_put(self, item);
    close_containers(item);
}

/* They go with the run's state, in OUT or beside it. A run to stdout has no place for them. */
static void leave_pictures(Sink *sink, Item *item, int output, const imgpipe_view *expected)
{
    const FolderSink *self = (const FolderSink *)sink;
    const Destination *destination = &self->destination;
    Buffer folder = {0};
    Target target = {0};
    char cause[ERROR_SIZE]; /* naming looks at other files, and may fail to read them */
    (void)snprintf(cause, sizeof(cause), "%s", imgpipe_error());
    const bool has_place =
        destination->state.size &&
        !buffer_printf(&folder, "%s/verify", buffer_text(&destination->state)) &&
        !naming_target(&self->namings[output], item->index, item->probe.type, &target);
    error_set("%s", cause);
    if (has_place) {
        const Comparison comparison =
            comparison_of(expected, &item->outputs[output].image.view, NULL);
        pictures_leave(&comparison, buffer_text(&folder),
                       destination_name(destination, buffer_text(&target.path)));
    }
    buffer_free(&target.path);
    buffer_free(&folder);
}

/* ---- Opening ---- */

imgpipe_status folder_sink_init(FolderSink *self, const char *out, const imgpipe_pipeline *pipeline,
                                const Variant *variants)
{
    const Options *options = self->options;
    self->sink = (Sink){options->resume ? storing_is_current : NULL, prepare, put, leave_pictures,
                        .is_dry = options->dry_run};
    self->count = pipeline->output_count;
    for (int i = 0; i < self->count; i++) {
        const Variant *variant = variants ? &variants[i] : NULL;
        CodecOptions *codec = &self->codecs[i];
        *codec = options->codec;
        if (variant && variant->format)
            codec->format = variant->format;
        if (variant && variant->quality)
            codec->quality = variant->quality;
        if ((codec->format == FILE_PDF) != (self->codecs->format == FILE_PDF))
            return fail(IMGPIPE_ERROR_ARGUMENT, "if one variant is a PDF, all must be");
        self->namings[i] = (Naming){self->tree, out, codec, pipeline, i, .variant = variant};
        TRY(naming_init(&self->namings[i]));
    }
    if (!(self->has_mirror = calloc(self->tree->count, sizeof(*self->has_mirror))))
        return fail_memory();
    self->has_mirror[0] = !variants;
    return IMGPIPE_OK;
}

static imgpipe_status open_whole(FolderSink *self, Source *source)
{
    Item *whole = self->whole = item_new(1);
    if (!whole)
        return fail_memory();
    self->sink.is_ordered = true;
    whole->parts = source;
    whole->probe.type = self->namings->whole;
    TRY(tree_input_path(self->tree, 0, &whole->path));
    return folder_sink_begin(self, whole);
}

imgpipe_status folder_sink_open(FolderSink *self, Source *source)
{
    TRY(destination_open(&self->destination, self->options, self->namings, self->events));
    if (self->namings->whole)
        return open_whole(self, source);
    if (!self->destination.folds_case)
        return IMGPIPE_OK;
    for (int i = 0; i < self->count; i++)
        self->namings[i].fold = &self->fold;
    return casefold_init(&self->fold, self->tree);
}

void folder_sink_start(FolderSink *self, const atomic_bool *stop)
{
    naming_check_options(self->namings, self->count, &self->warnings);
    Warnings line;
    for (size_t cursor = 0; warnings_next(&self->warnings, &cursor, &line);)
        events_warn_of_run(self->events, self->namings->out, line.text);
    for (int i = 0; i < self->count && self->options->resume; i++)
        destination_clean(&self->destination, buffer_text(&self->namings[i].root), stop);
}

void folder_sink_finish(FolderSink *self)
{
    Item *whole = self->whole;
    if (!whole || (!whole->status && !whole->outputs->container->count))
        return;
    if (whole->parts->is_cut_short) {
        storing_discard(self, whole);
        return;
    }
    if (!whole->status && whole->probe.type == FILE_PDF && whole->outputs->container->is_lacking)
        item_settle(whole, fail(IMGPIPE_ERROR_FILES, "pages would be missing"));
    self->events->total++;
    storing_put(self, whole);
}

void folder_sink_close(FolderSink *self)
{
    if (self->whole)
        close_containers(self->whole);
    item_free(self->whole);
    destination_close(&self->destination);
    casefold_free(&self->fold);
    for (int i = 0; i < self->count; i++)
        buffer_free(&self->namings[i].root);
    free(self->has_mirror);
}
