#include "src/base/warnings.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/base/error.h"

bool warnings_next(const Warnings *warnings, size_t *cursor, Warnings *line)
{
    const char *start = warnings->text + *cursor;
    const size_t length = strcspn(start, "\n");
    memcpy(line->text, start, length);
    line->text[length] = '\0';
    *cursor += length + (start[length] != '\0');
    return length > 0;
}

void warnings_add(Warnings *warnings, const char *format, ...)
{
    Warnings added = {""}, line;
    va_list args;
    va_start(args, format);
    (void)vsnprintf(added.text, sizeof(added.text), format, args);
    va_end(args);
    for (char *feed = added.text; (feed = strchr(feed, '\n'));)
        *feed = ' '; /* a file's name may hold one */
    for (size_t cursor = 0; warnings_next(warnings, &cursor, &line);)
        if (!strcmp(line.text, added.text))
            return;

    const size_t used = strlen(warnings->text), left = sizeof(warnings->text) - used;
    if (snprintf(warnings->text + used, left, "%s%s", used ? "\n" : "", added.text) >= (int)left)
        memcpy(warnings->text + sizeof(warnings->text) - sizeof("..."), "...", sizeof("..."));
}

void warnings_merge(Warnings *to, const Warnings *from)
{
    Warnings line;
    for (size_t cursor = 0; warnings_next(from, &cursor, &line);)
        warnings_add(to, "%s", line.text);
}

imgpipe_status warnings_refuse(const Warnings *warnings)
{
    Warnings line;
    size_t cursor = 0;
    if (!warnings_next(warnings, &cursor, &line))
        return IMGPIPE_OK;
    error_set("%s", line.text);
    while (warnings_next(warnings, &cursor, &line))
        error_set("%s; %s", imgpipe_error(), line.text);
    return fail(IMGPIPE_ERROR_UNSUPPORTED, "%s (--strict)", imgpipe_error());
}
