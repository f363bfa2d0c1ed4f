/* Files that appear whole or not at all, and the folders that they go into. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "src/base/error.h"
#include "src/base/file.h"

static bool write_all(int file, const Buffer *bytes)
{
    for (size_t done = 0; done < bytes->size;) {
        const ssize_t put = TEMP_FAILURE_RETRY(write(file, bytes->data + done, bytes->size - done));
        if (put < 0)
            return false;
        done += (size_t)put;
    }
    return true;
}

imgpipe_status stdout_write(const Buffer *bytes)
{
    return write_all(STDOUT_FILENO, bytes) ? IMGPIPE_OK : fail_errno("can't write to stdout");
}

/* Puts a new name on the disk, by syncing the folder that it is in. */
static imgpipe_status sync_name(const char *path)
{
    Buffer folder = {0};
    TRY(buffer_printf(&folder, "%.*s.", (int)(path_name(path) - path), path));
    const int file = open(buffer_text(&folder), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    /* EINVAL comes from a file system that can't sync folders, as SMB. */
    const imgpipe_status status = file < 0 || (fsync(file) && errno != EINVAL)
                                      ? fail_errno("can't sync the folder of %s", path)
                                      : IMGPIPE_OK;
    if (file >= 0)
        close(file);
    buffer_free(&folder);
    return status;
}

static imgpipe_status check_replaceable(const char *path, const Writing *how)
{
    struct stat about;
    if (lstat(path, &about))
        return errno == ENOENT ? IMGPIPE_OK : fail_errno("can't write %s", path);
    if (how->guard)
        TRY(how->guard(how->guarded, path));
    if (!S_ISREG(about.st_mode))
        return fail(IMGPIPE_ERROR_IO, "can't write %s: it exists, and is not a regular file", path);
    return IMGPIPE_OK;
}

static imgpipe_status give_name(const char *temporary, const char *path, const Writing *how)
{
    if (!renameat2(AT_FDCWD, temporary, AT_FDCWD, path, RENAME_NOREPLACE))
        return IMGPIPE_OK;
    TRY(check_replaceable(path, how));
    return rename(temporary, path) ? fail_errno("can't write %s", path) : IMGPIPE_OK;
}

/* Random, since processes on several machines may write to one folder. */
static imgpipe_status name_temporary(const char *folder, size_t length, const char *owner,
                                     Buffer *path)
{
    uint64_t tag;
    if (getentropy(&tag, sizeof(tag)))
        return fail_errno("can't name a temporary file");
    return buffer_printf(path, "%.*s%s" TEMPORARY_PREFIX "%s-%016" PRIx64 ".tmp", (int)length,
                         folder, length && folder[length - 1] != '/' ? "/" : "", owner, tag);
}

#define OPEN_FILES "/proc/self/fd"

/* NFS and many FUSE mounts have no such files. */
static int open_unnamed(const char *path)
{
    Buffer folder = {0};
    const int file = access(OPEN_FILES, X_OK) ||
                             buffer_printf(&folder, "%.*s.", (int)(path_name(path) - path), path)
                         ? -1
                         : open(buffer_text(&folder), O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    buffer_free(&folder);
    return file;
}

static bool link_unnamed(const Temporary *self)
{
    char link[sizeof(OPEN_FILES) + 16];
    (void)snprintf(link, sizeof(link), OPEN_FILES "/%d", self->file);
    return !linkat(AT_FDCWD, link, AT_FDCWD, buffer_text(&self->path), AT_SYMLINK_FOLLOW);
}

imgpipe_status temporary_open(Temporary *self, const char *path, const char *owner, bool lasts)
{
    self->file = -1;
    TRY(buffer_printf(&self->intention, "%s", path));
    TRY(name_temporary(path, (size_t)(path_name(path) - path), owner ? owner : "file",
                       &self->path));
    self->is_unnamed = lasts && (self->file = open_unnamed(path)) >= 0;
    if (!self->is_unnamed)
        self->file = open(buffer_text(&self->path), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (self->file >= 0)
        return IMGPIPE_OK;
    self->path.size = 0;
    return fail_errno("can't write %s", path);
}

imgpipe_status temporary_write(const Temporary *self, const Buffer *bytes)
{
    return write_all(self->file, bytes)
               ? IMGPIPE_OK
               : fail_errno("can't write %s", buffer_text(&self->intention));
}

imgpipe_status temporary_read(const Temporary *self, size_t offset, size_t size, Buffer *bytes)
{
    TRY(buffer_reset(bytes, size));
    bytes->size = 0;
    if (lseek(self->file, (off_t)offset, SEEK_SET) < 0 || read_up_to(self->file, size, bytes) ||
        bytes->size < size)
        return fail_errno("can't read back %s", buffer_text(&self->intention));
    return IMGPIPE_OK;
}

imgpipe_status temporary_commit(Temporary *self, const char *path, Writing how)
{
    const int file = self->file;
    if (how.mode)
        (void)fchmod(file, how.mode); /* some file systems have no permissions */
    if (how.mtime && futimens(file, (struct timespec[]){{.tv_nsec = UTIME_OMIT}, *how.mtime}))
        return fail_errno("can't set the time of %s", path);
    if ((self->is_unnamed && !link_unnamed(self)) || (how.sync && fsync(file)))
        return fail_errno("can't write %s", path);
    self->file = -1;
    if (close(file))
        return fail_errno("can't write %s", path);
    TRY(give_name(buffer_text(&self->path), path, &how));
    self->path.size = 0;
    return how.sync ? sync_name(path) : IMGPIPE_OK;
}

void temporary_close(Temporary *self)
{
    if (self->path.size && self->file >= 0)
        close(self->file);
    if (self->path.size)
        unlink(buffer_text(&self->path));
    buffer_free(&self->path);
    buffer_free(&self->intention);
}

imgpipe_status file_write(const char *path, const Buffer *bytes, Writing how)
{
    if (!how.guard)
        TRY(check_replaceable(path, &how));
    Temporary temporary = {0};
    imgpipe_status status = temporary_open(&temporary, path, how.owner, false);
    if (!status)
        status = temporary_write(&temporary, bytes);
    if (!status)
        status = temporary_commit(&temporary, path, how);
    temporary_close(&temporary);
    return status;
}

static bool make_empty(const char *path)
{
    const int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return file >= 0 && !close(file);
}

/* Keeps errno. */
static bool rename_or_remove(const char *from, const char *to, const char *leftover)
{
    if (!rename(from, to))
        return true;
    const int cause = errno;
    unlink(leftover);
    errno = cause;
    return false;
}

imgpipe_status file_move(const char *from, const char *to, bool sync, bool *is_taken)
{
    /* NFS and many FUSE mounts refuse the flag. There an empty file takes the name first. */
    const bool moved = !renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) ||
                       (errno == EINVAL && make_empty(to) && rename_or_remove(from, to, to));
    *is_taken = !moved && errno == EEXIST;
    if (!moved)
        return *is_taken ? IMGPIPE_OK : fail_errno("can't move %s to %s", from, to);
    return sync ? sync_name(to) : IMGPIPE_OK;
}

bool folder_refuses_rename(const char *folder)
{
    /* With a slot for an owner, what a kill leaves is swept like any run's. */
    Buffer from = {0}, to = {0};
    int cause = 0;
    if (!name_temporary(folder, strlen(folder), "0", &from) &&
        !name_temporary(folder, strlen(folder), "0", &to) && make_empty(buffer_text(&from))) {
        if (rename_or_remove(buffer_text(&from), buffer_text(&to), buffer_text(&from)))
            unlink(buffer_text(&to));
        else
            cause = errno;
    }
    buffer_free(&from);
    buffer_free(&to);
    errno = cause;
    return cause && cause != ENOENT && cause != ENOSPC && cause != EDQUOT;
}

/* Goes up to the first folder that is there, and then down, so a deep one costs a single call. */
imgpipe_status folder_make(const char *path, size_t length, bool sync)
{
    while (length && path[length - 1] == '/')
        length--;
    char *folder = strndup(path, length);
    if (!folder)
        return fail_memory();

    imgpipe_status status = IMGPIPE_OK;
    for (bool goes_up = true, is_done = !length; !is_done && !status;) {
        const int cause = mkdir(folder, 0777) ? errno : 0;
        char *slash = strrchr(folder, '/');
        goes_up = goes_up && cause == ENOENT && slash && slash != folder;
        if (goes_up) {
            *slash = '\0';
            continue;
        }
        if (cause && cause != EEXIST)
            status = fail_errno("can't make the folder %s", folder);
        else if (!cause && sync)
            status = sync_name(folder);
        const size_t end = strlen(folder);
        is_done = end == length;
        if (!is_done)
            folder[end] = '/';
    }
    free(folder);
    return status;
}
