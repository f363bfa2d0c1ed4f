/* The engine's side of an epoch. An item's index is its batch's number and its slot in that. */
#include <stddef.h>

#include "src/loader/loader.h"

static imgpipe_loader *loader_of(Sink *sink)
{
    return (imgpipe_loader *)((char *)sink - offsetof(imgpipe_loader, sink));
}

static QueuedBatch *batch_of(const imgpipe_loader *self, const Item *item)
{
    return self->batches[item->index / self->settings.batch_size];
}

static size_t slot_of(const imgpipe_loader *self, const Item *item)
{
    return item->index % self->settings.batch_size;
}

static Outcome *outcome_of(const imgpipe_loader *self, const Item *item)
{
    return &batch_of(self, item)->outcomes[slot_of(self, item)];
}

static size_t position_of(const imgpipe_loader *self, const Item *item)
{
    return batch_of(self, item)->start + slot_of(self, item);
}

static size_t sample_of(const imgpipe_loader *self, const Item *item)
{
    return order_sample(&self->order, position_of(self, item));
}

/* ---- The source ---- */

static bool next_sample(Source *source, Item *item)
{
    imgpipe_loader *self = (imgpipe_loader *)source;
    /* Stopping lifts the scheduler's hold, perhaps after it has looked at the flag. */
    if (self->next_batch == self->order.batch_count || self->is_stopping)
        return false;
    item->index = self->next_batch * self->settings.batch_size + self->next_slot;
    if (++self->next_slot == self->batches[self->next_batch]->count) {
        self->next_batch++;
        self->next_slot = 0;
    }
    if (self->set.is_streamed)
        item_settle(item, shuffle_buffer_take(&self->buffered, &self->set, &self->order,
                                              position_of(self, item), &item->bytes,
                                              &outcome_of(self, item)->members));
    return true;
}

static imgpipe_status read_sample(Source *source, Item *item, size_t limit)
{
    (void)limit;
    const imgpipe_loader *self = (const imgpipe_loader *)source;
    const size_t index = sample_of(self, item);
    const char *key = dataset_key(&self->set, index);
    item->seed = draw_seed(self->options.seed, self->epoch, key, filetype_stem(key, strlen(key)));
    return self->set.is_streamed ? IMGPIPE_OK
                                 : dataset_read(&self->set, NULL, index, &item->bytes,
                                                &outcome_of(self, item)->members);
}

/* ---- Formats, as in Pillow's convert("RGB") ---- */

imgpipe_format feed_format(const imgpipe_loader *self, imgpipe_format decoded)
{
    return format_narrow(self->keeps_alpha ? decoded : format_opaque(decoded));
}

/* In place. It keeps each pixel's first channels, and each sample's high byte. */
static imgpipe_status cut_down(imgpipe_image *image, imgpipe_format format)
{
    const imgpipe_shape shape = image->view.shape;
    if (format == shape.format)
        return IMGPIPE_OK;
    const int from = format_channels(shape.format), to = format_channels(format);
    const bool is_16bit = format_is_16bit(shape.format);
    const uint8_t *in = image->view.data;
    uint8_t *out = image->view.data;
    for (size_t at = 0, end = shape_pixels(shape) * (size_t)from; at < end; at += (size_t)from)
        for (int c = 0; c < to; c++)
            *out++ = is_16bit ? (uint8_t)(((const uint16_t *)in)[at + c] >> 8) : in[at + c];
    image->view = view_packed(image->view.data, shape_as(shape, format), IMGPIPE_HOST);
    return IMGPIPE_OK;
}

static imgpipe_status narrow(imgpipe_image *image)
{
    return cut_down(image, format_narrow(image->view.shape.format));
}

static imgpipe_status narrow_and_drop_alpha(imgpipe_image *image)
{
    return cut_down(image, format_narrow(format_opaque(image->view.shape.format)));
}

/* ---- The sink ---- */

static imgpipe_status hint_region(const imgpipe_loader *self, Item *item)
{
    if (item->header.reduction)
        return IMGPIPE_OK;
    Region read;
    TRY(pipeline_input_region(self->pipeline, item->header.shape, item->seed, &read));
    item->hints.region =
        (Box){read.x.first, read.y.first, read.x.end - read.x.first, read.y.end - read.y.first};
    return IMGPIPE_OK;
}

static imgpipe_status prepare(Sink *sink, Item *item)
{
    const imgpipe_loader *self = loader_of(sink);
    Header *header = &item->header;
    if (header->pages > 1)
        warnings_add(&item->remarks.warnings, "only the first of its %d pages was read",
                     header->pages);
    header->pages = 1;
    item->probe.like_pillow = true;
    const imgpipe_shape made = item->outputs->shape, shape = loader_shape(self);
    if (!made.width) /* the chain does not fit it, as the engine will say */
        return IMGPIPE_OK;
    if (made.width != shape.width || made.height != shape.height)
        return fail(IMGPIPE_ERROR_CHAIN,
                    "the chain makes %dx%d of it but %dx%d of the first image, and a batch needs "
                    "one size; end it with an op such as centercrop or resize",
                    made.width, made.height, shape.width, shape.height);
    item->convert = self->keeps_alpha ? narrow : narrow_and_drop_alpha;
    if (feed_format(self, header->shape.format) != header->shape.format)
        header->suits_gpu = false;
    else
        TRY(hint_region(self, item));
    const QueuedBatch *batch = batch_of(self, item);
    item->outputs->place =
        view_packed(batch->images + slot_of(self, item) * loader_element_size(self), shape,
                    self->settings.memory);
    return batch->fence ? cuda_fence_wait(batch->fence) : IMGPIPE_OK;
}

static imgpipe_status tell(const imgpipe_loader *self, const Item *item, const char *line,
                           Buffer *message)
{
    if (message->size)
        TRY(buffer_printf(message, "\n"));
    TRY(dataset_locate(&self->set, sample_of(self, item), message));
    return buffer_printf(message, ": %s", line);
}

static imgpipe_status write_message(const imgpipe_loader *self, const Item *item, Buffer *message)
{
    if (item->status)
        return tell(self, item, item->error, message);
    Warnings line;
    for (size_t cursor = 0; warnings_next(&item->remarks.warnings, &cursor, &line);)
        TRY(tell(self, item, line.text, message));
    return IMGPIPE_OK;
}

static void put(Sink *sink, Item *item, Worker *worker)
{
    imgpipe_loader *self = loader_of(sink);
    QueuedBatch *batch = batch_of(self, item);
    const size_t slot = slot_of(self, item);
    if (!item->status && self->masks.pipeline && !self->is_stopping)
        item_settle(item, masks_load(self, worker, sample_of(self, item), item,
                                     batch->masks + slot * shape_pixels(loader_shape(self))));
    if (!item->status && self->options.strict)
        item_settle(item, warnings_refuse(&item->remarks.warnings));

    Outcome *outcome = outcome_of(self, item);
    outcome->status =
        write_message(self, item, &outcome->message) ? IMGPIPE_ERROR_MEMORY : item->status;
    outcome->trace = item->trace;
    item->trace.resolved = (Buffer){0};
    if (--batch->pending)
        return;
    pthread_mutex_lock(&self->lock);
    pthread_cond_signal(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void feed_reset(imgpipe_loader *self)
{
    self->source = (Source){next_sample, read_sample, .count = self->order.count};
    self->sink = (Sink){.prepare = prepare, .put = put, .tensor = &self->tensor};
    self->next_batch = self->next_slot = 0;
}
