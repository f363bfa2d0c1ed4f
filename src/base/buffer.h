/* Growable bytes. A zeroed Buffer is empty; reusing one spares the page faults of a new one. */
#ifndef BASE_BUFFER_H
#define BASE_BUFFER_H

#include <stdint.h>

#include "imgpipe/imgpipe.h"

typedef struct Buffer {
    uint8_t *data;
    size_t size, capacity;
} Buffer;

/* Makes room for `extra` bytes after the present ones. */
imgpipe_status buffer_reserve(Buffer *buffer, size_t extra);

/* Drops the contents and gives `size` bytes that are not yet set. */
imgpipe_status buffer_reset(Buffer *buffer, size_t size);

imgpipe_status buffer_append(Buffer *buffer, const void *bytes, size_t size);

/* Appends text, and leaves a NUL after it that `size` does not count. */
__attribute__((format(printf, 2, 3))) imgpipe_status buffer_printf(Buffer *buffer,
                                                                   const char *format, ...);

static inline const char *buffer_text(const Buffer *buffer)
{
    return (const char *)buffer->data;
}

/* Gives the text to the library's caller if `status` is good, or frees it. Returns `status`. */
imgpipe_status buffer_hand_over(Buffer *buffer, imgpipe_status status, char **text);

void buffer_free(Buffer *buffer);

/* Frees it for other threads too. malloc would keep tens of megabytes for each thread's own use. */
void buffer_vacate(Buffer *buffer);

#endif
