#include "src/batch/select.h"

#include "src/core/error.h"
#include "src/core/hash.h"

#define NOT_FOUND SIZE_MAX

/* Follows a path down from IN. Cuts it at each slash for a moment. */
static size_t descend(const Tree *tree, char *path)
{
    size_t index = 0;
    while (*path && index != NOT_FOUND) {
        char *end = strchrnul(path, '/');
        const char after = *end;
        *end = '\0';
        if (*path && strcmp(path, ".") != 0) {
            index = tree_find(tree, index, path, false);
            index = index ? index : NOT_FOUND;
        }
        *end = after;
        path = end + (after != '\0');
    }
    return index;
}

static bool leads_to_in(const Tree *tree, char *path, size_t length)
{
    const FileId in = tree_entry(tree, 0)->id;
    const char after = path[length];
    struct stat about;
    path[length] = '\0';
    const bool found = !stat(path, &about);
    path[length] = after;
    return found && about.st_dev == in.device && about.st_ino == in.inode;
}

/* A path starts at IN, or passes through it, as those that `find IN` prints do. */
static size_t locate(const Tree *tree, char *path)
{
    size_t index = *path == '/' ? NOT_FOUND : descend(tree, path);
    for (size_t length = strlen(path); length && index == NOT_FOUND; length--)
        if ((path[length] == '/' || !path[length]) && leads_to_in(tree, path, length))
            index = descend(tree, path + length);
    return index;
}

/* Blanks around a path are dropped, unless a file really has them in its name. */
static imgpipe_status take_path(Tree *tree, char *path)
{
    size_t index = locate(tree, path);
    if (index == NOT_FOUND) {
        path += strspn(path, " \t");
        for (size_t length = strlen(path); length && strchr(" \t", path[length - 1]);)
            path[--length] = '\0';
        index = locate(tree, path);
    }
    if (index == NOT_FOUND)
        return tree_add_missing(tree, path);
    tree_entry(tree, index)->is_taken = true;
    return IMGPIPE_OK;
}

static imgpipe_status take_listed(Tree *tree, const char *list_path, Buffer *list)
{
    if (tree_entry(tree, 0)->kind != ENTRY_FOLDER)
        return fail(IMGPIPE_ERROR_ARGUMENT, "--files-from needs a folder as the input");
    if (stream_read(list_path, list) || buffer_printf(list, "%s", ""))
        return fail(IMGPIPE_ERROR_IO, "%s: %s", list_path, imgpipe_error());

    char *path = (char *)list->data, *const list_end = path + list->size;
    if (!strncmp(path, "\xff\xfe", 2) || !strncmp(path, "\xfe\xff", 2))
        return fail(IMGPIPE_ERROR_ARGUMENT, "%s is UTF-16; save it as UTF-8", list_path);
    if (!strncmp(path, "\xef\xbb\xbf", 3))
        path += 3;

    const char *separators = memchr(list->data, '\0', list->size) ? "" : "\r\n";
    for (char *end; path < list_end; path = end + 1) {
        end = path + strcspn(path, separators);
        *end = '\0';
        TRY(take_path(tree, path));
    }
    return IMGPIPE_OK;
}

/* Only the path under IN decides, so that other files, or a move of IN, change nothing. */
static int shard_of(const Tree *tree, size_t index, int count)
{
    uint64_t hash = hash_text(HASH_START, path_name(tree_name(tree, index)));
    while ((index = tree_entry(tree, index)->parent))
        hash = hash_text(hash, tree_name(tree, index));
    /* FNV's low bits are poor, and its high ones take a few rounds to fill. */
    return (int)((hash_number(HASH_START, hash) >> 32) % (uint64_t)count);
}

imgpipe_status select_entries(Tree *tree, const Options *options, size_t *taken)
{
    Buffer list = {0};
    const imgpipe_status status =
        *options->files_from ? take_listed(tree, options->files_from, &list) : IMGPIPE_OK;
    buffer_free(&list);

    *taken = 0;
    for (size_t i = 0; i < tree->count; i++) {
        Entry *entry = tree_entry(tree, i);
        entry->is_taken = entry->kind != ENTRY_FOLDER &&
                          (entry->is_taken || !*options->files_from) &&
                          shard_of(tree, i, options->shard.count) == options->shard.index;
        *taken += entry->is_taken;
    }
    return status;
}
