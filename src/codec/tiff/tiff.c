#include "src/codec/tiff/tiff.h"

#include <string.h>

imgpipe_status tiff_failure(const TiffFile *file)
{
    if (file->out_of_memory)
        return fail_memory();
    /* Some messages begin with the file's name, which is empty. */
    const char *reason = *file->complaint ? file->complaint + strspn(file->complaint, ": ")
                                          : "libtiff gave no reason";
    return fail(file->writing ? IMGPIPE_ERROR_UNSUPPORTED : IMGPIPE_ERROR_DAMAGED,
                "can't %s this TIFF: %.*s", file->writing ? "write" : "read",
                (int)strcspn(reason, "\n"), reason);
}

/* ---- The Buffer as a file ---- */

static tmsize_t read_bytes(thandle_t handle, void *to, tmsize_t size)
{
    TiffFile *file = handle;
    if (file->position >= file->bytes->size)
        return 0;
    const size_t count = size_min((size_t)size, file->bytes->size - file->position);
    memcpy(to, file->bytes->data + file->position, count);
    file->position += count;
    return (tmsize_t)count;
}

static tmsize_t write_bytes(thandle_t handle, void *from, tmsize_t size)
{
    TiffFile *file = handle;
    Buffer *bytes = file->bytes;
    const size_t end = size_max(file->position + (size_t)size, bytes->size);
    if (!file->writing)
        return -1;
    if (buffer_reserve(bytes, end - bytes->size)) {
        file->out_of_memory = true;
        return -1;
    }
    if (file->position > bytes->size)
        memset(bytes->data + bytes->size, 0, file->position - bytes->size);
    memcpy(bytes->data + file->position, from, (size_t)size);
    file->position += (size_t)size;
    bytes->size = end;
    return size;
}

static toff_t seek(thandle_t handle, toff_t offset, int whence)
{
    TiffFile *file = handle;
    offset += whence == SEEK_CUR ? file->position : whence == SEEK_END ? file->bytes->size : 0;
    return file->position = offset;
}

static toff_t count_bytes(thandle_t handle)
{
    return ((TiffFile *)handle)->bytes->size;
}

/* libtiff maps only files that it reads, and then decodes from them without a copy. */
static int map(thandle_t handle, void **base, toff_t *size)
{
    *base = ((TiffFile *)handle)->bytes->data;
    *size = count_bytes(handle);
    return 1;
}

static int close_nothing(thandle_t handle)
{
    (void)handle;
    return 0;
}

imgpipe_status tiff_open(TiffFile *file, Buffer *bytes, const char *mode)
{
    static const TiffIo io = {read_bytes, write_bytes, seek, close_nothing, count_bytes, map};
    *file = (TiffFile){.bytes = bytes, .writing = *mode != 'r'};
    tiff_attach(file, mode, &io);
    return file->tiff ? IMGPIPE_OK : tiff_failure(file);
}

void tiff_close(TiffFile *file)
{
    file->writing = false;
    if (file->tiff)
        tiff_detach(file);
}

const Codec tiff_codec = {
    .name = "libtiff",
    .reads = 1U << FILE_TIFF,
    .writes = 1U << FILE_TIFF,
    .inspect = tiff_inspect,
    .decode = tiff_decode,
    .layout = format_as_rgb,
    .encode = tiff_encode,
    .gpu_name = "cuda-tiff",
};
