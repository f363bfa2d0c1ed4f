#include "src/engine/output/clearing.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "src/engine/output/ownership.h"
#include "src/ops/pipeline.h"

/* Tries "a.png", "a~2.png" and so on. Each move is atomic, and takes only a name that is free. */
static imgpipe_status move_aside(const Destination *self, const char *path, Buffer *backup)
{
    const Options *options = self->options;
    const char *name = destination_name(self, path);
    TRY(buffer_printf(backup, "%s/replaced/%s", buffer_text(&self->state), name));
    const size_t stem = filetype_stem(buffer_text(backup), backup->size);
    const char *extension = name + strlen(name) - (backup->size - stem);
    if (!options->dry_run)
        TRY(folder_make(buffer_text(backup), backup->size - strlen(path_name(name)),
                        options->sync));

    for (unsigned number = 2;; number++) {
        bool is_taken = options->dry_run && !access(buffer_text(backup), F_OK);
        if (!options->dry_run)
            TRY(file_move(path, buffer_text(backup), options->sync, &is_taken));
        if (!is_taken)
            return IMGPIPE_OK;
        backup->size = stem;
        TRY(buffer_printf(backup, "~%u%s", number, extension));
    }
}

/* Another run may have moved the file first, and put its own output there since. */
static bool is_vacated(const char *path, const struct stat *found)
{
    struct stat now;
    return lstat(path, &now) ? errno == ENOENT : now.st_ino != found->st_ino;
}

static imgpipe_status back_up(const Clearing *clearing, const char *path, const struct stat *found)
{
    const Destination *self = clearing->destination;
    Buffer backup = {0};
    imgpipe_status status = move_aside(self, path, &backup);
    if (!status) {
        clearing->delivery->has_moved = true;
        warnings_add(clearing->delivery->warnings, "%s was in the way, and %s moved to %s", path,
                     self->options->dry_run ? "would be" : "is", buffer_text(&backup));
    } else if (errno == ENOENT && is_vacated(path, found)) {
        status = IMGPIPE_OK;
    }
    buffer_free(&backup);
    return status;
}

static bool is_ours(const Clearing *clearing, const char *path, const struct stat *about)
{
    const Destination *self = clearing->destination;
    const Delivery *delivery = clearing->delivery;
    Voucher *voucher = clearing->voucher;
    if (self->trusts_mark)
        return ownership_is_marked(path, about, delivery->spool);
    if (ownership_is_claimed(&self->journal, destination_name(self, path), delivery->record.key,
                             path, about))
        return true;
    if (!voucher->is_asked)
        *voucher = (Voucher){true, ownership_is_recorded(&self->journal, &delivery->record,
                                                         &delivery->input, delivery->target)};
    return voucher->vouches;
}

static bool is_operand(const imgpipe_pipeline *pipeline, const char *path)
{
    for (int i = 0; i < pipeline->count; i++) {
        const OperandFile *file = pipeline->ops[i].file;
        if (file && paths_are_one_file(path, file->path))
            return true;
    }
    return false;
}

static imgpipe_status spare_inputs(const Naming *naming, const char *path)
{
    if (tree_holds(naming->tree, path))
        return fail(IMGPIPE_ERROR_ARGUMENT, "the output would overwrite the input %s", path);
    if (is_operand(naming->pipeline, path))
        return fail(IMGPIPE_ERROR_ARGUMENT, "the output would overwrite the operand %s", path);
    return IMGPIPE_OK;
}

static imgpipe_status judge(const Clearing *clearing, const char *path, struct stat *about,
                            bool *needs_backup)
{
    const Destination *self = clearing->destination;
    *needs_backup = false;
    TRY(spare_inputs(self->naming, path));
    /* file_write refuses what is no regular file. */
    if (self->overwrite == OVERWRITE_YES || lstat(path, about) || !S_ISREG(about->st_mode) ||
        is_ours(clearing, path, about))
        return IMGPIPE_OK;
    if (self->overwrite == OVERWRITE_NO)
        return fail(IMGPIPE_ERROR_IO, "%s is in the way; --overwrite backup would move it aside",
                    path);
    *needs_backup = true;
    return IMGPIPE_OK;
}

imgpipe_status clearing_check(const Clearing *clearing, const char *path)
{
    const Destination *self = clearing->destination;
    /* Whose it is would take a pass over the file to tell, and could bring no refusal. */
    if (self->trusts_mark)
        return spare_inputs(self->naming, path);
    return judge(clearing, path, &(struct stat){0}, &(bool){false});
}

imgpipe_status clearing_clear(const void *clearing, const char *path)
{
    struct stat about;
    bool needs_backup;
    TRY(judge(clearing, path, &about, &needs_backup));
    return needs_backup ? back_up(clearing, path, &about) : IMGPIPE_OK;
}
