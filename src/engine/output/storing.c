/* The folder sink's part that stores a file's outputs under their own names. */
#include "src/engine/output/container.h"
#include "src/engine/output/folder_sink.h"
#include "src/engine/output/ownership.h"
#include "src/engine/output/resume.h"

/* One input's outputs on their way to the disk. */
typedef struct Targets {
    Target targets[PIPELINE_MAX_OUTPUTS];
    Record records[PIPELINE_MAX_OUTPUTS];
    bool is_current[PIPELINE_MAX_OUTPUTS];
} Targets;

/* Names an output and begins its record. */
static imgpipe_status name_output(const FolderSink *self, Item *item, FileType content, int i,
                                  bool asks_journal, Targets *all)
{
    const Naming *naming = &self->namings[i];
    Target *target = &all->targets[i];
    TRY(naming_target(naming, item->index, content, target));
    TRY(record_start(&all->records[i], naming, item->index, target, self->options->seed));
    all->is_current[i] =
        asks_journal && resume_is_unchanged(&self->destination.journal, all->records[i], naming,
                                            item->index, target);
    return target_page_path(target, 0, &item->outputs[i].path);
}

static void targets_free(Targets *all)
{
    for (size_t i = 0; i < COUNT_OF(all->targets); i++)
        buffer_free(&all->targets[i].path);
}

/* Only reading the input would tell whether it is of a kind whose result has been corrected. */
static void warn_if_old(FolderSink *self, const char *output)
{
    const Destination *destination = &self->destination;
    if (!self->has_kept_old &&
        !ownership_has_claim(&destination->journal, destination_name(destination, output)) &&
        !atomic_exchange(&self->has_kept_old, true))
        events_warn_of_run(self->events, self->namings->out,
                           "--resume keeps outputs of release 0.1, whose results for some inputs "
                           "(CMYK, alpha in fit or rotate, and a few more) have since been "
                           "corrected; to renew them, run once without it");
}

bool storing_is_current(Sink *sink, Item *item)
{
    FolderSink *self = (FolderSink *)sink;
    if (item->parent)
        return false;
    const FileType content = item->probe.type
                                 ? item->probe.type
                                 : filetype_of_content(item->bytes.data, item->bytes.size);
    Targets all = {0};
    int i = 0;
    while (i < self->count && !name_output(self, item, content, i, true, &all) && all.is_current[i])
        i++;
    targets_free(&all);
    if (i == self->count)
        warn_if_old(self, buffer_text(&item->outputs->path));
    return i == self->count;
}

/* Settles every name, and adds the warnings that the decoder could not know of. */
static imgpipe_status name_outputs(const FolderSink *self, Item *item, Targets *all)
{
    Warnings *warnings = &item->remarks.warnings;
    if (item->probe.type < FILE_TAR && filetype_is_camera_raw(tree_name(self->tree, item->index)))
        warnings_add(warnings, "a camera's raw data is not read, so this may be just its preview");
    for (int i = 0; i < self->count; i++) {
        Output *output = &item->outputs[i];
        Target *target = &all->targets[i];
        const int pages = (int)(output->ends.size / sizeof(size_t));
        /* Of several variants, only some may be stale. */
        const bool asks_journal = self->options->resume && self->count > 1;
        TRY(name_output(self, item, item->probe.type, i, asks_journal, all));
        if (pages > 1 && !all->is_current[i]) {
            TRY(naming_number_pages(&self->namings[i], item->index, pages, target));
            TRY(target_page_path(target, 0, &output->path));
        }
        if (target->clashed)
            warnings_add(warnings, "written as %s, since another input would get its name",
                         path_name(buffer_text(&output->path)));
    }
    return folder_sink_judge(self, item);
}

static imgpipe_status begin_output(FolderSink *self, Item *file, int i, Targets *all)
{
    const FileType type = naming_type(&self->namings[i], file->probe.type);
    TRY(container_new(type, self->sink.is_dry, &file->outputs[i].container));
    Container *container = file->outputs[i].container;
    TRY(name_output(self, file, file->probe.type, i, false, all));
    if (file->probe.type == FILE_PDF && type != FILE_PDF)
        TRY(naming_number_pages(&self->namings[i], file->index, file->header.pages,
                                &all->targets[i]));
    Delivery delivery = {&all->targets[i], .spool = &container->spool, .record = all->records[i],
                         .needs_folder = true};
    TRY(destination_begin(&self->destination, &delivery));
    return container_start(container, buffer_text(&file->outputs[i].path));
}

