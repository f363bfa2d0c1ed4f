#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "src/base/c_locale.h"
#include "src/base/common.h"
#include "src/base/error.h"
#include "src/base/file.h"
#include "src/codec/tar/module.h"
#include "src/codec/tar/tar.h"

/* Where members are read from their offsets, the stream should bring little but headers. */
enum { CHUNK_SIZE = 64 << 10, HEADER_CHUNK_SIZE = 2 << 10 };

struct TarReader {
    const TarModule *lib;
    struct archive *archive;
    int file;
    uint64_t position, size; /* the size is 0 unless the file is a regular one */
    bool is_plain, is_gzip, is_within_gzip, has_begun, has_attributes;
    imgpipe_status status; /* of a callback, which has left its message */
    Warnings warnings;
    z_stream zlib; /* its input is the file's bytes in hand, whether or not they are compressed */
    uint8_t chunk[CHUNK_SIZE], inflated[CHUNK_SIZE];
};

static imgpipe_status damaged(const char *cause)
{
    return fail(IMGPIPE_ERROR_DAMAGED, "can't read this tar file: %s", cause);
}

static imgpipe_status refuse(const TarReader *self)
{
    const char *cause = self->lib->error_string(self->archive);
    return self->status ? self->status : damaged(cause ? cause : "it is cut short");
}

/* ---- The stream ---- */

/* Leaves nothing in hand only at the end of the file. */
static imgpipe_status refill(TarReader *self)
{
    if (self->zlib.avail_in || self->file < 0)
        return IMGPIPE_OK;
    const size_t size = self->is_plain ? HEADER_CHUNK_SIZE : CHUNK_SIZE;
    const ssize_t got =
        TEMP_FAILURE_RETRY(self->size ? pread(self->file, self->chunk, size, (off_t)self->position)
                                      : read(self->file, self->chunk, size));
    if (got < 0)
        return fail_errno("can't be read");
    self->position += (uint64_t)got;
    self->zlib.next_in = self->chunk;
    self->zlib.avail_in = (uInt)got;
    return IMGPIPE_OK;
}

/* libarchive's own gzip filter does not check the CRC, and so would let damage pass. */
static imgpipe_status gunzip(TarReader *self)
{
    z_stream *zlib = &self->zlib;
    zlib->next_out = self->inflated;
    zlib->avail_out = CHUNK_SIZE;
    while (zlib->avail_out == CHUNK_SIZE) {
        TRY(refill(self));
        if (!self->is_within_gzip && !zlib->avail_in)
            break;
        if (!self->is_within_gzip && !*zlib->next_in) { /* padding */
            zlib->next_in++, zlib->avail_in--;
            continue;
        }
        const int result = inflate(zlib, Z_NO_FLUSH);
        if (result == Z_MEM_ERROR)
            return fail_memory();
        if (result != Z_OK && result != Z_STREAM_END)
            return damaged(zlib->msg ? zlib->msg : "it is cut short");
        self->is_within_gzip = result == Z_OK;
        if (result == Z_STREAM_END)
            inflateReset(zlib);
    }
    return IMGPIPE_OK;
}

static la_ssize_t on_read(struct archive *archive, void *reader, const void **bytes)
{
    (void)archive;
    TarReader *self = reader;
    if ((self->status = self->is_gzip ? gunzip(self) : refill(self)))
        return -1;
    *bytes = self->is_gzip ? self->inflated : self->zlib.next_in;
    if (self->is_gzip)
        return CHUNK_SIZE - self->zlib.avail_out;
    const uInt size = self->zlib.avail_in;
    self->zlib.avail_in = 0;
    return size;
}

static la_int64_t on_skip(struct archive *archive, void *reader, la_int64_t wanted)
{
    (void)archive;
    TarReader *self = reader;
    const uint64_t left = self->size - size_min(self->position, self->size);
    const uint64_t skipped = self->is_plain ? size_min((uint64_t)wanted, left) : 0;
    self->position += skipped;
    return (la_int64_t)skipped;
}

