/* Reading and writing whole files. Messages leave it to the caller to name an input. */
#ifndef BASE_FILE_H
#define BASE_FILE_H

#include <stdbool.h>
#include <sys/stat.h>

#include "src/base/buffer.h"

/* Replaces the buffer's contents with the file's, or with its first `limit` bytes. */
imgpipe_status file_read(const char *path, size_t limit, Buffer *bytes);

/* The same, and tells how the file stood before it was read. */
imgpipe_status file_read_and_stat(const char *path, size_t limit, Buffer *bytes,
                                  struct stat *about);

/* Adds to the bytes, which have the room, until there are `size` of them or the open file ends. */
imgpipe_status read_up_to(int file, size_t size, Buffer *bytes);

/* Takes the next piece of a file. */
typedef imgpipe_status Consumer(void *owner, const void *bytes, size_t size);

static inline imgpipe_status buffer_consume(void *buffer, const void *bytes, size_t size)
{
    return buffer_append(buffer, bytes, size);
}

/* Reads a file piece by piece: as many bytes as `about` says that it had before. */
imgpipe_status file_pour(const char *path, Consumer *consume, void *owner, struct stat *about);

/* Adds a pipe's or a file's bytes until there are `limit`, or it ends. "-" is stdin. */
imgpipe_status stream_read(const char *path, size_t limit, Buffer *bytes);

imgpipe_status stdout_write(const Buffer *bytes);

static inline bool path_is_standard_stream(const char *path)
{
    return path[0] == '-' && !path[1];
}

/* A file on its way is called TEMPORARY_PREFIX, its owner, a dash, and a random tail. */
#define TEMPORARY_PREFIX ".imgpipe-"

typedef struct Writing {
    bool sync;         /* return only when the file and its name are on the disk */
    const char *owner; /* or NULL */
    /*
     * May refuse to let a file be replaced, or move it away. With a guard, the name is looked at
     * only if it proves to be taken: looking for one that is not there makes all writers to the
     * folder wait.
     */
    imgpipe_status (*guard)(const void *guarded, const char *path);
    const void *guarded;
    mode_t mode;                  /* the permissions, or 0 for those that the umask leaves */
    const struct timespec *mtime; /* or NULL for the present */
} Writing;

/* The file appears whole or not at all. Only a regular file is ever replaced. */
imgpipe_status file_write(const char *path, const Buffer *bytes, Writing how);

/* The same in steps, for a file that is written piece by piece. A zeroed one is closed. */
typedef struct Temporary {
    Buffer path;      /* empty unless the file is there, or is to get this name */
    Buffer intention; /* the path that it is for */
    int file;
    bool is_unnamed;
} Temporary;

/* One that `lasts` has no name meanwhile, where that can be, so that a kill leaves nothing large.
 */
imgpipe_status temporary_open(Temporary *self, const char *path, const char *owner, bool lasts);
imgpipe_status temporary_write(const Temporary *self, const Buffer *bytes);

/* Replaces the buffer's contents with some of what was written. */
imgpipe_status temporary_read(const Temporary *self, size_t offset, size_t size, Buffer *bytes);

imgpipe_status temporary_commit(Temporary *self, const char *path, Writing how);

/* Removes the file, unless it was committed. */
void temporary_close(Temporary *self);

/* Renames a file in one step, unless the new name is taken. */
imgpipe_status file_move(const char *from, const char *to, bool sync, bool *is_taken);

/* Tries with an empty file. If so, errno has the cause. A full disk is no refusal. */
bool folder_refuses_rename(const char *folder);

/* Makes the folder that a path's first `length` bytes name, and those above it. */
imgpipe_status folder_make(const char *path, size_t length, bool sync);

/* Whether both lead to one file, which is there. */
bool paths_are_one_file(const char *a, const char *b);

/* What follows the last slash. */
const char *path_name(const char *path);

#endif
