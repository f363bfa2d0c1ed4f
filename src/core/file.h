/* Reading and writing whole files. Messages leave it to the caller to name an input. */
#ifndef CORE_FILE_H
#define CORE_FILE_H

#include "src/core/buffer.h"

/* Replaces the buffer's contents with the file's, or with its first `limit` bytes. */
imgpipe_status file_read(const char *path, size_t limit, Buffer *bytes);

/* The file appears whole or not at all. Only a regular file is ever replaced. */
imgpipe_status file_write(const char *path, const Buffer *bytes);

/* Makes the folder that a path's first `length` bytes name, and those above it. */
imgpipe_status folder_make(const char *path, size_t length);

/* What follows the last slash. */
const char *path_name(const char *path);

#endif
