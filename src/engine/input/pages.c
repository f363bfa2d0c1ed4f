/* The pages of a file that is in memory, as items of their own. */
#include <stdlib.h>

#include "src/engine/source.h"

typedef struct PageSource {
    Source source;
    Probe probe;
} PageSource;

/* The headers are read here, since each is one step from the bookmark of the last. */
static bool next_page(Source *source, Item *item)
{
    PageSource *self = (PageSource *)source;
    if (source->taken == source->count)
        return false;
    item->index = source->parent->index;
    item->seed = source->parent->seed;
    item->hints = source->parent->hints;
    item->page = (int)source->taken;
    item->probe = self->probe;
    item_settle(item, item_inspect(item));
    self->probe = item->probe;
    return true;
}

static void close_pages(Source *source)
{
    free(source);
}

imgpipe_status pages_open(Item *file)
{
    PageSource *self = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    *self = (PageSource){
        {next_page, .close = close_pages, .count = (size_t)file->header.pages, .is_pages = true},
        file->probe};
    file->parts = &self->source;
    return IMGPIPE_OK;
}
