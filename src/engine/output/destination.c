#include "src/engine/output/destination.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/engine/output/clearing.h"
#include "src/engine/output/ownership.h"

/* ---- Opening ---- */

static bool keeps_journal(const Destination *self)
{
    return self->journal.file >= 0;
}

/* A run can go on without its journal, so a failure of it is a warning, given once. */
static void check_journal(Destination *self, imgpipe_status status)
{
    if (!status || atomic_exchange(&self->journal_failed, true))
        return;
    error_set("%s, so a later run may redo or back up files that are done", imgpipe_error());
    events_warn_of_run(self->events, self->naming->out, imgpipe_error());
}

static Overwrite choose_overwrite(const Options *options, const Naming *naming)
{
    if (options->overwrite)
        return options->overwrite;
    /* "pages/ book.pdf" may be "book.pdf pages/", typed the wrong way round. */
    if (naming->whole)
        return OVERWRITE_BACKUP;
    /* A backup that nobody asked for is a warning. */
    return naming->out_is_file ? OVERWRITE_YES : options->strict ? OVERWRITE_NO : OVERWRITE_BACKUP;
}

/* The folder is the first `length` bytes of OUT. */
static imgpipe_status make_folder(const Destination *self, size_t length, Buffer *path)
{
    const char *out = self->naming->out;
    TRY(folder_make(out, length, self->options->sync));
    TRY(buffer_printf(path, "%.*s%s.", (int)length, out, length ? "/" : ""));
    if (eaccess(buffer_text(path), W_OK | X_OK))
        return fail_errno("can't write to %s", out);
    if (!self->naming->out_is_file && folder_refuses_rename(out))
        return fail_errno("can't rename files in %s, so an output could appear in part; write to "
                          "another disk, and copy from there",
                          out);
    return IMGPIPE_OK;
}

static imgpipe_status open_state(Destination *self, Buffer *path)
{
    const Options *options = self->options;
    const char *out = self->naming->out;
    if (!options->dry_run)
        check_journal(self, journal_open(&self->journal, out, options->sync));
    if (self->journal.lock_error) {
        errno = self->journal.lock_error;
        error_set_errno("runs that share it at the same time will spoil each other's journal, "
                        "since it has no locks");
        events_warn_of_run(self->events, out, imgpipe_error());
    }
    path->size = 0;
    TRY(buffer_printf(path, "%s/.ImgPipe", out));
    self->folds_case = !access(buffer_text(path), F_OK);
    return IMGPIPE_OK;
}

imgpipe_status destination_open(Destination *self, const Options *options, const Naming *naming,
                                Events *events)
{
    const char *out = naming->out;
    const size_t length = naming->out_is_file ? (size_t)(path_name(out) - out) : strlen(out);
    *self = (Destination){options,
                          naming,
                          events,
                          choose_overwrite(options, naming),
                          length,
                          .trusts_mark = naming->whole && !options->overwrite,
                          .journal = JOURNAL_CLOSED};
    if (options->resume && (naming->out_is_file || tree_is_piped(naming->tree)))
        return fail(IMGPIPE_ERROR_ARGUMENT, "--resume needs files to read and a folder to write");
    if (path_is_standard_stream(out))
        return IMGPIPE_OK;

    while (self->root && out[self->root - 1] == '/')
        self->root--;
    TRY(buffer_printf(&self->state, "%.*s%s" STATE_FOLDER, (int)self->root, out,
                      length ? "/" : ""));
    /* Without the records, more is backed up than need be. Only --resume depends on them. */
    const imgpipe_status loaded =
        naming->out_is_file ? IMGPIPE_OK : journal_load(&self->journal, out);
    if (loaded && options->resume)
        return loaded;

    Buffer path = {0};
    imgpipe_status status = options->dry_run ? IMGPIPE_OK : make_folder(self, length, &path);
    if (!status && !naming->out_is_file)
        status = open_state(self, &path);
    buffer_free(&path);
    return status;
}

void destination_close(Destination *self)
{
    check_journal(self, journal_close(&self->journal));
    buffer_free(&self->state);
}

void destination_clean(Destination *self, const char *root, const atomic_bool *stop)
{
    if (self->journal.lock < 0 || self->journal.lock_error)
        return; /* the living can't be told from the dead */
    const Tree *tree = self->naming->tree;
    const char *out = self->naming->out;
    Buffer path = {0};
    check_journal(self, journal_clean(&self->journal, buffer_text(&self->state)));
    for (size_t i = 0; i < tree->count && !*stop; i++)
        if ((!i || tree_entry(tree, i)->kind == ENTRY_FOLDER) &&
            (tree_path(tree, root, i, &path) || journal_clean(&self->journal, buffer_text(&path))))
            events_warn_of_run(self->events, out, imgpipe_error());
    buffer_free(&path);
}

