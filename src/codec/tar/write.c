/* GNU's format, since it holds a name of any length and any bytes as it is. */
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/codec/tar/module.h"
#include "src/codec/tar/tar.h"

struct TarWriter {
    const TarModule *lib;
    struct archive *archive;
    struct archive_entry *entry;
    Consumer *output; /* NULL once the file is given up */
    void *owner;
    imgpipe_status status; /* of the output, which has left its message */
};

static la_ssize_t on_write(struct archive *archive, void *writer, const void *bytes, size_t size)
{
    (void)archive;
    TarWriter *self = writer;
    if (self->output && !self->status)
        self->status = self->output(self->owner, bytes, size);
    return (la_ssize_t)size; /* libarchive frees all its memory only if its writes succeed */
}

static imgpipe_status check(const TarWriter *self, bool has_failed)
{
    if (self->status || !has_failed)
        return self->status;
    const char *cause = self->lib->error_string(self->archive);
    return fail(IMGPIPE_ERROR_IO, "can't write the tar file: %s", cause ? cause : "out of memory");
}

imgpipe_status tar_create(const char *compression, Consumer *output, void *owner,
                          TarWriter **writer)
{
    TarWriter *self = *writer = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    const TarModule *lib = tar_module();
    *self = (TarWriter){lib, .output = output, .owner = owner};
    if (!lib)
        return IMGPIPE_ERROR_UNSUPPORTED;
    struct archive *archive = self->archive = lib->write_new();
    if (!archive || !(self->entry = lib->entry_new()))
        return fail_memory();
    /* Pictures hardly shrink, so the fastest level serves. With no time, runs give equal bytes. */
    const bool is_gzip = compression && !strcmp(compression, "gzip");
    TRY(check(self, compression && (lib->write_add_filter_by_name(archive, compression) ||
                                    lib->write_set_options(archive, "compression-level=1") ||
                                    (is_gzip && lib->write_set_options(archive, "!timestamp")))));
    return check(self, lib->write_set_format_gnutar(archive) ||
                           lib->write_set_bytes_per_block(archive, 0) ||
                           lib->write_open(archive, self, NULL, on_write, NULL));
}

imgpipe_status tar_add(TarWriter *self, const TarMember *member, const char *name, const char *link,
                       uint64_t size)
{
    const TarModule *lib = self->lib;
    struct archive_entry *entry = lib->entry_clear(self->entry);
    lib->entry_copy_pathname(entry, name);
    if (member->kind == MEMBER_HARD_LINK)
        lib->entry_copy_hardlink(entry, link);
    if (member->kind == MEMBER_SYMBOLIC_LINK)
        lib->entry_copy_symlink(entry, link);
    lib->entry_set_size(entry, (la_int64_t)size);
    lib->entry_set_mode(entry, member->mode);
    lib->entry_set_mtime(entry, member->mtime, 0);
    lib->entry_set_uid(entry, member->uid);
    lib->entry_set_gid(entry, member->gid);
    lib->entry_set_rdev(entry, member->device);
    lib->entry_copy_uname(entry, member->user);
    lib->entry_copy_gname(entry, member->group);
    return check(self, lib->write_header(self->archive, entry) < ARCHIVE_WARN);
}

imgpipe_status tar_write(void *writer, const void *bytes, size_t size)
{
    TarWriter *self = writer;
    for (size_t done = 0; done < size;) { /* a call takes less than 2 GiB */
        const la_ssize_t put =
            self->lib->write_data(self->archive, (const uint8_t *)bytes + done, size - done);
        TRY(check(self, put <= 0));
        done += (size_t)put;
    }
    return IMGPIPE_OK;
}

imgpipe_status tar_finish(TarWriter *self)
{
    return check(self, self->lib->write_close(self->archive) != ARCHIVE_OK);
}

void tar_writer_free(TarWriter *self)
{
    if (!self)
        return;
    self->output = NULL;
    if (self->archive)
        self->lib->write_free(self->archive);
    if (self->entry)
        self->lib->entry_free(self->entry);
    free(self);
}
