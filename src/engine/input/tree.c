#include "src/engine/input/tree.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/base/file.h"
#include "src/base/sorted.h"
#include "src/codec/tar/tar.h"

typedef struct Walk {
    Tree *tree;
    const char *out, *other;
    const atomic_bool *stop;
    Buffer path;
} Walk;

static FileId id_of(const struct stat *about)
{
    return (FileId){about->st_dev, about->st_ino};
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(FileId));
}

/* An output has the same base as its input. */
static int compare_bases(const char *a, const char *b)
{
    const size_t a_length = filetype_base(a), b_length = filetype_base(b);
    const int order = memcmp(a, b, size_min(a_length, b_length));
    return order ? order : compare_numbers(a_length, b_length);
}

static int compare_entries(const void *a, const void *b, void *names)
{
    const char *a_name = (const char *)names + ((const TreeEntry *)a)->name;
    const char *b_name = (const char *)names + ((const TreeEntry *)b)->name;
    const int order = compare_bases(a_name, b_name);
    return order ? order : strcmp(a_name, b_name);
}

bool tree_are_namesakes(const Tree *tree, size_t a, size_t b)
{
    return a && b && size_max(a, b) < tree->walked &&
           tree_entry(tree, a)->parent == tree_entry(tree, b)->parent &&
           !compare_bases(tree_name(tree, a), tree_name(tree, b));
}

size_t tree_find(const Tree *tree, size_t folder, const char *name, bool any_extension)
{
    for (size_t first = 1, end = tree->walked; first < end;) {
        const size_t middle = first + (end - first) / 2, parent = tree_entry(tree, middle)->parent;
        int order = compare_numbers(folder, parent);
        if (!order)
            order = compare_bases(name, tree_name(tree, middle));
        if (!order && !any_extension)
            order = strcmp(name, tree_name(tree, middle));
        if (!order)
            return middle;
        if (order < 0)
            end = middle;
        else
            first = middle + 1;
    }
    return 0;
}

static imgpipe_status add(Tree *tree, TreeEntry entry, const char *name)
{
    if (tree->count == UINT32_MAX)
        return fail(IMGPIPE_ERROR_LIMIT, "there are more than 2^32 files");
    entry.name = tree->names.size;
    TRY(buffer_append(&tree->names, name, strlen(name) + 1));
    TRY(buffer_append(&tree->entries, &entry, sizeof(entry)));
    tree->count++;
    return IMGPIPE_OK;
}

imgpipe_status tree_add_missing(Tree *tree, const char *path)
{
    return add(tree, (TreeEntry){.kind = ENTRY_MISSING, .is_taken = true}, path);
}

/* Asked anew each time, since another shard may make OUT during the walk. */
static bool leads_to(const char *path, FileId id)
{
    struct stat about;
    return path && !path_is_standard_stream(path) && !stat(path, &about) &&
           about.st_dev == id.device && about.st_ino == id.inode;
}

static bool lies_in(const Tree *tree, size_t folder, FileId id)
{
    for (; compare_ids(&tree_entry(tree, folder)->id, &id);
         folder = tree_entry(tree, folder)->parent)
        if (folder == 0)
            return false;
    return true;
}

static void mark_unreadable(TreeEntry *entry)
{
    entry->kind = ENTRY_UNREADABLE;
    entry->error = (uint16_t)errno;
}

static imgpipe_status add_child(Walk *walk, size_t folder, DIR *listing, const char *name)
{
    TreeEntry entry = {.parent = (uint32_t)folder, .kind = ENTRY_SKIPPED};
    struct stat about;
    if (fstatat(dirfd(listing), name, &about, 0)) {

        const bool leads_nowhere = errno == ENOENT || errno == ELOOP;
        if (name[0] != '.' && (!leads_nowhere || filetype_is_image_name(name)))
            mark_unreadable(&entry);
        return add(walk->tree, entry, name);
    }
    entry.id = id_of(&about);
    if (S_ISDIR(about.st_mode) &&
        (leads_to(walk->out, entry.id) || leads_to(walk->other, entry.id)))
        return IMGPIPE_OK;
    if (name[0] != '.' && S_ISREG(about.st_mode))
        entry.kind = ENTRY_FILE;
    if (name[0] != '.' && S_ISDIR(about.st_mode) && !lies_in(walk->tree, folder, entry.id))
        entry.kind = ENTRY_FOLDER;
    return add(walk->tree, entry, name);
}

static imgpipe_status add_children(Walk *walk, size_t folder, DIR *listing)
{
    while (!*walk->stop) {
        errno = 0;
        const struct dirent *child = readdir(listing);
        if (!child && errno)
            mark_unreadable(tree_entry(walk->tree, folder));
        if (!child)
            return IMGPIPE_OK;
        if (strcmp(child->d_name, ".") != 0 && strcmp(child->d_name, "..") != 0)
            TRY(add_child(walk, folder, listing, child->d_name));
    }
    return fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted");
}

static imgpipe_status list_folder(Walk *walk, size_t folder)
{
    Tree *tree = walk->tree;
    TRY(tree_input_path(tree, folder, &walk->path));
    DIR *listing = opendir((const char *)walk->path.data);
    if (!listing && folder == 0)
        return fail_errno("%s", tree_name(tree, 0));
    if (!listing) {
        mark_unreadable(tree_entry(tree, folder));
        return IMGPIPE_OK;
    }
    const size_t first = tree->count;
    const imgpipe_status status = add_children(walk, folder, listing);
    closedir(listing);
    if (!status)
        qsort_r(tree_entry(tree, first), tree->count - first, sizeof(TreeEntry), compare_entries,
                tree->names.data);
    return status;
}

