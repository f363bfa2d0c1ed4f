#include "src/ops/names.h"

#include <string.h>

#include "src/core/error.h"

/* Not tolower(), whose answer depends on the locale. */
static int ascii_lower(int c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

/* Levenshtein's distance, a row at a time. `name` is in lower case. */
static int edit_distance(Span typed, const char *name)
{
    const int length = (int)strnlen(name, NAME_MAX_LENGTH);
    int row[NAME_MAX_LENGTH + 1] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; i < typed.length; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            const int replaced = diagonal + (ascii_lower(typed.start[i]) != name[j - 1]);
            diagonal = row[j];
            row[j] = imin(replaced, imin(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

void name_offer(NameSearch *search, const char *name, int index)
{
    const int distance = edit_distance(search->typed, name);
    if (!search->best || distance < search->distance)
        *search = (NameSearch){search->typed, name, index, distance};
}

imgpipe_status op_type_find(const Plugins *plugins, Span name, const OpType **type)
{
    NameSearch search = {.typed = name};
    for (int i = 0; (*type = known_op_at(plugins, (size_t)i)); i++) {
        /* A plugin's op comes before a built-in one that was added after it. */
        if ((*type)->plugin && !edit_distance(name, (*type)->name))
            return IMGPIPE_OK;
        name_offer(&search, (*type)->name, i);
        if ((*type)->alias)
            name_offer(&search, (*type)->alias, i);
    }
    *type = known_op_at(plugins, (size_t)search.best_index);
    if (search.distance)
        return fail(IMGPIPE_ERROR_CHAIN, "there is no op \"%.*s\"; the nearest is \"%s\"",
                    imin(name.length, NAME_MAX_LENGTH), name.start, (*type)->name);
    return IMGPIPE_OK;
}
