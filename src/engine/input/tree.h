/* The list of what is under IN: 48 bytes and its own name for each file, however deep it lies. */
#ifndef ENGINE_TREE_H
#define ENGINE_TREE_H

#include <stdatomic.h>
#include <stdbool.h>

#include "src/base/file.h"
#include "src/base/warnings.h"
#include "src/engine/options.h"

typedef struct FileId {
    uint64_t device, inode;
} FileId;

typedef enum EntryKind {
    ENTRY_FILE,
    ENTRY_FOLDER,
    ENTRY_SKIPPED,    /* hidden, special, or a link to a folder that it is in */
    ENTRY_OUTPUTS,    /* an earlier run's OUT that is to be skipped, or anything in it */
    ENTRY_UNREADABLE, /* a folder that can't be listed, or whatever can't be looked at */
    ENTRY_MISSING     /* asked for, but not under IN; its name is its whole path */
} EntryKind;

typedef struct TreeEntry {
    FileId id;
    size_t name;     /* an offset in the tree's names */
    uint32_t parent; /* an index in the tree's entries */
    uint16_t error;  /* errno, for ENTRY_UNREADABLE */
    uint8_t kind;
    bool is_taken; /* this run is to deal with it; never so for a folder */
} TreeEntry;

/* TreeEntry 0 is IN itself. The entries of a folder lie together, sorted, with namesakes adjacent.
 */
typedef struct Tree {
    Buffer entries, names, sorted_ids;
    Buffer piped;           /* the bytes of entry 0, if IN is stdin; of a tar file only the first */
    const Options *options; /* of the run that takes its entries, if any */
    size_t count;
    size_t walked; /* the entries before any ENTRY_MISSING */
} Tree;

/* Follows links, and leaves out the folder `out`, if any. Free the tree even if this fails. */
imgpipe_status tree_walk(Tree *tree, const char *in, const char *out, const atomic_bool *stop);

/* Also leaves out the tree `other`, where that lies inside this one. */
imgpipe_status tree_walk_beside(Tree *tree, const char *in, const char *other, const char *out,
                                const atomic_bool *stop);

/* Fails if the path, which may be NULL, leads to IN itself. */
imgpipe_status tree_check_output(const Tree *tree, const char *out);

void tree_free(Tree *tree);

/* Sets `path` to the text of an entry's path, with `root` in the place of IN. */
imgpipe_status tree_path(const Tree *tree, const char *root, size_t index, Buffer *path);

/* The entry of that name in a folder, or 0. With `any_extension`, a namesake will do. */
size_t tree_find(const Tree *tree, size_t folder, const char *name, bool any_extension);

imgpipe_status tree_add_missing(Tree *tree, const char *path);

/* Sets `path` to an entry's path, and reads up to `limit` bytes of it. */
imgpipe_status tree_read(const Tree *tree, size_t index, size_t limit, Buffer *path, Buffer *bytes,
                         struct stat *about);

/*
 * The type that an entry's first bytes show. One that is not called an image must prove more. To a
 * run, it may also be FILE_PDF, FILE_TAR or FILE_COPIED.
 */
FileType tree_type(const Tree *tree, size_t index, const Buffer *start);

/* The same, and reads those bytes; FILE_UNKNOWN also if that fails. */
FileType tree_content(const Tree *tree, size_t index);

/* Whether an entry is called an image, starts like one, or can't be read and so may be one. */
bool tree_is_image(const Tree *tree, size_t index);

/* Adds a warning if an entry that is no image may be missed all the same. */
void tree_explain_skip(const Tree *tree, size_t index, Warnings *warnings);

/* Whether a folder or file lies inside the tree, or will when it is made. */
bool tree_surrounds(const Tree *tree, const char *path);

/* Whether the path leads to one of the tree's files. */
bool tree_holds(const Tree *tree, const char *path);

/* Lists the taken entries' indices as uint32_t, in the natural order of their paths: 2 before 10.
 */
imgpipe_status tree_sort_naturally(const Tree *tree, Buffer *indices);

/* Whether two entries share a folder, and their names differ only in image extensions. */
bool tree_are_namesakes(const Tree *tree, size_t a, size_t b);

static inline TreeEntry *tree_entry(const Tree *tree, size_t index)
{
    return (TreeEntry *)tree->entries.data + index;
}

static inline const char *tree_name(const Tree *tree, size_t index)
{
    return (const char *)tree->names.data + tree_entry(tree, index)->name;
}

/* By its extension, or by the user, who gave it as IN. */
static inline bool tree_is_called_image(const Tree *tree, size_t index)
{
    return !index || filetype_is_image_name(tree_name(tree, index));
}

static inline bool tree_is_piped(const Tree *tree)
{
    return path_is_standard_stream(tree_name(tree, 0));
}

static inline imgpipe_status tree_input_path(const Tree *tree, size_t index, Buffer *path)
{
    const bool is_apart = tree_entry(tree, index)->kind == ENTRY_MISSING;
    return tree_path(tree, tree_name(tree, is_apart ? index : 0), is_apart ? 0 : index, path);
}

#endif
