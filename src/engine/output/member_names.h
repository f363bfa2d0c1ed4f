/* The names in a tar file that is being written. A stream can't look ahead, so the first keeps one.
 */
#ifndef ENGINE_MEMBER_NAMES_H
#define ENGINE_MEMBER_NAMES_H

#include "src/base/buffer.h"
#include "src/base/warnings.h"

/* Zeroed, it has none. */
typedef struct MemberNames {
    void *by_output, *by_input; /* trees of <search.h> */
} MemberNames;

/*
 * Gives the member that came as `input` the text `name` or, with a warning, changes that to one
 * that is free. `is_whole` is false for one of its pages.
 */
imgpipe_status member_names_claim(MemberNames *names, const char *input, bool is_whole,
                                  Buffer *name, Warnings *warnings);

/* The name of the last whole member that came as `input`, or NULL. */
const char *member_names_find(const MemberNames *names, const char *input);

void member_names_free(MemberNames *names);

#endif