static imgpipe_status index_files(Tree *tree)
{
    TRY(buffer_reset(&tree->sorted_ids, tree->count * sizeof(FileId)));
    FileId *ids = (FileId *)tree->sorted_ids.data;
    for (size_t i = 0; i < tree->count; i++)
        ids[i] = tree_entry(tree, i)->id;
    tree->walked = tree->count;
    qsort(ids, tree->walked, sizeof(FileId), compare_ids);
    return IMGPIPE_OK;
}

imgpipe_status tree_check_output(const Tree *tree, const char *out)
{
    return leads_to(out, tree_entry(tree, 0)->id)
               ? fail(IMGPIPE_ERROR_ARGUMENT,
                      "%s is both the input and the output, and an input is never overwritten",
                      tree_name(tree, 0))
               : IMGPIPE_OK;
}

/* A tar file is read as it comes, and anything else now. */
static imgpipe_status read_stdin(Buffer *bytes)
{
    TRY(stream_read("-", TAR_BLOCK_SIZE, bytes));
    return tar_is_content(bytes->data, bytes->size) ? IMGPIPE_OK
                                                    : stream_read("-", SIZE_MAX, bytes);
}

imgpipe_status tree_walk_beside(Tree *tree, const char *in, const char *other, const char *out,
                                const atomic_bool *stop)
{
    Walk walk = {tree, out, other, .stop = stop};
    const bool piped = path_is_standard_stream(in);
    struct stat about;
    if (piped ? fstat(STDIN_FILENO, &about) : stat(in, &about))
        return fail_errno("%s", in);
    if (piped && isatty(STDIN_FILENO))
        return fail(IMGPIPE_ERROR_ARGUMENT, "stdin is a terminal; pipe an image into it");
    if (piped && read_stdin(&tree->piped))
        return fail(IMGPIPE_ERROR_IO, "stdin %s", imgpipe_error());

    const TreeEntry root = {id_of(&about),
                            .kind = S_ISDIR(about.st_mode) ? ENTRY_FOLDER : ENTRY_FILE};
    TRY(add(tree, root, in));
    TRY(tree_check_output(tree, out));

    /* The list is its own queue of folders, so no depth of tree can exhaust the stack. */
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; !status && i < tree->count; i++)
        if (tree_entry(tree, i)->kind == ENTRY_FOLDER)
            status = list_folder(&walk, i);
    buffer_free(&walk.path);
    return status ? status : index_files(tree);
}

imgpipe_status tree_walk(Tree *tree, const char *in, const char *out, const atomic_bool *stop)
{
    return tree_walk_beside(tree, in, NULL, out, stop);
}

void tree_free(Tree *tree)
{
    buffer_free(&tree->entries);
    buffer_free(&tree->names);
    buffer_free(&tree->sorted_ids);
    buffer_free(&tree->piped);
}

imgpipe_status tree_path(const Tree *tree, const char *root, size_t index, Buffer *path)
{
    size_t root_length = strlen(root);
    while (index && root_length && root[root_length - 1] == '/')
        root_length--;
    size_t end = root_length;
    for (size_t i = index; i; i = tree_entry(tree, i)->parent)
        end += 1 + strlen(tree_name(tree, i));

    TRY(buffer_reset(path, end + 1));
    path->data[--path->size] = '\0';
    for (size_t i = index; i; i = tree_entry(tree, i)->parent) {
        const size_t length = strlen(tree_name(tree, i));
        end -= 1 + length;
        path->data[end] = '/';
        memcpy(path->data + end + 1, tree_name(tree, i), length);
    }
    memcpy(path->data, root, root_length);
    return IMGPIPE_OK;
}

imgpipe_status tree_read(const Tree *tree, size_t index, size_t limit, Buffer *path, Buffer *bytes,
                         struct stat *about)
{
    const TreeEntry *entry = tree_entry(tree, index);
    bytes->size = 0;
    TRY(tree_input_path(tree, index, path));
    if (entry->kind == ENTRY_MISSING)
        return fail(IMGPIPE_ERROR_IO, "listed, but not found in %s", tree_name(tree, 0));
    if (entry->kind == ENTRY_UNREADABLE) {
        errno = entry->error;
        return fail_errno("can't be read");
    }
    *about = (struct stat){0};
    if (entry->kind != ENTRY_FILE)
        return IMGPIPE_OK;
    return tree_is_piped(tree)
               ? buffer_append(bytes, tree->piped.data, size_min(tree->piped.size, limit))
               : file_read_and_stat(buffer_text(path), limit, bytes, about);
}

static bool has_id(const Tree *tree, const struct stat *about)
{
    const FileId id = id_of(about);
    return bsearch(&id, tree->sorted_ids.data, tree->walked, sizeof(id), compare_ids) != NULL;
}

bool tree_holds(const Tree *tree, const char *path)
{
    struct stat about;
    return !stat(path, &about) && !S_ISDIR(about.st_mode) && has_id(tree, &about);
}

bool tree_surrounds(const Tree *tree, const char *path)
{
    /* The walk left the path itself out, and it may not exist yet. */
    Buffer above = {0};
    struct stat about;
    bool found = !buffer_printf(&above, "%s/..", path) && !stat(buffer_text(&above), &about);
    for (size_t length = strlen(path); !found && length--;)
        if (!length || path[length - 1] == '/') {
            above.size = 0;
            found = !buffer_printf(&above, "%.*s.", (int)length, path) &&
                    !stat(buffer_text(&above), &about);
        }
    buffer_free(&above);
    return found && has_id(tree, &about);
}
