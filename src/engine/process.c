/* From a tree to its mirror. Whatever could stop the run is tried before anything is written. */
#include "src/engine/process.h"

#include <dirent.h>
#include <pthread.h>
#include <unistd.h>

#include "src/cuda/cuda.h"
#include "src/engine/coder.h"
#include "src/engine/compute.h"
#include "src/engine/input/select.h"
#include "src/engine/input/tree_source.h"
#include "src/engine/output/folder_sink.h"
#include "src/ops/explain.h"

typedef struct Process {
    Job *job;
    Tree tree;
    TreeSource source;
    Buffer order;
    FolderSink sink;
    Engine engine;
} Process;

/* Whether a folder has files, and yet no run has written to it. */
static bool holds_originals(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *child;
    while ((child = readdir(listing)) && child->d_name[0] == '.')
        continue;
    const bool has_files = child != NULL;
    closedir(listing);
    return has_files && !journal_exists(folder);
}

static imgpipe_status find_inputs(Process *self, const char *in, const char *out, bool *hides_files)
{
    Options *options = &self->job->options;
    const FileType container = naming_container(out);
    if (container == FILE_PDF && *options->copy)
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "--copy needs a folder or a tar file to write, not a PDF");
    TRY(tree_walk(&self->tree, in, out, self->job->interrupted));
    const bool is_inside = !path_is_standard_stream(out) && tree_surrounds(&self->tree, out);
    *hides_files = is_inside && holds_originals(out);
    /* Otherwise each run into a new OUT would convert the outputs of all before it. */
    if (is_inside && !options->files_from)
        TRY(select_mark_outputs(&self->tree));
    options->fails_damaged_pdfs = container == FILE_PDF;
    options->shard.keeps_samples = container == FILE_TAR;
    TRY(tree_source_open(&self->source, &self->tree, options));
    self->source.keeps_others = container != FILE_PDF;
    self->source.order = container ? &self->order : NULL;
    return container ? tree_sort_naturally(&self->tree, &self->order) : IMGPIPE_OK;
}

static void *load_driver(void *unused)
{
    (void)cuda_is_present(); /* if anything is wrong, opening the GPU will tell */
    return unused;
}

/* CUDA's driver takes as long to load as some 50,000 files take to list. */
static imgpipe_status find_inputs_and_driver(Process *self, const char *in, const char *out,
                                             bool *hides_files)
{
    pthread_t loader;
    const bool is_loading = self->job->options.device.kind == DEVICE_CUDA &&
                            !pthread_create(&loader, NULL, load_driver, NULL);
    const imgpipe_status status = find_inputs(self, in, out, hides_files);
    if (is_loading)
        pthread_join(loader, NULL);
    return status;
}

static imgpipe_status explain_item(Process *self, Source *source, Item *item, Buffer *text);

static imgpipe_status explain_parts(Process *self, Item *file, Buffer *text)
{
    Source *parts = file->parts;
    Item *part = item_new(self->sink.count);
    imgpipe_status status = IMGPIPE_ERROR_UNSUPPORTED;
    parts->parent = file;
    for (; part && status && !*self->job->interrupted && parts->next(parts, part); parts->taken++) {
        status = explain_item(self, parts, part, text);
        item_reset(part);
    }
    item_free(part);
    parts->close(parts);
    return status;
}

static imgpipe_status explain_item(Process *self, Source *source, Item *item, Buffer *text)
{
    const Options *options = &self->job->options;
    item->hints = options->codec;
    if (item_is_pending(item) && source->read)
        item_settle(item, source->read(source, item, SIZE_MAX));
    if (item->parts)
        return explain_parts(self, item, text);
    if (!item_is_pending(item))
        return IMGPIPE_ERROR_UNSUPPORTED;
    TRY(item_inspect(item));
    TRY(compute_forecast(&self->engine, item));
    TRY(self->sink.sink.prepare(&self->sink.sink, item));
    const CodedEnds coded = {
        gpu_can_decode(item) ? filetype_traits(item->probe.type)->name : NULL,
        gpu_can_encode(item->outputs) ? filetype_traits(item->outputs->type)->name : NULL};
    text->size = 0;
    return plan_explain(text, options->device, options->fuse, self->engine.pipeline,
                        header_full_shape(&item->header), IMGPIPE_HOST, coded);
}

/* Files that fail here are reported when the workers come to them. */
static imgpipe_status explain_first_image(Process *self)
{
    if (tree_is_piped(&self->tree) && tree_content(&self->tree, 0) == FILE_TAR) {
        events_warn_of_run(&self->job->events, "-", "--explain can't look ahead in a tar stream");
        return IMGPIPE_OK;
    }
    Buffer text = {0};
    Item *item = item_new(self->sink.count);
    if (!item)
        return fail_memory();
    for (size_t i = 0; i < self->tree.count && !*self->job->interrupted; i++) {
        item_reset(item);
        item->index = i;
        if (tree_entry(&self->tree, i)->is_taken && tree_content(&self->tree, i) &&
            !explain_item(self, &self->source.source, item, &text)) {
            events_note(&self->job->events, "explain", buffer_text(&item->path),
                        buffer_text(&text));
            break;
        }
    }
    item_free(item);
    buffer_free(&text);
    return IMGPIPE_OK;
}

static imgpipe_status run(Process *self, const Variant *variants, const char *in, const char *out)
{
    Job *job = self->job;
    bool hides_files = false;
    TRY(find_inputs_and_driver(self, in, out, &hides_files));
    TRY(folder_sink_init(&self->sink, out, self->engine.pipeline, variants));
    const bool looks_like_file =
        !self->sink.namings->out_is_file && filetype_of_path(out) && access(out, F_OK);
    TRY(engine_open(&self->engine));
    TRY(folder_sink_open(&self->sink, &self->source.source));

    events_start(&job->events, self->source.source.count);
    if (hides_files)
        events_warn_of_run(&job->events, out, "its files are not inputs, since it is the output");
    if (looks_like_file)
        events_warn_of_run(&job->events, out,
                           "it is a folder, since only a PDF or a tar file takes all the inputs");
    folder_sink_start(&self->sink, job->interrupted);
    if (job->options.explain)
        TRY(explain_first_image(self));
    TRY(engine_run(&self->engine));
    folder_sink_finish(&self->sink);
    events_warn(&job->events, in, &self->engine.streams.warnings);
    destination_close(&self->sink.destination); /* its warnings belong in the summary */
    return select_conclude(&self->tree, &job->options, &job->events, *job->interrupted);
}

imgpipe_status process_tree(Job *job, const imgpipe_pipeline *pipeline, const Variant *variants,
                            const char *in, const char *out)
{
    Process self = {job,
                    .sink = {.options = &job->options,
                             .events = &job->events,
                             .tree = &self.tree,
                             .destination = DESTINATION_CLOSED},
                    .engine = {&job->options, pipeline, job->interrupted, &self.source.source,
                               .sink = &self.sink.sink}};
    const imgpipe_status status = run(&self, variants, in, out);
    engine_close(&self.engine);
    folder_sink_close(&self.sink);
    buffer_free(&self.order);
    tree_free(&self.tree);
    return status;
}
