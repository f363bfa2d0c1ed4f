#include "src/engine/input/select.h"

#include <fcntl.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/base/hash.h"
#include "src/base/text_file.h"
#include "src/codec/tar/tar.h"
#include "src/engine/output/ownership.h"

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

static bool is_in(const Tree *tree, int folder)
{
    const FileId in = tree_entry(tree, 0)->id;
    struct stat about;
    return !fstat(folder, &about) && about.st_dev == in.device && about.st_ino == in.inode;
}

/* Opens the next folder of a path, and steps past its name. Closes the last. Gives -1 on failure.
 */
static int step_down(int folder, char **path)
{
    char *end = strchrnul(*path + strspn(*path, "/"), '/');
    const char after = *end;
    *end = '\0';
    const int next = openat(folder, *path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    *end = after;
    *path = end + strspn(end, "/");
    if (folder != AT_FDCWD)
        close(folder);
    return next;
}

/* A path starts at IN, or passes through it, as those that `find IN` prints do. */
static size_t locate(const Tree *tree, char *path)
{
    size_t index = *path == '/' ? NOT_FOUND : descend(tree, path);
    int folder = AT_FDCWD;
    while (index == NOT_FOUND && *path && (folder = step_down(folder, &path)) >= 0)
        if (is_in(tree, folder))
            index = descend(tree, path);
    if (folder >= 0)
        close(folder);
    return index;
}

static char *trim(char *path)
{
    path += strspn(path, " \t");
    for (size_t length = strlen(path); length && strchr(" \t", path[length - 1]);)
        path[--length] = '\0';
    return path;
}

/* A spreadsheet ends each row with the separators of its empty columns. */
static char *drop_empty_cells(char *path)
{
    for (size_t length = strlen(path); length && strchr(",;", path[length - 1]);)
        path[--length] = '\0';
    return path;
}

/* As in CSV, where a quote within the quotes is doubled. */
static char *unquote(char *path)
{
    const size_t length = strlen(path);
    if (length < 2 || path[0] != '"' || path[length - 1] != '"')
        return path;
    path[length - 1] = '\0';
    char *to = path;
    for (const char *from = path + 1; *from; from += from[0] == '"' && from[1] == '"' ? 2 : 1)
        *to++ = *from;
    *to = '\0';
    return path;
}

/* Blanks and quotes around a path are dropped, unless a file really has them in its name. */
static imgpipe_status take_path(Tree *tree, char *path)
{
    static char *(*const cleanings[])(char *) = {trim, drop_empty_cells, unquote, trim};
    size_t index = locate(tree, path);
    for (size_t i = 0; i < COUNT_OF(cleanings) && index == NOT_FOUND; i++) {
        path = cleanings[i](path);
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
    TRY(text_file_read(list_path, SIZE_MAX, list));

    char *path = (char *)list->data, *const list_end = path + list->size;
    const char *separators = memchr(list->data, '\0', list->size) ? "" : "\r\n";
    for (char *end; path < list_end; path = end + 1) {
        end = path + strcspn(path, separators);
        *end = '\0';
        TRY(take_path(tree, path));
    }
    return IMGPIPE_OK;
}

/* Only the path under IN decides, so that other files, or a move of IN, change nothing. */
static int shard_of(const Tree *tree, size_t index, Shard shard)
{
    const char *name = path_name(tree_name(tree, index));
    uint64_t hash = shard.keeps_samples ? hash_bytes(HASH_START, name, strcspn(name, "."))
                                        : hash_text(HASH_START, name);
    while ((index = tree_entry(tree, index)->parent))
        hash = hash_text(hash, tree_name(tree, index));
    /* FNV's low bits are poor, and its high ones take a few rounds to fill. */
    return (int)((hash_number(HASH_START, hash) >> 32) % (uint64_t)shard.count);
}

static imgpipe_status mark_if_output(Tree *tree, size_t index, Buffer *path)
{
    TreeEntry *entry = tree_entry(tree, index);
    const char *name = tree_name(tree, index);
    const bool has_state =
        entry->kind == ENTRY_FOLDER && tree_find(tree, index, STATE_FOLDER, false);
    const bool is_container =
        entry->kind == ENTRY_FILE && (tar_is_name(name) || filetype_of_path(name) == FILE_PDF);
    if (!has_state && !is_container)
        return IMGPIPE_OK;
    TRY(tree_input_path(tree, index, path));
    if (has_state ? journal_exists(buffer_text(path)) : ownership_has_mark(buffer_text(path)))
        entry->kind = ENTRY_OUTPUTS;
    return IMGPIPE_OK;
}

imgpipe_status select_mark_outputs(Tree *tree)
{
    Buffer path = {0};
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 1; i < tree->walked && !status; i++) {
        TreeEntry *entry = tree_entry(tree, i);
        if (tree_entry(tree, entry->parent)->kind == ENTRY_OUTPUTS)
            entry->kind = ENTRY_OUTPUTS;
        else
            status = mark_if_output(tree, i, &path);
    }
    buffer_free(&path);
    return status;
}

imgpipe_status select_entries(Tree *tree, const Options *options, size_t *taken)
{
    Buffer list = {0};
    const imgpipe_status status =
        options->files_from ? take_listed(tree, options->files_from, &list) : IMGPIPE_OK;
    buffer_free(&list);

    *taken = 0;
    for (size_t i = 0; i < tree->count; i++) {
        TreeEntry *entry = tree_entry(tree, i);
        entry->is_taken = entry->kind != ENTRY_FOLDER &&
                          tree_entry(tree, entry->parent)->kind != ENTRY_OUTPUTS &&
                          (entry->is_taken || !options->files_from) &&
                          shard_of(tree, i, options->shard) == options->shard.index;
        *taken += entry->is_taken;
    }
    return status;
}

static bool has_images(const Tree *tree, const Options *options)
{
    /* A shard may be empty while the others have files. */
    for (size_t i = 0; i < tree->count; i++)
        if ((tree_entry(tree, i)->is_taken || options->shard.count > 1) && tree_is_image(tree, i))
            return true;
    return false;
}

imgpipe_status select_conclude(const Tree *tree, const Options *options, Events *events,
                               bool interrupted)
{
    const char *in = tree_name(tree, 0);
    const char *lack = options->files_from ? "the list names no image in it" : "no images found";
    const bool is_empty = !interrupted && !events->counts[VERDICT_OK] && !has_images(tree, options);
    if (is_empty)
        events_warn_of_run(events, in, lack);
    events_summary(events);
    TRY(events_result(events, interrupted, IMGPIPE_ERROR_FILES));
    return is_empty && options->strict ? fail(IMGPIPE_ERROR_FILES, "%s: %s (--strict)", in, lack)
                                       : IMGPIPE_OK;
}
