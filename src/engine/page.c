#include "src/engine/page.h"

#include "src/ops/resolve.h"

uint64_t page_bytes_need(const Probe *probe)
{
    return probe->size + (probe->type == FILE_PNG ? size_min(probe->size, CODEC_MAX_COPY) : 0);
}

/* Turning and OpenCV take a second copy for a moment. */
uint64_t page_pixels_need(const Options *options, const Header *header)
{
    return (uint64_t)shape_size(header->shape) *
               (header->orientation > 1 || options->codec.only_opencv ? 2 : 1) +
           header->scratch;
}

imgpipe_status page_start(Page *page, const Options *options, const imgpipe_pipeline *pipeline,
                          Item *item, const Probe *probe, int number)
{
    page->item = item;
    page->probe = *probe;
    page->number = number;
    page->is_decoded = page->is_encoded = false;
    TRY(codec_inspect(&options->codec, probe, number, &page->header));
    Forecast forecast;
    TRY(pipeline_forecast(pipeline, page->header.shape, options->codec.max_pixels,
                          plan_style(options->fuse, IMGPIPE_HOST), &forecast));
    page->scratch = forecast.scratch;
    return imgpipe_output_shape(pipeline, page->header.shape, &page->output);
}

imgpipe_status page_decode(Page *page, const Options *options)
{
    if (page->is_decoded)
        return IMGPIPE_OK;
    Outcome *outcome = &page->item->outcome;
    Remarks remarks;
    const imgpipe_status status = codec_decode(&options->codec, &page->probe, page->number,
                                               &page->header, &page->decoded, &remarks);
    outcome->decoder = remarks.decoder;
    warnings_merge(&outcome->warnings, &remarks.warnings);
    page->is_decoded = !status;
    return status;
}

static bool has_later_file(const Page *page)
{
    return page->number && page->item->output_type != FILE_TIFF;
}

Buffer *page_bytes(Page *page)
{
    return has_later_file(page) ? &page->later_file : &page->item->output;
}

imgpipe_status page_finish(Page *page, const Options *options)
{
    Item *item = page->item;
    codec_warn_of_losses(&options->codec, &page->result, item->output_type,
                         &item->outcome.warnings);
    if (!page->is_encoded) {
        if (!page->number || has_later_file(page))
            page_bytes(page)->size = 0;
        TRY(codec_encode(&options->codec, &page->result, item->output_type, page_bytes(page),
                         &item->outcome.encoder));
    }
    if (!has_later_file(page))
        return IMGPIPE_OK;
    TRY(buffer_append(&item->page_ends, &item->output.size, sizeof(size_t)));
    return buffer_append(&item->output, page->later_file.data, page->later_file.size);
}

bool page_settle(const Page *page, imgpipe_status status)
{
    if (status && (page->number || page->header.pages > 1))
        error_set("page %d: %s", page->number + 1, imgpipe_error());
    if (status)
        outcome_set(&page->item->outcome, status);
    return !page->item->outcome.status;
}

void page_release(Page *page)
{
    image_release(&page->decoded);
    image_release(&page->result);
    buffer_free(&page->later_file);
}
