/* Files that people write by hand. */
#ifndef BASE_TEXT_FILE_H
#define BASE_TEXT_FILE_H

#include <string.h>

#include "src/base/error.h"
#include "src/base/file.h"

/* Reads as stream_read does, drops a byte order mark, and adds a NUL. Messages name the file. */
static inline imgpipe_status text_file_read(const char *path, size_t limit, Buffer *text)
{
    const imgpipe_status status = stream_read(path, limit + (limit < SIZE_MAX), text);
    if (status)
        return fail(status, "%s: %s", path, imgpipe_error());
    TRY(buffer_printf(text, "%s", ""));
    if (text->size > limit)
        return fail(IMGPIPE_ERROR_LIMIT, "%s is larger than %zu MiB", path, limit >> 20);
    const char *start = buffer_text(text);
    if (!strncmp(start, "\xff\xfe", 2) || !strncmp(start, "\xfe\xff", 2))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s is UTF-16; save it as UTF-8", path);
    if (!strncmp(start, "\xef\xbb\xbf", 3)) {
        text->size -= 3;
        memmove(text->data, start + 3, text->size + 1);
    }
    return IMGPIPE_OK;
}

#endif
