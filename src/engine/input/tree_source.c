#include "src/engine/input/tree_source.h"

#include <string.h>

#include "src/engine/input/select.h"

static bool next_entry(Source *source, Item *item)
{
    TreeSource *self = (TreeSource *)source;
    if (self->order) {
        const bool has_more = self->next < source->count;
        item->index = has_more ? ((const uint32_t *)self->order->data)[self->next++] : 0;
        return has_more;
    }
    while (self->next < self->tree->count && !tree_entry(self->tree, self->next)->is_taken)
        self->next++;
    item->index = self->next;
    return self->next++ < self->tree->count;
}

/* A file that is IN itself draws what it would at the top of a folder. */
static uint64_t seed_of(const TreeSource *self, const Item *item)
{
    const char *path = buffer_text(&item->path), *name = path_name(path);
    for (size_t i = item->index; (i = tree_entry(self->tree, i)->parent);)
        name -= strlen(tree_name(self->tree, i)) + 1;
    return draw_seed(self->options->seed, 0, name, filetype_stem(name, strlen(name)));
}

/* Most PDFs in a folder are documents, and no fault of the run's. */
static imgpipe_status open_pdf(const TreeSource *self, Item *item)
{
    const imgpipe_status status =
        pdf_pages_open(item, tree_is_piped(self->tree) ? &self->tree->piped : NULL);
    const bool is_fault = status == IMGPIPE_ERROR_IO || status == IMGPIPE_ERROR_MEMORY ||
                          (status == IMGPIPE_ERROR_DAMAGED && self->options->fails_damaged_pdfs);
    if (status && (!item->index || is_fault))
        return status;
    item->seed = seed_of(self, item);
    if (status) {
        item->verdict = VERDICT_SKIPPED;
        warnings_add(&item->remarks.warnings, "skipped: %s", imgpipe_error());
    }
    return strict_check(self->options, &item->remarks.warnings);
}

static imgpipe_status read_entry(Source *source, Item *item, size_t limit)
{
    const TreeSource *self = (const TreeSource *)source;
    const Tree *tree = self->tree;
    struct stat about;

    /* A file that is not called an image may be a huge video, so look at its start first. */
    const bool is_called_image = item->index && tree_is_called_image(tree, item->index) &&
                                 !options_copies(self->options, tree_name(tree, item->index));
    const size_t first = is_called_image ? limit : TAR_BLOCK_SIZE;
    TRY(tree_read(tree, item->index, first, &item->path, &item->bytes, &about));
    item->stamp = stamp_of(&about, 0);
    const FileType type = tree_type(tree, item->index, &item->bytes);
    item->is_copy = type == FILE_COPIED && self->keeps_others;
    item->probe.type = type >= FILE_TAR || type == FILE_PDF ? type : FILE_UNKNOWN;
    if (type == FILE_PDF)
        return limit < SIZE_MAX ? IMGPIPE_OK : open_pdf(self, item);
    if (type == FILE_TAR)
        return limit < SIZE_MAX ? IMGPIPE_OK
                                : members_open(item, tree_is_piped(tree) ? &tree->piped : NULL,
                                               self->options, self->keeps_others);
    if (type == FILE_COPIED) {
        item->verdict = VERDICT_SKIPPED;
        return IMGPIPE_OK;
    }
    if (tree_entry(tree, item->index)->kind != ENTRY_FILE ||
        (!type && !tree_is_called_image(tree, item->index))) {
        item->verdict = VERDICT_SKIPPED;
        tree_explain_skip(tree, item->index, &item->remarks.warnings);
        return strict_check(self->options, &item->remarks.warnings);
    }
    if (first < limit)
        TRY(tree_read(tree, item->index, limit, &item->path, &item->bytes, &about));
    item->stamp = stamp_of(&about, 0);
    item->seed = seed_of(self, item);
    return IMGPIPE_OK;
}

imgpipe_status tree_source_open(TreeSource *self, Tree *tree, const Options *options)
{
    *self = (TreeSource){{next_entry, .read = read_entry}, tree, .options = options};
    tree->options = options;
    return select_entries(tree, options, &self->source.count);
}
