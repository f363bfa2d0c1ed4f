#include "src/diff/scan.h"

bool entry_is_pdf(const Tree *tree, size_t index)
{
    return index < tree->count && tree_entry(tree, index)->kind == ENTRY_FILE &&
           filetype_of_path(tree_name(tree, index)) == FILE_PDF;
}

static imgpipe_status survey(OpenScan *self)
{
    Warnings losses = {0};
    Buffer info = {0};
    const imgpipe_status status = pdf_survey(self->reader, &losses, &info);
    buffer_free(&info);
    self->has_more = warnings_text(&losses) != NULL;
    return status;
}

imgpipe_status scan_check(const Tree *tree, size_t index)
{
    Buffer path = {0};
    OpenScan scan = {0};
    imgpipe_status status = tree_input_path(tree, index, &path);
    if (!status)
        status = pdf_open(buffer_text(&path), NULL, &scan.reader);
    if (!status)
        status = survey(&scan);
    pdf_close(scan.reader);
    buffer_free(&path);
    return status;
}

imgpipe_status scan_open(OpenScan *self, Item *file)
{
    /* A PDF's signature need not be at its very start. */
    const FileType content = filetype_of_content(file->bytes.data, file->bytes.size);
    if ((content ? content : filetype_of_path(buffer_text(&file->path))) != FILE_PDF)
        return IMGPIPE_OK;
    self->whole = (Probe){file->bytes.data, file->bytes.size, .type = FILE_PDF};
    TRY(pdf_open(NULL, &self->whole, &self->reader));
    return survey(self);
}

imgpipe_status scan_turn(OpenScan *self, Item *file, int page)
{
    if (self->reader)
        return pdf_extract(self->reader, page, &self->page, &file->probe, &file->margins);
    file->page = page;
    return IMGPIPE_OK;
}

void scan_close(OpenScan *self, Item *file)
{
    if (!self->reader)
        return;
    warnings_merge(&file->remarks.warnings, pdf_warnings(self->reader));
    file->probe = self->whole;
    pdf_close(self->reader);
    buffer_free(&self->page);
}