const char *destination_name(const Destination *self, const char *path)
{
    return path + self->root + strspn(path + self->root, "/");
}

/* ---- Storing ---- */

/* A delivery on its way. */
typedef struct Storing {
    Destination *destination;
    Delivery *delivery;
    Clearing clearing;
    Buffer path, page;
} Storing;

/* With no bytes, the spool is the file. */
static imgpipe_status write_page(const Storing *storing, const char *path, const Buffer *bytes)
{
    Destination *self = storing->destination;
    Record *record = &storing->delivery->record;
    Spool *spool = storing->delivery->spool;
    Writing how = {self->options->sync, .guard = clearing_clear, .guarded = &storing->clearing};
    if (self->options->codec.keep & KEEP_MTIME && !self->naming->whole &&
        !tree_is_piped(self->naming->tree))
        how.mtime = &storing->delivery->input.mtime;
    uint32_t crc = 0;
    if (keeps_journal(self)) {
        crc = bytes ? stamp_crc(bytes) : spool->crc;
        const Record claim = ownership_claim(destination_name(self, path), record,
                                             bytes ? bytes->size : spool->size, crc);
        check_journal(self, journal_add(&self->journal, claim));
        how.owner = self->journal.slot;
    }
    if (self->naming->whole)
        ownership_mark(spool);
    TRY(bytes ? file_write(path, bytes, how) : temporary_commit(&spool->file, path, how));
    struct stat about;
    if (keeps_journal(self) && !stat(path, &about)) {
        const Stamp stamp = stamp_of(&about, crc);
        record_add(record, &stamp);
    }
    return IMGPIPE_OK;
}

static imgpipe_status store_page(Storing *storing, const char *path, int page)
{
    const Delivery *delivery = storing->delivery;
    if (storing->destination->options->dry_run)
        return clearing_clear(&storing->clearing, path);
    if (!delivery->spool) {
        const Buffer bytes = output_page(delivery->output, page);
        return write_page(storing, path, &bytes);
    }
    if (delivery->target->pages == 1)
        return write_page(storing, path, NULL);
    const size_t *ends = (const size_t *)delivery->output->ends.data;
    const size_t start = page ? ends[page - 1] : 0;
    TRY(temporary_read(&delivery->spool->file, start, ends[page] - start, &storing->page));
    return write_page(storing, path, &storing->page);
}

static imgpipe_status make_way(Storing *storing, bool looks_ahead)
{
    Destination *self = storing->destination;
    Delivery *delivery = storing->delivery;
    const Target *target = delivery->target;
    Buffer *path = &storing->path;
    TRY(target_page_path(target, 0, path));
    if (delivery->needs_folder && !self->options->dry_run)
        TRY(folder_make(buffer_text(path), path->size - strlen(path_name(buffer_text(path))),
                        self->options->sync));

    for (int page = 0; page < target->pages && looks_ahead; page++) {
        TRY(target_page_path(target, page, path));
        TRY(clearing_check(&storing->clearing, buffer_text(path)));
    }
    return IMGPIPE_OK;
}

imgpipe_status destination_begin(Destination *self, Delivery *delivery)
{
    const char *path = buffer_text(&delivery->target->path);
    Storing storing = {self, delivery, .clearing = {self, delivery, &(Voucher){0}}};
    const imgpipe_status status =
        path_is_standard_stream(self->naming->out) ? IMGPIPE_OK : make_way(&storing, true);
    buffer_free(&storing.path);
    if (status || self->options->dry_run)
        return status;
    return spool_open(delivery->spool, path, keeps_journal(self) ? self->journal.slot : NULL);
}

static imgpipe_status store_pages(Storing *storing)
{
    Destination *self = storing->destination;
    Delivery *delivery = storing->delivery;
    const Target *target = delivery->target;
    /* A refusal should come before any page is written or claimed. */
    TRY(make_way(storing, target->pages > 1 || self->overwrite == OVERWRITE_NO));
    for (int page = 0; page < target->pages; page++) {
        TRY(target_page_path(target, page, &storing->path));
        TRY(store_page(storing, buffer_text(&storing->path), page));
    }
    delivery->record.pages = (uint32_t)target->pages;
    if (keeps_journal(self) && !delivery->is_lacking)
        check_journal(self, journal_add(&self->journal, delivery->record));
    return IMGPIPE_OK;
}

imgpipe_status destination_store(Destination *self, Delivery *delivery)
{
    if (delivery->spool)
        TRY(spool_flush(delivery->spool));
    if (path_is_standard_stream(self->naming->out))
        return self->options->dry_run || delivery->spool ? IMGPIPE_OK
                                                         : stdout_write(&delivery->output->bytes);
    Storing storing = {self, delivery, .clearing = {self, delivery, &(Voucher){0}}};
    const imgpipe_status status = store_pages(&storing);
    buffer_free(&storing.page);
    buffer_free(&storing.path);
    return status;
}
