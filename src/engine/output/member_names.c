#include "src/engine/output/member_names.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/file.h"

typedef struct MemberName {
    const char *input, *output;
    size_t last_number; /* that a later claim to this output got */
    char texts[];
} MemberName;

static int compare_inputs(const void *a, const void *b)
{
    return strcmp(((const MemberName *)a)->input, ((const MemberName *)b)->input);
}

static int compare_outputs(const void *a, const void *b)
{
    return strcmp(((const MemberName *)a)->output, ((const MemberName *)b)->output);
}

static MemberName *holder_of(const MemberNames *names, const Buffer *name)
{
    const MemberName key = {.output = buffer_text(name)};
    MemberName *const *found = tfind(&key, &names->by_output, compare_outputs);
    return found ? *found : NULL;
}

const char *member_names_find(const MemberNames *names, const char *input)
{
    const MemberName key = {.input = input};
    MemberName *const *found = tfind(&key, &names->by_input, compare_inputs);
    return found ? (*found)->output : NULL;
}

/*
 * "a.jpg" becomes "a.jpg.png", and so stays in its sample. A name that comes again belongs to
 * another sample, so "a.jpg" and "a.txt" become "a~2.jpg" and "a~2.txt".
 */
static imgpipe_status give_way(const MemberNames *names, const char *input, MemberName *holder,
                               Buffer *name)
{
    const char *wanted = holder->output, *extension = strrchr(path_name(wanted), '.');
    if (extension && !member_names_find(names, input)) {
        name->size = 0;
        TRY(buffer_printf(name, "%s%s", input, extension));
    }
    const char *rest = strchrnul(path_name(wanted), '.');
    while (holder_of(names, name)) {
        name->size = 0;
        TRY(buffer_printf(name, "%.*s~%zu%s", (int)(rest - wanted), wanted, ++holder->last_number,
                          rest));
    }
    return IMGPIPE_OK;
}

imgpipe_status member_names_claim(MemberNames *names, const char *input, bool is_whole,
                                  Buffer *name, Warnings *warnings)
{
    MemberName *holder = holder_of(names, name);
    if (holder) {
        TRY(give_way(names, input, holder, name));
        warnings_add(warnings, "written as %s, since an earlier member has the name %s",
                     buffer_text(name), holder->output);
    }
    const size_t input_size = strlen(input) + 1;
    MemberName *own = malloc(sizeof(*own) + input_size + name->size + 1);
    if (!own)
        return fail_memory();
    own->input = memcpy(own->texts, input, input_size);
    own->output = memcpy(own->texts + input_size, name->data, name->size + 1);
    own->last_number = 1;
    if (!tsearch(own, &names->by_output, compare_outputs)) {
        free(own);
        return fail_memory();
    }
    MemberName **place = is_whole ? tsearch(own, &names->by_input, compare_inputs) : &holder;
    if (!place)
        return fail_memory();
    *place = own;
    return IMGPIPE_OK;
}

static void spare(void *name)
{
    (void)name;
}

void member_names_free(MemberNames *names)
{
    tdestroy(names->by_input, spare);
    tdestroy(names->by_output, free);
}
