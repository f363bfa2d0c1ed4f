/* The folder sink's part that gathers a file's pages. None is stored before all are sound. */
#include <stdlib.h>

#include "src/codec/metadata/keep.h"
#include "src/engine/output/container.h"
#include "src/engine/output/folder_sink.h"

static FileType file_type(const FolderSink *self, const Item *item, int i)
{
    const Item *file = item_is_page(item) ? item->parent : item;
    return naming_type(&self->namings[i], file->probe.type);
}

imgpipe_status paging_check(const FolderSink *self, const Item *file)
{
    for (int i = 1; i < self->count && file->probe.type == FILE_PDF; i++) {
        const FileType first = file_type(self, file, 0), own = file_type(self, file, i);
        if ((own == FILE_PDF) != (first == FILE_PDF) || (own == FILE_TIFF) != (first == FILE_TIFF))
            return fail(IMGPIPE_ERROR_UNSUPPORTED,
                        "a PDF's variants must be all PDF, all TIFF, or all of other formats");
    }
    return IMGPIPE_OK;
}

/* As with files, a JPEG stays one unless it becomes a mask. If nothing changes it, it is not coded
 * again. */
static FileType coding_in_pdf(const Naming *naming, const Item *item)
{
    const imgpipe_shape shape = item->outputs[naming->output].shape;
    if (naming->makes_mask || !pdf_is_jpeg(&item->probe) ||
        imax(shape.width, shape.height) > filetype_traits(FILE_JPEG)->max_side)
        return FILE_PDF_PAGE;
    const CodecOptions *codec = naming->codec;
    const bool is_untouched = !*pipeline_text(naming->pipeline, naming->output) &&
                              !codec->quality && !codec->chroma && !codec->progressive &&
                              item->probe.type == FILE_JPEG;
    return is_untouched && pdf_takes_jpeg(&item->probe) ? FILE_UNKNOWN : FILE_JPEG;
}

/* FILE_UNKNOWN leaves the pixels for add_page. A TIFF's pages are encoded onto its end there. */
FileType paging_type(const FolderSink *self, const Item *item, int i)
{
    const FileType type = file_type(self, item, i);
    if (type == FILE_PDF && !item->parts && (item->header.pages == 1 || item_is_page(item)))
        return coding_in_pdf(&self->namings[i], item);
    return item_is_page(item) && type == FILE_TIFF ? FILE_UNKNOWN : type;
}

/* A book goes to the disk page by page. Other files' pages stay in memory. */
static imgpipe_status open_containers(FolderSink *self, Item *file)
{
    const FileType type = file_type(self, file, 0);
    const bool is_book = type == FILE_PDF || (file->probe.type == FILE_PDF && type != FILE_TIFF);
    if (file->outputs->container || !is_book)
        return IMGPIPE_OK;
    if (file->parts && !packing_holder(self, file))
        return folder_sink_begin(self, file);
    for (int i = 0; i < self->count && type == FILE_PDF; i++) {
        TRY(container_new(type, self->sink.is_dry, &file->outputs[i].container));
        container_hold(file->outputs[i].container);
    }
    return IMGPIPE_OK;
}

static imgpipe_status add_to_pdf(Container *pdf, Item *page, int i)
{
    Output *output = &page->outputs[i];
    pdf->count++;
    if (pdf->is_dry)
        return IMGPIPE_OK;
    /* A JPEG with a flaw is not passed on. */
    if (!output->type && (warnings_text(&page->remarks.warnings) || !page->bytes.data)) {
        output->type = FILE_JPEG;
        TRY(output_encode(output));
    }
    PdfSheet sheet = {page->probe, .margins = page->margins};
    keep_resolution(output->options, &output->image.metadata, &sheet.x_dpi, &sheet.y_dpi);
    if (output->type)
        sheet = (PdfSheet){{output->bytes.data, output->bytes.size, .type = output->type},
                           output->x_dpi,
                           output->y_dpi,
                           page->margins};
    else
        output->encoder = "copy";
    if (item_is_page(page) && page->parent->probe.type == FILE_PDF && !output->options->dpi) {
        sheet.x_dpi *= page->trace.scales[i][0]; /* it keeps its size */
        sheet.y_dpi *= page->trace.scales[i][1];
    }
    return pdf_add_page(&pdf->pdf, &sheet);
}

static imgpipe_status add_page(const FolderSink *self, Item *page, Output *file, int i)
{
    Output *own = &page->outputs[i];
    Container *container = file->container;
    if (container && container->type == FILE_PDF)
        return add_to_pdf(container, page, i);
    if (!own->type && !self->sink.is_dry) {
        codec_warn_of_losses(own->options, &own->image, file->type, &page->remarks.warnings);
        return codec_encode(own->options, &own->image, file->type, &file->bytes, &own->encoder);
    }
    if (!own->type)
        return IMGPIPE_OK;
    TRY(container ? spool_write(&container->spool, own->bytes.data, own->bytes.size)
                  : buffer_append(&file->bytes, own->bytes.data, own->bytes.size));
    const size_t end = container ? (size_t)container->spool.size : file->bytes.size;
    return buffer_append(&file->ends, &end, sizeof(end));
}

static imgpipe_status take_page(FolderSink *self, Item *page, Item *file)
{
    if (self->namings->whole == FILE_PDF)
        file = self->whole;
    else
        TRY(open_containers(self, file));
    for (int i = 0; i < self->count; i++)
        TRY(add_page(self, page, &file->outputs[i], i));
    return IMGPIPE_OK;
}

imgpipe_status paging_put(FolderSink *self, Item *item)
{
    if (item_is_page(item))
        return take_page(self, item, item->parent);
    if (item->is_copy || file_type(self, item, 0) != FILE_PDF)
        return IMGPIPE_OK;
    if (!item->parts)
        TRY(take_page(self, item, item));
    for (Output *output = item->outputs; output < item->outputs + self->count; output++)
        if (output->container && output->container->is_held) {
            TRY(container_finish(output->container, item));
            const Buffer page = output->bytes;
            output->bytes = output->container->held;
            output->container->held = page;
            container_free(output->container);
            output->container = NULL;
        }
    return IMGPIPE_OK;
}