static imgpipe_status open_stream(TarReader *self, const char *path, const Buffer *start)
{
    struct stat about;
    if (path) {
        const bool is_piped = path_is_standard_stream(path);
        self->file = is_piped ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                              : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
        if (self->file < 0 || fstat(self->file, &about))
            return fail_errno("can't be read");
        if (!is_piped && !S_ISREG(about.st_mode))
            return fail(IMGPIPE_ERROR_IO, "not a regular file");
        self->size = is_piped ? 0 : (uint64_t)about.st_size;
    }
    if (start) {
        self->zlib.next_in = start->data;
        self->zlib.avail_in = (uInt)start->size;
    }
    TRY(refill(self));
    self->is_gzip = self->zlib.avail_in >= 2 && !memcmp(self->zlib.next_in, "\x1f\x8b", 2);
    return self->is_gzip && inflateInit2(&self->zlib, MAX_WBITS + 16) ? fail_memory() : IMGPIPE_OK;
}

imgpipe_status tar_open(const char *path, const Buffer *start, TarReader **reader)
{
    TarReader *self = *reader = calloc(1, sizeof(*self));
    if (!self)
        return fail_memory();
    self->file = -1;
    const TarModule *lib = self->lib = tar_module();
    if (!lib)
        return IMGPIPE_ERROR_UNSUPPORTED;
    TRY(open_stream(self, path, start));
    struct archive *archive = self->archive = lib->read_new();
    if (!archive)
        return fail_memory();
    /* Reading on past an end mark loses no file that was joined on, and reaches the checksums. */
    if (lib->read_support_format_tar(archive) < ARCHIVE_WARN ||
        lib->read_support_filter_bzip2(archive) < ARCHIVE_WARN ||
        lib->read_support_filter_lz4(archive) < ARCHIVE_WARN ||
        lib->read_support_filter_xz(archive) < ARCHIVE_WARN ||
        lib->read_support_filter_zstd(archive) < ARCHIVE_WARN ||
        lib->read_set_options(archive, "tar:read_concatenated_archives") ||
        lib->read_open2(archive, self, NULL, on_read, on_skip, NULL))
        return refuse(self);
    self->is_plain = self->size && !self->is_gzip && lib->filter_count(archive) == 1;
    return IMGPIPE_OK;
}

void tar_close(TarReader *self)
{
    if (!self)
        return;
    if (self->archive)
        self->lib->read_free(self->archive);
    if (self->is_gzip)
        inflateEnd(&self->zlib);
    if (self->file >= 0)
        close(self->file);
    free(self);
}

/* ---- Members ---- */

static imgpipe_status copy_name(const char *name, Buffer *text)
{
    if (name && strlen(name) > TAR_MAX_NAME)
        return fail(IMGPIPE_ERROR_LIMIT, "a member's name is longer than %d bytes", TAR_MAX_NAME);
    text->size = 0;
    return buffer_printf(text, "%s", name ? name : "");
}

static imgpipe_status describe(TarReader *self, struct archive_entry *entry, TarMember *member)
{
    const TarModule *lib = self->lib;
    const unsigned mode = lib->entry_mode(entry);
    const int64_t size = lib->entry_size(entry);
    /* In pax, a hard link may have bytes of its own. */
    const char *hard_link = size ? NULL : lib->entry_hardlink(entry);
    const char *user = lib->entry_uname(entry), *group = lib->entry_gname(entry);
    const MemberKind kind = hard_link                           ? MEMBER_HARD_LINK
                            : S_ISREG(mode) || !(mode & S_IFMT) ? MEMBER_FILE
                            : S_ISDIR(mode)                     ? MEMBER_FOLDER
                            : S_ISLNK(mode)                     ? MEMBER_SYMBOLIC_LINK
                                                                : MEMBER_SPECIAL;
    *member = (TarMember){member->name,
                          member->link,
                          kind,
                          kind == MEMBER_FILE ? (uint64_t)size : 0,
                          .mtime = lib->entry_mtime(entry),
                          .uid = lib->entry_uid(entry),
                          .gid = lib->entry_gid(entry),
                          .device = lib->entry_rdev(entry),
                          .mode = mode & S_IFMT ? mode : mode | S_IFREG};
    if (self->is_plain && kind == MEMBER_FILE && !lib->entry_sparse_count(entry))
        member->offset = (uint64_t)lib->filter_bytes(self->archive, 0);
    if (member->offset && member->size > self->size - size_min(member->offset, self->size))
        member->offset = 0; /* the stream will tell whether it is cut short, or one hole */
    (void)snprintf(member->user, sizeof(member->user), "%s", user ? user : "");
    (void)snprintf(member->group, sizeof(member->group), "%s", group ? group : "");
    self->has_attributes |= lib->entry_xattr_count(entry) || lib->entry_acl_types(entry);
    TRY(copy_name(hard_link ? hard_link : lib->entry_symlink(entry), &member->link));
    TRY(copy_name(lib->entry_pathname(entry), &member->name));
    return member->name.size ? IMGPIPE_OK : damaged("a member has no name");
}

