/* What a user should hear of a file that did not fail. */
#ifndef BASE_WARNINGS_H
#define BASE_WARNINGS_H

#include <stdbool.h>
#include <stddef.h>

#include "imgpipe/imgpipe.h"

/* Distinct lines, parted by line feeds. Zeroed, there are none. */
typedef struct Warnings {
    char text[1024];
} Warnings;

/* Adds a line unless it is there. It can't fail: once the text is full, it ends in "...". */
__attribute__((format(printf, 2, 3))) void warnings_add(Warnings *warnings, const char *format,
                                                        ...);

void warnings_merge(Warnings *to, const Warnings *from);

/* What --strict makes of them: a failure with their text, if there are any. */
imgpipe_status warnings_refuse(const Warnings *warnings);

/* NULL if there are none. */
static inline const char *warnings_text(const Warnings *warnings)
{
    return *warnings->text ? warnings->text : NULL;
}

/* Copies the line at `*cursor`, which starts at 0, and steps past it. Returns false at the end. */
bool warnings_next(const Warnings *warnings, size_t *cursor, Warnings *line);

#endif
