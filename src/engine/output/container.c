#include "src/engine/output/container.h"

#include <stdlib.h>
#include <string.h>

imgpipe_status container_new(FileType type, bool is_dry, Container **container)
{
    Container *self = *container = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    *self = (Container){type, .is_dry = is_dry, .pdf = {spool_write, .owner = &self->spool}};
    return IMGPIPE_OK;
}

void container_hold(Container *self)
{
    self->is_held = true;
    self->pdf = (PdfWriter){buffer_consume, .owner = &self->held};
}

imgpipe_status container_start(Container *self, const char *path)
{
    return self->is_dry || self->type != FILE_TAR
               ? IMGPIPE_OK
               : tar_create(tar_compression(path), spool_write, &self->spool, &self->tar);
}

/* ---- Naming ---- */

static bool leads_outside(const char *name)
{
    for (const char *dots = name; (dots = strstr(dots, "..")); dots += 2)
        if ((dots == name || dots[-1] == '/') && (!dots[2] || dots[2] == '/'))
            return true;
    return *name == '/';
}

/* The type that a hard link's target was converted to, if that gave it a new extension. */
static imgpipe_status follow_link(const Container *self, Item *item, const Naming *naming,
                                  FileType *type)
{
    const char *link = buffer_text(&item->member.link);
    const FileType named = filetype_of_path(buffer_text(&item->member.name));
    const char *target = member_names_find(&self->names, link);
    Warnings *warnings = &item->remarks.warnings;
    if (item->member.kind == MEMBER_SYMBOLIC_LINK) {
        if (named && naming_type(naming, named) != named)
            warnings_add(warnings, "kept as it is, so this symbolic link leads nowhere if its "
                                   "target gets another extension");
        return IMGPIPE_OK;
    }
    if (!target)
        return fail(IMGPIPE_ERROR_DAMAGED, "a hard link to %s, which is not in the output", link);
    if (!named != !filetype_of_path(link))
        warnings_add(warnings, "a hard link to %s, and so %s", link,
                     named ? "kept as it is" : "converted with it");
    else if (filetype_of_path(target) != filetype_of_path(link))
        *type = filetype_of_path(target);
    return IMGPIPE_OK;
}

static imgpipe_status claim_names(Container *self, Item *item, const Target *target, Buffer *name,
                                  Buffer *names)
{
    const TarMember *member = &item->member;
    const char *input = buffer_text(&member->name);
    /* tar makes a file that it is given twice into a link to itself. */
    const bool is_whole =
        target->pages == 1 && !(member->link.size && !strcmp(buffer_text(&member->link), input));
    for (int page = 0; page < target->pages; page++) {
        TRY(target_page_path(target, page, name));
        if (member->kind != MEMBER_FOLDER)
            TRY(member_names_claim(&self->names, input, is_whole, name, &item->remarks.warnings));
        TRY(buffer_append(names, name->data, name->size + 1));
    }
    return IMGPIPE_OK;
}

imgpipe_status container_name(Container *self, Item *item, Output *output, const Naming *naming)
{
    const char *input = buffer_text(&item->member.name);
    if (leads_outside(input))
        warnings_add(&item->remarks.warnings,
                     "its name is kept, and leads outside the folder in which it is unpacked");
    const FileType named = filetype_of_path(input);
    FileType type = named;
    if (item->member.kind == MEMBER_HARD_LINK || item->member.kind == MEMBER_SYMBOLIC_LINK)
        TRY(follow_link(self, item, naming, &type));
    else if (!item->is_copy &&
             (naming->format || naming_type(naming, item->probe.type) != item->probe.type ||
              !named))
        type = naming_type(naming, item->probe.type);

    Target target = {.pages = imax((int)(output->ends.size / sizeof(size_t)), 1)};
    Buffer name = {0};
    output->path.size = 0;
    imgpipe_status status =
        type == named
            ? buffer_printf(&target.path, "%s", input)
            : buffer_printf(&target.path, "%.*s.%s", (int)filetype_stem(input, strlen(input)),
                            input, filetype_traits(type)->extensions[0]);
    if (!status)
        status = claim_names(self, item, &target, &name, &output->path);
    buffer_free(&target.path);
    buffer_free(&name);
    return status;
}

/* ---- Writing ---- */

/* A file that is copied may be larger than the memory. */
static imgpipe_status add_file(Container *self, const Item *item, const char *name)
{
    struct stat about;
    TRY(tar_add(self->tar, &item->member, name, NULL, item->stamp.size));
    const char *path = buffer_text(&item->path);
    if (file_pour(path, tar_write, self->tar, &about))
        return fail(IMGPIPE_ERROR_IO, "%s: %s", path, imgpipe_error());
    return (uint64_t)about.st_size == item->stamp.size
               ? IMGPIPE_OK
               : fail(IMGPIPE_ERROR_IO, "%s changed while it was read", path);
}

static imgpipe_status add_members(Container *self, const Item *item, const Output *output)
{
    const TarMember *member = &item->member;
    const char *name = buffer_text(&output->path), *link = buffer_text(&member->link);
    if (item->is_copy && !item->parent)
        return add_file(self, item, name);
    if (member->kind == MEMBER_HARD_LINK)
        link = member_names_find(&self->names, link);
    for (int page = 0; name < buffer_text(&output->path) + output->path.size; page++) {
        const Buffer bytes = item->is_copy ? item->bytes : output_page(output, page);
        TRY(tar_add(self->tar, member, name, link, bytes.size));
        TRY(tar_write(self->tar, bytes.data, bytes.size));
        name += strlen(name) + 1;
    }
    return IMGPIPE_OK;
}

imgpipe_status container_add(Container *self, const Item *item, const Output *output)
{
    self->count++;
    return self->is_dry ? IMGPIPE_OK : add_members(self, item, output);
}

imgpipe_status container_finish(Container *self, const Item *file)
{
    if (self->type == FILE_PDF && !self->is_dry)
        return pdf_finish(&self->pdf, &file->pdf_info);
    return self->tar ? tar_finish(self->tar) : IMGPIPE_OK;
}

void container_free(Container *self)
{
    if (!self)
        return;
    tar_writer_free(self->tar);
    member_names_free(&self->names);
    pdf_writer_free(&self->pdf);
    buffer_free(&self->held);
    spool_close(&self->spool);
    free(self);
}