static imgpipe_status read_header(TarReader *self, TarMember *member, bool *has_ended)
{
    const TarModule *lib = self->lib;
    if (self->has_begun && lib->read_data_skip(self->archive))
        return refuse(self);
    self->has_begun = true;
    const int64_t start = lib->filter_bytes(self->archive, 0);
    struct archive_entry *entry;
    const int result = lib->read_next_header(self->archive, &entry);
    *has_ended = result == ARCHIVE_EOF;
    if (self->status)
        return self->status;
    if (*has_ended && lib->filter_bytes(self->archive, 0) - start < TAR_BLOCK_SIZE)
        warnings_add(&self->warnings, "it has no end mark, so it may be cut short");
    if (*has_ended)
        return IMGPIPE_OK;
    return result == ARCHIVE_OK || result == ARCHIVE_WARN ? describe(self, entry, member)
                                                          : refuse(self);
}

/* In the C locale libarchive leaves a name's bytes alone, with a warning. In others it recodes
 * them. */
imgpipe_status tar_next(TarReader *self, TarMember *member, bool *has_ended)
{
    locale_t before;
    TRY(c_locale_enter(&before));
    const imgpipe_status status = read_header(self, member, has_ended);
    c_locale_leave(before);
    return status;
}

imgpipe_status tar_read(TarReader *self, const TarMember *member, uint64_t limit, Buffer *bytes)
{
    if (member->size > limit)
        return fail(IMGPIPE_ERROR_LIMIT,
                    "the member %s has %" PRIu64 " bytes, more than --max-memory allows",
                    buffer_text(&member->name), member->size);
    /* Only the stream can show that a header tells the truth, so memory is taken as it does. */
    for (bytes->size = 0; bytes->size < member->size;) {
        const size_t left = member->size - bytes->size;
        const size_t step = member->offset ? left : size_min(left, bytes->size + (4 << 20));
        TRY(buffer_reserve(bytes, step));
        uint8_t *end = bytes->data + bytes->size;
        const off_t offset = (off_t)(member->offset + bytes->size);
        const ssize_t got = member->offset
                                ? TEMP_FAILURE_RETRY(pread(self->file, end, step, offset))
                                : self->lib->read_data(self->archive, end, step);
        if (got < 0)
            return member->offset ? fail_errno("can't be read") : refuse(self);
        if (!got && member->offset)
            return damaged("it is cut short");
        if (!got) /* a sparse file ends in a hole */
            memset(end, 0, step);
        bytes->size += got ? (size_t)got : step;
    }
    return IMGPIPE_OK;
}

double tar_progress(const TarReader *self)
{
    if (!self->size)
        return 0.5;
    const uint64_t done = self->is_gzip ? self->position - self->zlib.avail_in
                                        : (uint64_t)self->lib->filter_bytes(self->archive, -1);
    return (double)size_min(done, self->size) / (double)self->size;
}

const Warnings *tar_warnings(const TarReader *self)
{
    return &self->warnings;
}

bool tar_has_attributes(const TarReader *self)
{
    return self->has_attributes;
}
