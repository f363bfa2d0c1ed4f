#include "src/loader/dataset.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/loader/shards.h"

imgpipe_status dataset_add_text(Dataset *set, const char *text, size_t *offset)
{
    *offset = set->texts.size;
    return buffer_append(&set->texts, text, strlen(text) + 1);
}

imgpipe_status dataset_add_sample(Dataset *set, Sample sample)
{
    if (set->count == UINT32_MAX)
        return fail(IMGPIPE_ERROR_LIMIT, "there are more than 2^32 samples");
    TRY(buffer_append(&set->samples, &sample, sizeof(sample)));
    set->count++;
    return IMGPIPE_OK;
}

/* Leaves an offset in `classes`, since the texts may yet move. */
imgpipe_status dataset_add_class(Dataset *set, const char *name)
{
    size_t offset;
    TRY(dataset_add_text(set, name, &offset));
    return buffer_append(&set->classes, &offset, sizeof(offset));
}

size_t shared_folder(const char *path, const char *other, size_t most)
{
    while (strncmp(path, other, most) != 0 || (most && path[most - 1] != '/'))
        most--;
    return most;
}

/* Until the shards are read, each stands as one sample. */
static imgpipe_status add_file(Dataset *set, const char *path, int64_t label)
{
    Sample sample = {.label = label};
    TRY(dataset_add_text(set, path, &sample.path));
    return dataset_add_sample(set, sample);
}

/* ---- A folder ---- */

static int compare_names(const void *a, const void *b, void *texts)
{
    return strcmp(buffer_text(texts) + *(const size_t *)a, buffer_text(texts) + *(const size_t *)b);
}

static int compare_samples(const void *a, const void *b, void *texts)
{
    const Sample *first = a, *second = b;
    return first->label != second->label ? (first->label > second->label ? 1 : -1)
                                         : compare_names(&first->path, &second->path, texts);
}

static imgpipe_status add_classes(Dataset *set, const Tree *tree)
{
    for (size_t i = 1; i < tree->count && !tree_entry(tree, i)->parent; i++)
        if (tree_entry(tree, i)->kind == ENTRY_FOLDER)
            TRY(dataset_add_class(set, tree_name(tree, i)));
    if (set->classes.size)
        qsort_r(set->classes.data, set->classes.size / sizeof(size_t), sizeof(size_t),
                compare_names, &set->texts);
    return IMGPIPE_OK;
}

static int64_t class_of(const Dataset *set, const Tree *tree, size_t index)
{
    while (tree_entry(tree, index)->parent)
        index = tree_entry(tree, index)->parent;
    const size_t *classes = (const size_t *)set->classes.data;
    for (size_t first = 0, end = set->classes.size / sizeof(size_t); first < end;) {
        const size_t middle = first + (end - first) / 2;
        const int order = strcmp(tree_name(tree, index), dataset_text(set, classes[middle]));
        if (!order)
            return (int64_t)middle;
        if (order < 0)
            end = middle;
        else
            first = middle + 1;
    }
    return -1;
}

/* As tree_is_image, but a want of memory does not change the answer. */
static imgpipe_status find_if_image(const Tree *tree, size_t index, Buffer *path, bool *is_image)
{
    if (tree_entry(tree, index)->kind != ENTRY_FILE || tree_is_called_image(tree, index)) {
        *is_image = tree_is_image(tree, index);
        return IMGPIPE_OK;
    }
    Buffer start = {0};
    struct stat about;
    const imgpipe_status status = tree_read(tree, index, SIGNATURE_SIZE, path, &start, &about);
    *is_image = status || tree_type(tree, index, &start);
    buffer_free(&start);
    return status == IMGPIPE_ERROR_MEMORY ? status : IMGPIPE_OK;
}

static imgpipe_status add_entry(Dataset *set, const Tree *tree, size_t index, Buffer *path)
{
    const bool is_shard =
        tree_entry(tree, index)->kind == ENTRY_FILE && tar_is_name(tree_name(tree, index));
    bool is_image = false;
    if (!is_shard)
        TRY(find_if_image(tree, index, path, &is_image));
    if (!is_shard && !is_image) {
        Warnings why = {0};
        tree_explain_skip(tree, index, &why);
        if (warnings_text(&why))
            warnings_add(&set->warnings, "%s: files were %s", tree_name(tree, 0), why.text);
        return IMGPIPE_OK;
    }
    const int64_t label = class_of(set, tree, index);
    if (label < 0 && set->classes.size && !is_shard)
        warnings_add(&set->warnings, "%s: the images beside its subfolders have the label -1",
                     tree_name(tree, 0));
    TRY(tree_input_path(tree, index, path));
    return add_file(set, buffer_text(path), label);
}

