#include "src/base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[ERROR_SIZE];

static void set_message(const char *format, va_list args)
{
    char text[ERROR_SIZE] = "";
    (void)vsnprintf(text, sizeof(text), format, args); /* an over-long message is cut */
    memcpy(message, text, sizeof(message));
}

void error_set(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    set_message(format, args);
    va_end(args);
}

void error_set_errno(const char *format, ...)
{
    const int cause = errno;
    va_list args;
    va_start(args, format);
    set_message(format, args);
    va_end(args);
    char text[128];
    error_set("%s: %s", message, strerror_r(cause, text, sizeof(text)));
}

const char *imgpipe_error(void)
{
    return message;
}
