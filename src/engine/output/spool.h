/* An output that is too large to hold: it is written piece by piece, and still appears whole. */
#ifndef ENGINE_SPOOL_H
#define ENGINE_SPOOL_H

#include "src/base/file.h"

/* A zeroed one is closed. */
typedef struct Spool {
    Temporary file;
    bool is_stdout;
    Buffer pending;
    uint64_t size;
    uint32_t crc; /* of what has been flushed */
} Spool;

/* For the output at `path`, which may be "-". `owner` is as in Writing. */
imgpipe_status spool_open(Spool *spool, const char *path, const char *owner);

/* A Consumer. */
imgpipe_status spool_write(void *spool, const void *bytes, size_t size);

imgpipe_status spool_flush(Spool *spool);

/* Removes the file, unless that has been committed. */
void spool_close(Spool *spool);

#endif
