#include "src/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/error.h"

imgpipe_status buffer_reserve(Buffer *buffer, size_t extra)
{
    if (buffer->data && extra <= buffer->capacity - buffer->size)
        return IMGPIPE_OK;
    if (extra > PTRDIFF_MAX - buffer->size)
        return fail_memory();
    const size_t capacity = size_max(buffer->size + size_max(extra, buffer->size / 2), 64);
    uint8_t *data = realloc(buffer->data, capacity);
    if (!data)
        return fail_memory();
    buffer->data = data;
    buffer->capacity = capacity;
    return IMGPIPE_OK;
}

imgpipe_status buffer_reset(Buffer *buffer, size_t size)
{
    if (size > buffer->capacity)
        buffer_free(buffer); /* realloc would copy what nobody wants */
    buffer->size = 0;
    TRY(buffer_reserve(buffer, size));
    buffer->size = size;
    return IMGPIPE_OK;
}

imgpipe_status buffer_append(Buffer *buffer, const void *bytes, size_t size)
{
    if (!size)
        return IMGPIPE_OK;
    TRY(buffer_reserve(buffer, size));
    memcpy(buffer->data + buffer->size, bytes, size);
    buffer->size += size;
    return IMGPIPE_OK;
}

imgpipe_status buffer_printf(Buffer *buffer, const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&text, format, args);
    va_end(args);
    if (length < 0)
        return fail_memory();
    const imgpipe_status status = buffer_append(buffer, text, (size_t)length + 1);
    if (!status)
        buffer->size--;
    free(text);
    return status;
}

imgpipe_status buffer_hand_over(Buffer *buffer, imgpipe_status status, char **text)
{
    if (status)
        buffer_free(buffer);
    *text = (char *)buffer->data;
    *buffer = (Buffer){0};
    return status;
}

void buffer_free(Buffer *buffer)
{
    free(buffer->data);
    *buffer = (Buffer){0};
}

void buffer_vacate(Buffer *buffer)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE), lead = -(uintptr_t)buffer->data % page;
    if (buffer->capacity >= lead + page)
        (void)madvise(buffer->data + lead, (buffer->capacity - lead) / page * page, MADV_DONTNEED);
    buffer_free(buffer);
}
