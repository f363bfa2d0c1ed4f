#include "src/engine/output/spool.h"

#include <libdeflate.h>

#include "src/base/error.h"

/* Smaller pieces, such as headers and captions, are gathered to spare system calls. */
enum { PIECE_SIZE = 64 << 10 };

imgpipe_status spool_open(Spool *spool, const char *path, const char *owner)
{
    spool->is_stdout = path_is_standard_stream(path);
    return spool->is_stdout ? IMGPIPE_OK : temporary_open(&spool->file, path, owner, true);
}

static imgpipe_status write_through(Spool *spool, const void *bytes, size_t size)
{
    const Buffer piece = {(uint8_t *)bytes, size, 0};
    if (!size)
        return IMGPIPE_OK;
    spool->crc = libdeflate_crc32(spool->crc, bytes, size);
    return spool->is_stdout ? stdout_write(&piece) : temporary_write(&spool->file, &piece);
}

imgpipe_status spool_flush(Spool *spool)
{
    TRY(write_through(spool, spool->pending.data, spool->pending.size));
    spool->pending.size = 0;
    return IMGPIPE_OK;
}

imgpipe_status spool_write(void *spool, const void *bytes, size_t size)
{
    Spool *self = spool;
    self->size += size;
    if (self->pending.size + size > PIECE_SIZE)
        TRY(spool_flush(self));
    return size > PIECE_SIZE ? write_through(self, bytes, size)
                             : buffer_append(&self->pending, bytes, size);
}

void spool_close(Spool *spool)
{
    temporary_close(&spool->file);
    buffer_free(&spool->pending);
}
