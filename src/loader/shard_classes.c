/* A folder of classes that was packed into shards has no .cls members, and keeps its classes. */
#include <stdlib.h>
#include <string.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/base/sorted.h"
#include "src/loader/shards.h"

typedef struct Folders {
    Dataset *set;
    size_t root_length; /* of the folder that all samples are under, such as "train/" */
} Folders;

static const char *folder_of(const Folders *folders, size_t index, size_t *length)
{
    const char *name = dataset_key(folders->set, index) + folders->root_length;
    *length = strcspn(name, "/");
    return name;
}

/* As strcmp would order their names. */
static int compare_folders(const void *a, const void *b, void *folders)
{
    size_t first_length, second_length;
    const char *first = folder_of(folders, *(const uint32_t *)a, &first_length);
    const char *second = folder_of(folders, *(const uint32_t *)b, &second_length);
    const int order = memcmp(first, second, size_min(first_length, second_length));
    return order ? order : compare_numbers(first_length, second_length);
}

static bool find_folders(Folders *folders)
{
    const Dataset *set = folders->set;
    const char *first = dataset_key(set, 0);
    folders->root_length = strlen(first);
    for (size_t i = 0; i < set->count; i++) {
        if (!dataset_sample(set, i)->member_count || dataset_sample(set, i)->label != -1)
            return false;
        folders->root_length = shared_folder(dataset_key(set, i), first, folders->root_length);
    }
    for (size_t i = 0; i < set->count; i++)
        if (!strchr(dataset_key(set, i) + folders->root_length, '/'))
            return false;
    return true;
}

static imgpipe_status add_class(const Folders *folders, size_t index)
{
    size_t length;
    const char *folder = folder_of(folders, index, &length);
    Buffer name = {0}; /* a copy, since the texts move as they grow */
    imgpipe_status status = buffer_printf(&name, "%.*s", (int)length, folder);
    if (!status)
        status = dataset_add_class(folders->set, buffer_text(&name));
    buffer_free(&name);
    return status;
}

imgpipe_status shard_find_classes(Dataset *set)
{
    Folders folders = {set, 0};
    if (set->classes.size || !find_folders(&folders))
        return IMGPIPE_OK;
    uint32_t *sorted = calloc(set->count, sizeof(*sorted));
    if (!sorted)
        return fail_memory();
    for (size_t i = 0; i < set->count; i++)
        sorted[i] = (uint32_t)i;
    qsort_r(sorted, set->count, sizeof(*sorted), compare_folders, &folders);

    imgpipe_status status = IMGPIPE_OK;
    int64_t label = -1;
    for (size_t i = 0; i < set->count && !status; i++) {
        if (!i || compare_folders(&sorted[i - 1], &sorted[i], &folders)) {
            status = add_class(&folders, sorted[i]);
            label++;
        }
        dataset_sample(set, sorted[i])->label = label;
    }
    free(sorted);
    return status;
}
