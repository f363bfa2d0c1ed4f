/* The pages of a scanned PDF, as items of their own. The file stays on the disk. */
#include <stdlib.h>

#include "src/engine/source.h"

typedef struct PdfSource {
    Source source;
    PdfReader *reader;
} PdfSource;

static bool next_page(Source *source, Item *item)
{
    const PdfSource *self = (const PdfSource *)source;
    if (source->taken == source->count)
        return false;
    item->index = source->parent->index;
    item->seed = source->parent->seed;
    item_settle(item, pdf_extract(self->reader, (int)source->taken, &item->bytes, &item->probe,
                                  &item->margins));
    return true;
}

static imgpipe_status conclude(Source *source, Warnings *warnings)
{
    warnings_merge(warnings, pdf_warnings(((const PdfSource *)source)->reader));
    return IMGPIPE_OK;
}

static void close_pages(Source *source)
{
    pdf_close(((PdfSource *)source)->reader);
    free(source);
}

imgpipe_status pdf_pages_open(Item *file, const Buffer *bytes)
{
    PdfSource *self = malloc(sizeof(*self));
    if (!self)
        return fail_memory();
    *self = (PdfSource){{next_page, NULL, close_pages, conclude, .is_pages = true}, NULL};
    Warnings losses = {0};
    imgpipe_status status =
        bytes ? pdf_open(NULL, &(Probe){bytes->data, bytes->size, .type = FILE_PDF}, &self->reader)
              : pdf_open(buffer_text(&file->path), NULL, &self->reader);
    if (!status)
        status = pdf_survey(self->reader, &losses, &file->pdf_info);
    if (status) {
        close_pages(&self->source);
        return status;
    }
    if (file->output_count) /* a run that only looks loses nothing */
        warnings_merge(&file->remarks.warnings, &losses);
    warnings_merge(&file->remarks.warnings, pdf_warnings(self->reader));
    file->header.pages = pdf_page_count(self->reader);
    self->source.count = (size_t)file->header.pages;
    file->parts = &self->source;
    return IMGPIPE_OK;
}
