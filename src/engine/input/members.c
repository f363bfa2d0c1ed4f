/* The members of a tar file, as items of their own. */
#include <stdlib.h>
#include <string.h>

#include "src/engine/source.h"

/* Before any member is read, a guess at how much of the file each takes. */
enum { USUAL_MEMBER_SIZE = 128 << 10 };

typedef struct MemberSource {
    Source source;
    const Options *options;
    bool keeps_others;
    TarReader *reader;
    imgpipe_status status; /* of the stream */
    char error[ERROR_SIZE];
} MemberSource;

/* What a user may have taken for a picture. */
static void explain_other(const MemberSource *self, Item *item)
{
    const TarMember *member = &item->member;
    const char *name = path_name(buffer_text(&member->name));
    Warnings *warnings = &item->remarks.warnings;
    const FileType content = filetype_of_content(item->bytes.data, item->bytes.size);
    const char *fate = self->keeps_others ? "kept as it is" : "skipped";
    if (*name == '.' || member->kind == MEMBER_FOLDER || options_copies(self->options, name))
        return;
    if (member->kind == MEMBER_FILE && filetype_is_foreign(name))
        warnings_add(warnings, "%s, since imgpipe does not read %s files", fate,
                     strrchr(name, '.'));
    else if (member->kind == MEMBER_FILE && filetype_of_path(name) == FILE_PDF)
        warnings_add(warnings, "%s, since a PDF in a tar file is not read", fate);
    else if (content == FILE_JPEG || content == FILE_PNG)
        warnings_add(warnings, "%s, since its name is not an image's", fate);
    else if (!self->keeps_others && filetype_of_path(name))
        warnings_add(warnings, "skipped, since it is a link");
}

static imgpipe_status take_member(MemberSource *self, Item *item, bool *has_ended)
{
    const Options *options = self->options;
    const Item *file = self->source.parent;
    const TarMember *member = &item->member;
    TRY(tar_next(self->reader, &item->member, has_ended));
    if (*has_ended)
        return IMGPIPE_OK;
    const char *name = buffer_text(&member->name);
    TRY(buffer_printf(&item->path, "%s/%s", buffer_text(&file->path), name));
    item->index = file->index;
    size_t length;
    const char *key = tar_sample_key(name, &length);
    item->seed = draw_seed(options->seed, 0, key, length);

    const bool is_image = tar_member_is_image(member) && !options_copies(options, name);
    if (is_image ? !member->offset : self->keeps_others)
        TRY(tar_read(self->reader, member, options->max_memory, &item->bytes));
    if (is_image)
        return IMGPIPE_OK;
    item->verdict = VERDICT_SKIPPED;
    item->is_copy = self->keeps_others;
    explain_other(self, item);
    if (!item->is_copy)
        item_settle(item, strict_check(options, &item->remarks.warnings));
    return IMGPIPE_OK;
}

static bool next_member(Source *source, Item *item)
{
    MemberSource *self = (MemberSource *)source;
    bool has_ended = false;
    if ((self->status = take_member(self, item, &has_ended))) {
        memcpy(self->error, imgpipe_error(), strlen(imgpipe_error()) + 1);
        item->path.size = item->bytes.size = item->member.name.size = 0; /* it stays a blank */
        item->member = (TarMember){item->member.name, .link = item->member.link};
    }
    if (self->status || has_ended)
        return false;
    const double done = (double)source->taken + 1, progress = tar_progress(self->reader);
    source->count = (size_t)(done / (progress > 1e-6 ? progress : 1e-6)) + 1;
    return true;
}

static imgpipe_status read_member(Source *source, Item *item, size_t limit)
{
    const MemberSource *self = (const MemberSource *)source;
    if (!item->member.offset || limit < SIZE_MAX) /* no sink asks whether a member is current */
        return IMGPIPE_OK;
    return tar_read(self->reader, &item->member, self->options->max_memory, &item->bytes);
}

static imgpipe_status conclude(Source *source, Warnings *warnings)
{
    const MemberSource *self = (const MemberSource *)source;
    warnings_merge(warnings, tar_warnings(self->reader));
    if (self->keeps_others && tar_has_attributes(self->reader))
        warnings_add(warnings, "its members' extended attributes and ACLs are not kept");
    if (self->status)
        return fail(self->status, "%s", self->error);
    return strict_check(self->options, warnings);
}

static void close_members(Source *source)
{
    tar_close(((MemberSource *)source)->reader);
    free(source);
}

imgpipe_status members_open(Item *file, const Buffer *start, const Options *options,
                            bool keeps_others)
{
    MemberSource *self = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    *self = (MemberSource){{next_member, read_member, close_members, conclude,
                            .count = file->stamp.size / USUAL_MEMBER_SIZE + (size_t)options->jobs},
                           options,
                           .keeps_others = keeps_others};
    const imgpipe_status status = tar_open(buffer_text(&file->path), start, &self->reader);
    if (status)
        close_members(&self->source);
    else
        file->parts = &self->source;
    return status;
}
