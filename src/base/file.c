#include "src/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/error.h"

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

bool paths_are_one_file(const char *a, const char *b)
{
    struct stat first, second;
    return !stat(a, &first) && !stat(b, &second) && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

imgpipe_status read_up_to(int file, size_t size, Buffer *bytes)
{
    while (bytes->size < size) {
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

static imgpipe_status read_regular(int file, size_t limit, Buffer *bytes, struct stat *about)
{
    if (fstat(file, about))
        return fail_errno("can't be read");
    if (!S_ISREG(about->st_mode))
        return fail(IMGPIPE_ERROR_IO, "not a regular file");
    const size_t size = size_min((size_t)about->st_size, limit);
    TRY(buffer_reset(bytes, size));
    bytes->size = 0;
    return read_up_to(file, size, bytes);
}

imgpipe_status file_read_and_stat(const char *path, size_t limit, Buffer *bytes, struct stat *about)
{
    /* Without O_NONBLOCK, opening a FIFO would wait for a writer. */
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_errno("can't be read");
    const imgpipe_status status = read_regular(file, limit, bytes, about);
    close(file);
    return status;
}

imgpipe_status file_read(const char *path, size_t limit, Buffer *bytes)
{
    struct stat about;
    return file_read_and_stat(path, limit, bytes, &about);
}

static imgpipe_status pour(int file, Consumer *consume, void *owner, struct stat *about,
                           Buffer *piece)
{
    enum { PIECE_SIZE = 256 << 10 };
    TRY(read_regular(file, PIECE_SIZE, piece, about));
    for (size_t left = (size_t)about->st_size; left;) {
        if (!piece->size)
            return fail(IMGPIPE_ERROR_IO, "it shrank while it was read");
        TRY(consume(owner, piece->data, piece->size));
        left -= piece->size;
        piece->size = 0;
        TRY(read_up_to(file, size_min(left, PIECE_SIZE), piece));
    }
    return IMGPIPE_OK;
}

imgpipe_status file_pour(const char *path, Consumer *consume, void *owner, struct stat *about)
{
    const int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0)
        return fail_errno("can't be read");
    Buffer piece = {0};
    const imgpipe_status status = pour(file, consume, owner, about, &piece);
    buffer_free(&piece);
    close(file);
    return status;
}

static imgpipe_status read_to_end(int file, size_t limit, Buffer *bytes)
{
    do {
        TRY(buffer_reserve(bytes, 1 << 16));
        TRY(read_up_to(file, size_min(bytes->capacity, limit), bytes));
    } while (bytes->size == bytes->capacity);
    return IMGPIPE_OK;
}

imgpipe_status stream_read(const char *path, size_t limit, Buffer *bytes)
{
    const int file =
        path_is_standard_stream(path) ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return fail_errno("can't be read");
    const imgpipe_status status = read_to_end(file, limit, bytes);
    close(file);
    return status;
}
