#include "src/core/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <unistd.h>

#include "kernels/common.h"
#include "src/core/error.h"

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static imgpipe_status read_all(int file, size_t limit, Buffer *bytes)
{
    struct stat about;
    if (fstat(file, &about))
        return fail_errno("can't be read");
    if (!S_ISREG(about.st_mode))
        return fail(IMGPIPE_ERROR_IO, "not a regular file");
    const size_t size = size_min((size_t)about.st_size, limit);
    TRY(buffer_reset(bytes, size));
    for (bytes->size = 0; bytes->size < size;) {
        const ssize_t got =
            TEMP_FAILURE_RETRY(read(file, bytes->data + bytes->size, size - bytes->size));
        if (got < 0)
            return fail_errno("can't be read");
        if (got == 0)
            break;
        bytes->size += (size_t)got;
    }
    return IMGPIPE_OK;
}

imgpipe_status file_read(const char *path, size_t limit, Buffer *bytes)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_errno("can't be read");
    const imgpipe_status status = read_all(file, limit, bytes);
    close(file);
    return status;
}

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

static imgpipe_status write_and_rename(const char *temporary, const char *path, const Buffer *bytes)
{
    const int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0)
        return fail_errno("can't write %s", path);
    const bool written = write_all(file, bytes);
    if (!close(file) && written && !rename(temporary, path))
        return IMGPIPE_OK;
    const imgpipe_status status = fail_errno("can't write %s", path);
    unlink(temporary);
    return status;
}

imgpipe_status file_write(const char *path, const Buffer *bytes)
{
    struct stat about;
    if (!lstat(path, &about) && !S_ISREG(about.st_mode))
        return fail(IMGPIPE_ERROR_IO, "can't write %s: it exists, and is not a regular file", path);

    /* Random, since processes on several machines may write to one folder. */
    uint64_t tag;
    if (getentropy(&tag, sizeof(tag)))
        return fail_errno("can't write %s", path);
    Buffer temporary = {0};
    imgpipe_status status = buffer_printf(&temporary, "%.*s.imgpipe-%016" PRIx64 ".tmp",
                                          (int)(path_name(path) - path), path, tag);
    if (!status)
        status = write_and_rename((const char *)temporary.data, path, bytes);
    buffer_free(&temporary);
    return status;
}

imgpipe_status folder_make(const char *path, size_t length)
{
    char *folder = strndup(path, length);
    if (!folder)
        return fail_memory();
    imgpipe_status status = IMGPIPE_OK;
    for (size_t end = 1; end <= length && !status; end++) {
        if (end < length && path[end] != '/')
            continue;
        folder[end] = '\0';
        if (mkdir(folder, 0777) && errno != EEXIST)
            status = fail_errno("can't make the folder %s", folder);
        folder[end] = path[end];
    }
    free(folder);
    return status;
}
