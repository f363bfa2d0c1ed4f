/* The message behind imgpipe_error(). */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include "imgpipe/imgpipe.h"

enum { ERROR_SIZE = 1024 };

/* Arguments may include imgpipe_error() itself, to add to a message. */
__attribute__((format(printf, 1, 2))) void error_set(const char *format, ...);

/* Sets "message: text of errno". */
__attribute__((format(printf, 1, 2))) void error_set_errno(const char *format, ...);

/* Macros, so that static analysis sees which status comes back. */
#define fail(status, ...) (error_set(__VA_ARGS__), (imgpipe_status)(status))
#define fail_errno(...) (error_set_errno(__VA_ARGS__), IMGPIPE_ERROR_IO)
#define fail_memory() fail(IMGPIPE_ERROR_MEMORY, "out of memory")
#define fail_null() fail(IMGPIPE_ERROR_ARGUMENT, "%s: a required argument is NULL", __func__)

/* Returns from a function that holds nothing to release, if the call fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        const imgpipe_status tried_ = (call);                                                      \
        if (tried_)                                                                                \
            return tried_;                                                                         \
    } while (0)

#endif
