#include "src/diff/pairs.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "src/base/common.h"
#include "src/base/error.h"
#include "src/diff/scan.h"
#include "src/engine/output/journal.h"

/* What an entry's children need to know of it. */
typedef struct Folder {
    uint32_t twin; /* in the other tree, or NO_ENTRY */
    bool is_left_out;
} Folder;

static bool is_absent(const char *path)
{
    struct stat about;
    return !path_is_standard_stream(path) && lstat(path, &about) && errno == ENOENT;
}

static bool is_folder(const Tree *tree, size_t index)
{
    return index < tree->count && tree_entry(tree, index)->kind == ENTRY_FOLDER;
}

static bool is_file(const Tree *tree, size_t index)
{
    return index < tree->count && (tree_entry(tree, index)->kind == ENTRY_FILE ||
                                   tree_entry(tree, index)->kind == ENTRY_UNREADABLE);
}

/* A run skips the formats that imgpipe does not know. A gate must not let them change unseen. */
static bool is_foreign_image(const Tree *tree, size_t index)
{
    static const char *const extensions[] = {".dds",  ".exr", ".hdr", ".ico", ".ktx",
                                             ".ktx2", ".pam", ".pcx", ".pfm", ".psd",
                                             ".qoi",  ".ras", ".tga"};
    const char *dot = is_file(tree, index) ? strrchr(tree_name(tree, index), '.') : NULL;
    for (size_t i = 0; dot && i < COUNT_OF(extensions); i++)
        if (!strcasecmp(dot, extensions[i]))
            return true;
    return false;
}

static bool is_image(const Tree *tree, size_t index)
{
    return tree_is_image(tree, index) || is_foreign_image(tree, index) ||
           (entry_is_pdf(tree, index) && !scan_check(tree, index));
}

static imgpipe_status walk_both(Pairs *pairs, const char *out, bool may_be_new,
                                const atomic_bool *stop)
{
    const char *const *roots = pairs->roots;
    Tree *trees = pairs->trees;
    if (path_is_standard_stream(roots[SIDE_EXPECTED]) &&
        path_is_standard_stream(roots[SIDE_ACTUAL]))
        return fail(IMGPIPE_ERROR_ARGUMENT, "only one of the two images can come from stdin");
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (!is_absent(roots[side]))
            TRY(tree_walk_beside(&trees[side], roots[side], roots[!side], out, stop));

    for (Side side = 0; side < SIDE_COUNT; side++) {
        const bool is_new = may_be_new && side == SIDE_EXPECTED && trees[!side].count;
        if (!trees[side].count && !is_new && !is_file(&trees[!side], 0))
            return fail(IMGPIPE_ERROR_IO, "%s: no such file or folder%s", roots[side],
                        side == SIDE_EXPECTED && trees[!side].count
                            ? "; on a first run, --update makes it"
                            : "");
        if (is_file(&trees[side], 0) && is_folder(&trees[!side], 0))
            return fail(IMGPIPE_ERROR_ARGUMENT,
                        "%s is a file and %s a folder; give two files or two folders", roots[side],
                        roots[!side]);
    }
    return IMGPIPE_OK;
}

/* Gives NO_ENTRY if there is none. */
static uint32_t find_in(const Tree *tree, uint32_t folder, const char *name, bool any_extension)
{
    const size_t found = folder == NO_ENTRY ? 0 : tree_find(tree, folder, name, any_extension);
    return found ? (uint32_t)found : NO_ENTRY;
}

static imgpipe_status add_pair(Pairs *pairs, Side side, uint32_t index, uint32_t twin,
                               uint32_t twin_folder)
{
    const Tree *own = &pairs->trees[side], *other = &pairs->trees[!side];
    /* A file is the twin only of a file, and whatever is skipped only of its like. */
    if (twin != NO_ENTRY && (is_folder(other, twin) || is_file(other, twin) != is_file(own, index)))
        twin = NO_ENTRY;
    if (twin != NO_ENTRY && side == SIDE_ACTUAL)
        return IMGPIPE_OK; /* it was added with its twin */

    Pair pair = {.is_image = is_image(own, index) || (twin != NO_ENTRY && is_image(other, twin))};
    pair.entries[side] = index;
    pair.entries[!side] = twin;
    const uint32_t namesake =
        twin == NO_ENTRY ? find_in(other, twin_folder, tree_name(own, index), true) : NO_ENTRY;
    if (is_file(other, namesake) &&
        !tree_find(own, tree_entry(own, index)->parent, tree_name(other, namesake), false))
        pair.namesake = namesake;
    TRY(buffer_append(&pairs->list, &pair, sizeof(pair)));
    pairs->count++;
    return IMGPIPE_OK;
}

/* A folder comes before its entries, so one pass will do. */
static imgpipe_status add_side(Pairs *pairs, Side side, Folder *folders)
{
    const Tree *own = &pairs->trees[side], *other = &pairs->trees[!side];
    folders[0] = (Folder){.twin = other->count ? 0 : NO_ENTRY};
    if (is_file(own, 0))
        return add_pair(pairs, side, 0, folders[0].twin, NO_ENTRY);
    for (uint32_t i = 1; i < own->count; i++) {
        const Folder parent = folders[tree_entry(own, i)->parent];
        const char *name = tree_name(own, i);
        folders[i] = (Folder){find_in(other, parent.twin, name, false),
                              parent.is_left_out || !strcmp(name, PICTURES_FOLDER)};
        if (!is_folder(own, i) && !parent.is_left_out && strcmp(name, STATE_FOLDER) != 0)
            TRY(add_pair(pairs, side, i, folders[i].twin, parent.twin));
    }
    return IMGPIPE_OK;
}

