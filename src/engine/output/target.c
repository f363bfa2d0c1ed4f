/* The name of an input's output, which must be no other input's. */
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/file.h"
#include "src/codec/tar/tar.h"
#include "src/engine/output/naming.h"

/* An input's bid for a name in the output folder. */
typedef struct Bid {
    size_t index;
    Buffer name;           /* empty if the input has no output */
    const char *extension; /* the new one; NULL if the name is kept */
    bool clashes, clashed;
} Bid;

static imgpipe_status bid_first(const Naming *naming, size_t index, FileType content, Bid *bid)
{
    const bool piped = tree_is_piped(naming->tree);
    const char *name = piped ? "stdin" : path_name(tree_name(naming->tree, index));
    const FileType type = naming_type(naming, content);
    const bool keeps_type = type == content && !naming->format && !piped;
    if (type == FILE_TAR ? tar_is_name(name)
                         : type == FILE_COPIED || type == filetype_of_path(name) || keeps_type)
        return buffer_printf(&bid->name, "%s", name);
    bid->extension = filetype_traits(type)->extensions[0];
    return buffer_printf(&bid->name, "%.*s.%s", (int)filetype_stem(name, strlen(name)), name,
                         bid->extension);
}

/* "a.png" becomes "a.jpg.png", and if that is taken too, "a.jpg.png.png". */
static imgpipe_status bid_again(const char *input_name, Bid *bid)
{
    if (!bid->clashed) {
        bid->name.size = 0;
        TRY(buffer_printf(&bid->name, "%s", input_name));
    }
    bid->clashed = true;
    return buffer_printf(&bid->name, ".%s", bid->extension);
}

/* A file that can't be read bids by its extension, so that mending it renames no other output. */
static imgpipe_status bid_for_namesake(const Naming *naming, size_t index, Bid *bid)
{
    const Tree *tree = naming->tree;
    const EntryKind kind = tree_entry(tree, index)->kind;
    if (kind == ENTRY_FOLDER)
        return buffer_printf(&bid->name, "%s", tree_name(tree, index));
    if (kind == ENTRY_SKIPPED || kind == ENTRY_OUTPUTS)
        return IMGPIPE_OK;

    FileType content = tree_content(tree, index);
    if (!content)
        content = filetype_of_path(tree_name(tree, index));
    return content ? bid_first(naming, index, content, bid) : IMGPIPE_OK;
}

static bool are_one_name(const Naming *naming, const char *a, const char *b)
{
    return a && b && (naming->fold ? casefold_equal(naming->fold, a, b) : !strcmp(a, b));
}

static bool are_rivals(const Naming *naming, const Bid *a, const Bid *b)
{
    return a != b && are_one_name(naming, buffer_text(&a->name), buffer_text(&b->name));
}

/*
 * Marks the bids that must give way: those with a new extension whose name is another's too. That
 * is no help to inputs whose own names are one.
 */
static bool mark_clashes(const Naming *naming, Bid *bids, size_t count)
{
    bool any = false;
    for (Bid *bid = bids; bid < bids + count; bid++) {
        bid->clashes = false;
        for (const Bid *other = bids; other < bids + count && bid->extension; other++)
            if (are_rivals(naming, bid, other) &&
                !are_one_name(naming, tree_name(naming->tree, bid->index),
                              tree_name(naming->tree, other->index)))
                any = bid->clashes = true;
    }
    return any;
}

/* An entry whose output could get this name in the mirror of a folder, or 0. */
static size_t find_namesake(const Naming *naming, size_t folder, const char *name)
{
    if (!naming->fold)
        return tree_find(naming->tree, folder, name, true);
    size_t count;
    const Folded *found = casefold_find(naming->fold, folder, name, &count);
    return count ? found->index : 0;
}

/* Where OUT ignores case, "a.png" after "A.png" becomes "a~2.png". */
static imgpipe_status bid_with_number(const Naming *naming, const Bid *bids, size_t count, Bid *own)
{
    const Tree *tree = naming->tree;
    size_t number = 1;
    for (const Bid *other = bids; other < bids + count; other++)
        number += are_rivals(naming, own, other) &&
                  (other < own || tree_entry(tree, other->index)->kind == ENTRY_FOLDER);
    if (number == 1)
        return IMGPIPE_OK;

    const char *name = buffer_text(&own->name);
    const size_t base = filetype_base(name);
    Buffer numbered = {0};
    TRY(buffer_printf(&numbered, "%.*s~%zu%s", (int)base, name, number, name + base));
    buffer_free(&own->name);
    own->name = numbered;
    own->clashed = true;
    const size_t rival =
        find_namesake(naming, tree_entry(tree, own->index)->parent, buffer_text(&numbered));
    return rival ? fail(IMGPIPE_ERROR_ARGUMENT,
                        "the output ignores case, so it and %s would get one name; rename either",
                        tree_name(tree, rival))
                 : IMGPIPE_OK;
}

static imgpipe_status settle(const Naming *naming, FileType content, Bid *bids, size_t count,
                             Bid *own)
{
    for (Bid *bid = bids; bid < bids + count; bid++)
        TRY(bid == own ? bid_first(naming, bid->index, content, bid)
                       : bid_for_namesake(naming, bid->index, bid));
    while (mark_clashes(naming, bids, count))
        for (Bid *bid = bids; bid < bids + count; bid++)
            if (bid->clashes)
                TRY(bid_again(tree_name(naming->tree, bid->index), bid));
    return bid_with_number(naming, bids, count, own);
}

