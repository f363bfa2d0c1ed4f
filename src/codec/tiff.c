#include "src/codec/tiff.h"

#include <fnmatch.h>
#include <string.h>

/* ---- Complaints ---- */

/* libtiff only warns of much that is damage, such as a fax or JPEG strip that ends early. */
static bool is_harmless(const char *module, const char *warning)
{
    static const char *const patterns[] = {
        "Old-style LZW codes*",
        "Dep*ated and troublesome old-style JPEG*",
        "JPEG strip size exceeds expected dimensions*",
        "*is encoded with progressive mode*",
        "* [1-8] extraneous bytes before marker 0xd9",
    };
    for (size_t i = 0; i < COUNT_OF(patterns); i++)
        if (!fnmatch(patterns[i], warning, 0))
            return true;
    return module && !strcmp(module, "OJPEGSubsamplingCorrect");
}

/* Returning 1 keeps libtiff from its global handlers, which print. */
__attribute__((format(printf, 4, 0))) static int
on_error(TIFF *tiff, void *owner, const char *module, const char *format, va_list args)
{
    (void)tiff, (void)module;
    TiffFile *file = owner;
    if (!*file->complaint)
        (void)vsnprintf(file->complaint, sizeof(file->complaint), format, args);
    return 1;
}

__attribute__((format(printf, 4, 0))) static int
on_warning(TIFF *tiff, void *owner, const char *module, const char *format, va_list args)
{
    TiffFile *file = owner;
    if (file->strict && !*file->complaint) {
        on_error(tiff, owner, module, format, args);
        if (is_harmless(module, file->complaint))
            *file->complaint = 0;
    }
    return 1;
}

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
    *file = (TiffFile){.bytes = bytes, .writing = *mode != 'r'};
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    if (!options)
        return fail_memory();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, file);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, file);
    file->tiff = TIFFClientOpenExt("", mode, file, read_bytes, write_bytes, seek, close_nothing,
                                   count_bytes, map, NULL, options);
    TIFFOpenOptionsFree(options);
    return file->tiff ? IMGPIPE_OK : tiff_failure(file);
}

void tiff_close(TiffFile *file)
{
    file->writing = false;
    if (file->tiff)
        TIFFClose(file->tiff);
}

static imgpipe_format layout(imgpipe_format format)
{
    return format_make(format_channels(format), format_is_wide(format));
}

const Codec tiff_codec = {
    .name = "libtiff",
    .reads = 1U << FILE_TIFF,
    .writes = 1U << FILE_TIFF,
    .inspect = tiff_inspect,
    .decode = tiff_decode,
    .layout = layout,
    .encode = tiff_encode,
};
