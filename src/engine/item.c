#include "src/engine/item.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernels/cpu/pass.h"
#include "src/codec/metadata/keep.h"
#include "src/engine/source.h"

Item *item_new(int output_count)
{
    Item *item = calloc(1, sizeof(Item) + (size_t)output_count * sizeof(Output));
    if (item) {
        item->outputs = (Output *)(item + 1);
        item->output_count = output_count;
    }
    return item;
}

void item_release(Item *item)
{
    buffer_free(&item->path);
    buffer_free(&item->bytes);
    buffer_free(&item->trace.resolved);
    buffer_free(&item->pdf_info);
    tar_member_free(&item->member);
    buffer_free(&item->notes);
    image_release(&item->decoded);
    for (int i = 0; i < item->output_count; i++) {
        Output *output = &item->outputs[i];
        buffer_free(&output->path);
        buffer_free(&output->ends);
        buffer_free(&output->bytes);
        image_release(&output->image);
    }
}

void item_free(Item *item)
{
    if (item)
        item_release(item);
    free(item);
}

static Buffer emptied(Buffer buffer)
{
    buffer.size = 0;
    return buffer;
}

void item_reset(Item *item)
{
    buffer_free(&item->pdf_info);
    image_release(&item->decoded);
    for (int i = 0; i < item->output_count; i++) {
        Output *output = &item->outputs[i];
        image_release(&output->image);
        *output = (Output){.path = emptied(output->path),
                           .ends = emptied(output->ends),
                           .bytes = emptied(output->bytes)};
    }
    *item = (Item){.path = emptied(item->path),
                   .bytes = emptied(item->bytes),
                   .member = {emptied(item->member.name), .link = emptied(item->member.link)},
                   .trace.resolved = emptied(item->trace.resolved),
                   .notes = emptied(item->notes),
                   .outputs = item->outputs,
                   .output_count = item->output_count};
}

size_t item_bytes_size(const Item *item)
{
    size_t size = sizeof(Item) + item->bytes.capacity;
    for (int i = 0; i < item->output_count; i++)
        size += item->outputs[i].bytes.capacity;
    return size;
}

size_t item_pixels_size(const Item *item)
{
    size_t size = item->decoded.pixels.capacity;
    for (int i = 0; i < item->output_count; i++) {
        const Output *output = &item->outputs[i];
        size += output->place.data ? shape_size(output->shape) : output->image.pixels.capacity;
    }
    return size;
}

Buffer output_page(const Output *output, int page)
{
    const size_t *ends = (const size_t *)output->ends.data;
    const size_t start = page ? ends[page - 1] : 0;
    const size_t end = output->ends.size ? ends[page] : output->bytes.size;
    return (Buffer){output->bytes.data + start, end - start, 0};
}

bool item_is_page(const Item *item)
{
    return item->parent && item->parent->parts->is_pages;
}

bool item_settle(Item *item, imgpipe_status status)
{
    if (status) {
        item->status = status;
        (void)snprintf(item->error, sizeof(item->error), "%s", imgpipe_error());
    }
    return !item->status;
}

imgpipe_status item_inspect(Item *item)
{
    item->is_decoded = false;
    if (!item->probe.type)
        TRY(probe_bytes(item->bytes.data, item->bytes.size, &item->probe));
    TRY(codec_inspect(&item->hints, &item->probe, item->page, &item->header));
    if (item->wants_rgb)
        item->header.shape.format = format_as_rgb(item->header.shape.format);
    return IMGPIPE_OK;
}

/* Orienting and OpenCV take a second copy of the pixels for a moment. */
uint64_t item_decoding_need(const Item *item)
{
    const Header *header = &item->header;
    const size_t copy = item->probe.type == FILE_PNG ? item->probe.size : 0;
    return item->bytes.size + size_min(copy, CODEC_MAX_COPY) + header->scratch +
           (uint64_t)shape_size(header->shape) *
               (header->orientation > 1 || item->hints.only_opencv ? 2 : 1);
}

imgpipe_status item_decode(Item *item)
{
    if (item->is_decoded)
        return IMGPIPE_OK;
    Remarks remarks;
    const imgpipe_status status = codec_decode(&item->hints, &item->probe, item->page,
                                               &item->header, &item->decoded, &remarks);
    item->remarks.decoder = remarks.decoder;
    item->remarks.is_partial |= remarks.is_partial;
    item->remarks.is_rounded |= remarks.is_rounded;
    warnings_merge(&item->remarks.warnings, &remarks.warnings);
    TRY(status);
    if (item->convert)
        TRY(item->convert(&item->decoded));
    if (item->wants_rgb)
        view_set_order(&item->decoded.view, format_as_rgb(item->decoded.view.shape.format));
    item->is_decoded = true;
    return IMGPIPE_OK;
}

imgpipe_status output_encode(Output *output)
{
    keep_resolution(output->options, &output->image.metadata, &output->x_dpi, &output->y_dpi);
    if (output->is_encoded)
        return IMGPIPE_OK;
    output->bytes.size = 0;
    TRY(codec_encode(output->options, &output->image, output->type, &output->bytes,
                     &output->encoder));
    output->is_encoded = true;
    return IMGPIPE_OK;
}