static imgpipe_status add_folder(Dataset *set, const char *folder, const char *masks,
                                 const atomic_bool *stop)
{
    Tree tree = {0};
    Buffer path = {0};
    imgpipe_status status = tree_walk_beside(&tree, folder, masks, NULL, stop);
    if (!status)
        status = add_classes(set, &tree);
    for (size_t i = 1; i < tree.count && !status; i++)
        status = *stop ? fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted")
                       : add_entry(set, &tree, i, &path);
    buffer_free(&path);
    tree_free(&tree);
    if (set->count)
        qsort_r(set->samples.data, set->count, sizeof(Sample), compare_samples, &set->texts);

    size_t length = strlen(folder);
    while (length && folder[length - 1] == '/')
        length--;
    set->root_length = length + 1;
    return status;
}

/* ---- A list ---- */

static imgpipe_status add_listed(Dataset *set, const char *const *paths, size_t count)
{
    size_t shared = count ? strlen(*paths) : 0;
    for (size_t i = 0; i < count; i++) {
        TRY(add_file(set, paths[i], -1));
        shared = shared_folder(paths[i], *paths, shared);
    }
    set->root_length = shared;
    return IMGPIPE_OK;
}

/* ---- The set ---- */

static imgpipe_status open_shards(Dataset *set, const atomic_bool *stop)
{
    Buffer files = set->samples;
    const size_t count = set->count;
    set->samples = (Buffer){0};
    set->count = 0;
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; i < count && !status; i++) {
        const Sample file = ((const Sample *)files.data)[i];
        status = tar_is_name(dataset_text(set, file.path)) ? shard_list(set, file, stop)
                                                           : dataset_add_sample(set, file);
    }
    buffer_free(&files);
    return status;
}

imgpipe_status dataset_open(Dataset *set, const char *const *sources, size_t count,
                            const char *masks, const atomic_bool *stop)
{
    struct stat about;
    if (count == 1 && stat(*sources, &about))
        return fail_errno("%s", *sources);
    set->is_folder = count == 1 && S_ISDIR(about.st_mode);
    TRY(set->is_folder ? add_folder(set, *sources, masks, stop) : add_listed(set, sources, count));
    TRY(open_shards(set, stop));
    Warnings why;
    const bool has_cause = warnings_next(&set->warnings, &(size_t){0}, &why);
    if (!set->count)
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s has no images%s%s",
                    count == 1 ? *sources : "the list", has_cause ? "; " : "",
                    has_cause ? why.text : "");
    TRY(shard_find_classes(set));

    _Static_assert(sizeof(size_t) == sizeof(char *), "a pointer takes an offset's place");
    for (size_t at = 0; at < set->classes.size; at += sizeof(size_t)) {
        const char *name = dataset_text(set, *(const size_t *)(set->classes.data + at));
        memcpy(set->classes.data + at, (const void *)&name, sizeof(name));
    }
    return IMGPIPE_OK;
}

void dataset_free(Dataset *set)
{
    buffer_free(&set->texts);
    buffer_free(&set->samples);
    buffer_free(&set->members);
    buffer_free(&set->classes);
}

const char *dataset_key(const Dataset *set, size_t index)
{
    const Sample *sample = dataset_sample(set, index);
    return dataset_text(set, sample->member_count ? dataset_members(set, sample)[sample->image].name
                                                  : sample->path + set->root_length);
}

const char *dataset_name(const Dataset *set, size_t index)
{
    const Sample *sample = dataset_sample(set, index);
    return set->is_folder || sample->member_count ? dataset_key(set, index)
                                                  : dataset_text(set, sample->path);
}

imgpipe_status dataset_locate(const Dataset *set, size_t index, Buffer *text)
{
    const Sample *sample = dataset_sample(set, index);
    TRY(buffer_printf(text, "%s", dataset_text(set, sample->path)));
    return sample->member_count ? buffer_printf(text, ": %s", dataset_key(set, index)) : IMGPIPE_OK;
}

imgpipe_status dataset_read(const Dataset *set, ShardCursor *cursor, size_t index, Buffer *image,
                            Buffer *others)
{
    const Sample *sample = dataset_sample(set, index);
    image->size = others->size = 0;
    if (!sample->member_count)
        return file_read(dataset_text(set, sample->path), SIZE_MAX, image);
    return set->is_streamed ? shard_cursor_read(cursor, set, index, image, others)
                            : shard_read(set, sample, image, others);
}