/* Gives an empty bid for an entry and for each namesake, in the tree's order, or NULL. */
static Bid *gather_namesakes(const Naming *naming, size_t index, size_t *count)
{
    const Tree *tree = naming->tree;
    const Folded *folded = NULL;
    size_t first = index, end = index + 1;
    while (first > 0 && tree_are_namesakes(tree, index, first - 1))
        first--;
    while (end < tree->count && tree_are_namesakes(tree, index, end))
        end++;
    *count = end - first;
    if (naming->fold && index)
        folded = casefold_find(naming->fold, tree_entry(tree, index)->parent,
                               tree_name(tree, index), count);
    Bid *bids = calloc(*count, sizeof(*bids));
    for (size_t i = 0; bids && i < *count; i++)
        bids[i].index = folded ? folded[i].index : first + i;
    return bids;
}

static imgpipe_status place(const Naming *naming, size_t index, const Bid *bid, Target *target)
{
    target->clashed = bid->clashed;
    const size_t folder = tree_entry(naming->tree, index)->parent;
    TRY(tree_path(naming->tree, buffer_text(&naming->root), folder, &target->path));
    const bool has_slash = target->path.data[target->path.size - 1] == '/';
    return buffer_printf(&target->path, "%s%s", has_slash ? "" : "/", (const char *)bid->name.data);
}

/* A lone input's neighbours are not walked, so any of them may be an original. */
static imgpipe_status spare_neighbour(const Naming *naming, Bid *bid, Target *target)
{
    const char *input = tree_name(naming->tree, 0);
    Buffer path = {0};
    TRY(buffer_printf(&path, "%.*s%s", (int)(path_name(input) - input), input,
                      buffer_text(&bid->name)));
    const bool is_hit = paths_are_one_file(buffer_text(&path), buffer_text(&target->path));
    buffer_free(&path);
    if (!is_hit)
        return IMGPIPE_OK;
    TRY(bid_again(path_name(input), bid));
    return place(naming, 0, bid, target);
}

imgpipe_status naming_target(const Naming *naming, size_t index, FileType content, Target *target)
{
    const Tree *tree = naming->tree;
    target->type = naming_type(naming, content);
    target->clashed = target->has_namesakes = false;
    target->pages = 1;
    if (naming->out_is_file)
        return tree_path(tree, naming->out, 0, &target->path);

    /* Only namesakes can clash, so most files are named without a look at any other. */
    size_t count;
    Bid *bids = gather_namesakes(naming, index, &count), *own = bids;
    if (!bids)
        return fail_memory();
    while (own->index != index)
        own++;
    target->has_namesakes = count > 1;
    imgpipe_status status = settle(naming, content, bids, count, own);
    if (!status)
        status = place(naming, index, own, target);
    if (!status && !index && bids->extension && !tree_is_piped(tree))
        status = spare_neighbour(naming, bids, target);
    for (size_t i = 0; i < count; i++)
        buffer_free(&bids[i].name);
    free(bids);
    return status;
}

imgpipe_status target_page_path(const Target *target, int page, Buffer *path)
{
    const char *whole = buffer_text(&target->path);
    const size_t stem = filetype_stem(whole, target->path.size);
    path->size = 0;
    return target->pages == 1
               ? buffer_printf(path, "%s", whole)
               : buffer_printf(path, "%.*s-%03d%s", (int)stem, whole, page + 1, whole + stem);
}

/* Finds an entry whose output could get the name of a page, or gives 0. */
static imgpipe_status find_rival(const Naming *naming, size_t index, const Target *target,
                                 size_t *rival)
{
    Buffer path = {0};
    imgpipe_status status = IMGPIPE_OK;
    *rival = 0;
    for (int page = 0; page < target->pages && !status && !*rival; page++) {
        status = target_page_path(target, page, &path);
        if (!status)
            *rival = find_namesake(naming, tree_entry(naming->tree, index)->parent,
                                   path_name(buffer_text(&path)));
    }
    buffer_free(&path);
    return status;
}

imgpipe_status naming_number_pages(const Naming *naming, size_t index, int pages, Target *target)
{
    const Tree *tree = naming->tree;
    target->pages = pages;
    if (pages == 1)
        return IMGPIPE_OK;
    if (path_is_standard_stream(naming->out))
        return fail(IMGPIPE_ERROR_ARGUMENT,
                    "stdout can take its %d pages only as one TIFF or PDF; use --format tif or pdf",
                    pages);

    size_t rival;
    TRY(find_rival(naming, index, target, &rival));
    if (rival && !target->has_namesakes) {
        const char *path = buffer_text(&target->path);
        target->path.size = (size_t)(path_name(path) - path);
        target->clashed = true;
        TRY(buffer_printf(&target->path, "%s.%s", tree_name(tree, index),
                          filetype_traits(target->type)->extensions[0]));
        TRY(find_rival(naming, index, target, &rival));
    }
    return rival ? fail(IMGPIPE_ERROR_ARGUMENT,
                        "one of its pages and %s would get the same name; rename either",
                        tree_name(tree, rival))
                 : IMGPIPE_OK;
}