imgpipe_status pairs_find(Pairs *pairs, const char *out, bool may_be_new, const atomic_bool *stop)
{
    TRY(walk_both(pairs, out, may_be_new, stop));
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Folder *folders = calloc(pairs->trees[side].count + 1, sizeof(*folders));
        const imgpipe_status status = folders ? add_side(pairs, side, folders) : fail_memory();
        free(folders);
        TRY(status);
    }
    for (size_t i = 0; i < pairs->count; i++)
        if (pairs_at(pairs, i)->is_image)
            return IMGPIPE_OK;
    return fail(IMGPIPE_ERROR_ARGUMENT, "there are no images in %s or in %s",
                pairs->roots[SIDE_EXPECTED], pairs->roots[SIDE_ACTUAL]);
}

void pairs_free(Pairs *pairs)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        tree_free(&pairs->trees[side]);
    buffer_free(&pairs->list);
}

bool pairs_have_one_root(const Pairs *pairs)
{
    struct stat about[SIDE_COUNT];
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (path_is_standard_stream(pairs->roots[side]) ? fstat(STDIN_FILENO, &about[side])
                                                        : stat(pairs->roots[side], &about[side]))
            return false;
    return about[0].st_dev == about[1].st_dev && about[0].st_ino == about[1].st_ino;
}

imgpipe_status pairs_spare(const void *pairs, const char *path)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Tree *tree = &((const Pairs *)pairs)->trees[side];
        if (tree->count && tree_holds(tree, path))
            return fail(IMGPIPE_ERROR_IO, "%s is being compared", path);
    }
    return IMGPIPE_OK;
}

imgpipe_status spare_any_file(const void *nothing, const char *path)
{
    (void)nothing;
    return fail(IMGPIPE_ERROR_IO, "%s exists, but was not compared", path);
}

static imgpipe_status path_under(const Pairs *pairs, const Pair *pair, const char *root,
                                 Buffer *path)
{
    const Side side = pair_has(pair, SIDE_EXPECTED) ? SIDE_EXPECTED : SIDE_ACTUAL;
    return tree_path(&pairs->trees[side], root, pair->entries[side], path);
}

imgpipe_status pair_path(const Pairs *pairs, const Pair *pair, Side side, Buffer *path)
{
    return path_under(pairs, pair, pairs->roots[side], path);
}

imgpipe_status pair_name(const Pairs *pairs, const Pair *pair, Buffer *name)
{
    TRY(path_under(pairs, pair, "", name));
    if (name->size) {
        memmove(name->data, name->data + 1, name->size--); /* the slash after the empty root */
        return IMGPIPE_OK;
    }
    const Side side =
        path_is_standard_stream(pairs->roots[SIDE_ACTUAL]) ? SIDE_EXPECTED : SIDE_ACTUAL;
    return buffer_printf(name, "%s", path_name(pairs->roots[side]));
}

/* Two files go by their paths as they were typed, less any number of folders at the start. */
static imgpipe_status list_tails(const Pairs *pairs, Buffer *names)
{
    for (Side side = 0; side < SIDE_COUNT; side++)
        for (const char *tail = pairs->roots[side]; *tail; tail += strspn(tail, "/")) {
            TRY(buffer_append(names, &(ImageName){tail, 0}, sizeof(ImageName)));
            tail += strcspn(tail, "/");
        }
    return IMGPIPE_OK;
}

static imgpipe_status list_paths(const Pairs *pairs, Buffer *names, Buffer *texts, Buffer *name)
{
    for (size_t i = 0; i < pairs->count; i++) {
        if (!pairs_at(pairs, i)->is_image)
            continue;
        TRY(pair_name(pairs, pairs_at(pairs, i), name));
        TRY(buffer_append(texts, name->data, name->size + 1));
        TRY(buffer_append(names, &(ImageName){NULL, i}, sizeof(ImageName)));
    }
    ImageName *next = (ImageName *)names->data; /* now that the texts no longer move */
    for (size_t at = 0; at < texts->size; at += strlen(buffer_text(texts) + at) + 1)
        next++->path = buffer_text(texts) + at;
    return IMGPIPE_OK;
}

bool pairs_are_two_files(const Pairs *pairs)
{
    return is_file(&pairs->trees[SIDE_EXPECTED], 0) || is_file(&pairs->trees[SIDE_ACTUAL], 0);
}

imgpipe_status pairs_match(const Pairs *pairs, DiffRules *rules)
{
    Buffer names = {0}, texts = {0}, name = {0};
    imgpipe_status status = pairs_are_two_files(pairs) ? list_tails(pairs, &names)
                                                       : list_paths(pairs, &names, &texts, &name);
    if (!status)
        status = rules_match(rules, (ImageName *)names.data, names.size / sizeof(ImageName),
                             pairs->count);
    buffer_free(&names);
    buffer_free(&texts);
    buffer_free(&name);
    return status;
}