imgpipe_status folder_sink_begin(FolderSink *self, Item *file)
{
    Targets all = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (int i = 0; i < self->count && !status; i++)
        status = begin_output(self, file, i, &all);
    targets_free(&all);
    return status;
}

static imgpipe_status finish_containers(FolderSink *self, Item *file)
{
    const char *input = buffer_text(&file->path);
    if (!file->outputs->container)
        TRY(folder_sink_begin(self, file));
    for (int i = 0; i < self->count && !self->sink.is_dry; i++) {
        Container *container = file->outputs[i].container;
        TRY(file->is_copy ? file_pour(input, spool_write, &container->spool, &(struct stat){0})
                          : container_finish(container, file));
    }
    return IMGPIPE_OK;
}

/* An input that was never in memory as a whole takes a pass of its own for its checksum. */
static Stamp stamp_of_input(const FolderSink *self, const Item *file)
{
    Stamp stamp = file->stamp, now;
    const bool is_streamed = file->probe.type >= FILE_TAR || file->probe.type == FILE_PDF;
    if (is_streamed && !self->namings->out_is_file && !self->sink.is_dry &&
        !tree_is_piped(self->tree) && stamp_read(buffer_text(&file->path), true, &now))
        stamp.crc = now.crc;
    return stamp;
}

static imgpipe_status tell_plan(const FolderSink *self, const Item *item, const Target *target)
{
    Buffer path = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (int page = 0; page < target->pages && !(status = target_page_path(target, page, &path));
         page++)
        events_note(self->events, "plan", buffer_text(&item->path), buffer_text(&path));
    buffer_free(&path);
    return status;
}

static imgpipe_status store(FolderSink *self, Item *item, Targets *all, Delivery *delivery)
{
    if (item->probe.type >= FILE_TAR || item->outputs->container)
        TRY(finish_containers(self, item));
    delivery->input = stamp_of_input(self, item);
    delivery->is_lacking = item->outputs->container && item->outputs->container->is_lacking;
    TRY(name_outputs(self, item, all));
    atomic_bool *has_mirror = &self->has_mirror[tree_entry(self->tree, item->index)->parent];
    delivery->needs_folder = !*has_mirror;
    for (int i = 0; i < self->count; i++) {
        if (all->is_current[i])
            continue;
        delivery->target = &all->targets[i];
        delivery->output = &item->outputs[i];
        delivery->spool = item->outputs[i].container ? &item->outputs[i].container->spool : NULL;
        delivery->record = all->records[i];
        record_add(&delivery->record, &delivery->input);
        TRY(destination_store(&self->destination, delivery));
        if (self->sink.is_dry)
            TRY(tell_plan(self, item, delivery->target));
    }
    if (delivery->needs_folder)
        *has_mirror = true;
    return IMGPIPE_OK;
}

bool storing_discard(FolderSink *self, const Item *file)
{
    const Container *container = file->outputs->container;
    if (!container || container->spool.is_stdout)
        return false;
    self->events->discarded += container->reported;
    return container->count > 0;
}

void storing_put(FolderSink *self, Item *item)
{
    Delivery delivery = {.warnings = &item->remarks.warnings};
    if (item_is_pending(item)) {
        Targets all = {0};
        item_settle(item, store(self, item, &all, &delivery));
        targets_free(&all);
    }
    if (item->status && storing_discard(self, item))
        item_settle(item, fail(item->status, "%s; %s is not written", item->error,
                               buffer_text(&item->outputs->path)));
    const bool has_output = !item->status && item->verdict != VERDICT_SKIPPED;
    if (events_admit(self->events, item))
        folder_sink_report(self, item, has_output ? buffer_text(&item->outputs->path) : NULL,
                           !item->status || delivery.has_moved);
}
