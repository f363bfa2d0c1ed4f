/* What a worker keeps from item to item, and its share of the budget. */
#include "src/engine/worker.h"

/* The most memory for files that a worker keeps, unless it is one item's. */
enum { KEPT_SIZE = 32 << 20 };

/* A worker that makes no batches needs few items, however many of the others' it delivers. */
enum { KEPT_COUNT = 2 };

Item *worker_new_item(Worker *self)
{
    const Engine *engine = self->engine;
    Item *item = self->spare;
    if (item) {
        self->spare = item->next;
        self->spare_count--;
        self->spare_size -= item_bytes_size(item);
        item->next = NULL;
    } else if (!(item = item_new(engine->pipeline ? engine->pipeline->output_count : 0))) {
        return NULL;
    }
    item->hints = engine->options->codec;
    item->wants_rgb = engine->sink->wants_rgb;
    return item;
}

/* Spare items outlive the worker's reservation, so they must fit its share of the bound. */
void worker_recycle(Worker *self, Item *item)
{
    if (!item)
        return;
    const Options *options = self->engine->options;
    const size_t share = options->max_memory / (size_t)options->jobs;
    if (item_bytes_size(item) > share) {
        buffer_vacate(&item->bytes);
        for (int i = 0; i < item->output_count; i++)
            buffer_vacate(&item->outputs[i].bytes);
    }
    const size_t size = self->spare_size + item_bytes_size(item);
    const bool has_enough = !self->fair_share && self->spare_count >= KEPT_COUNT;
    if (has_enough || (self->spare && size > size_min(share, KEPT_SIZE))) {
        item_free(item);
        return;
    }
    item_reset(item);
    item->next = self->spare;
    self->spare = item;
    self->spare_size = size;
    self->spare_count++;
}

void worker_rest(Worker *self)
{
    if (!self->held)
        return;
    for (size_t i = 0; i < COUNT_OF(self->pixels); i++)
        if (self->pixels[i].data)
            buffer_vacate(&self->pixels[i]);
    executor_rest(self->cpu);
    executor_rest(self->reference);
    budget_give(&self->engine->budget, self->held);
    self->held = 0;
}

void worker_reserve(Worker *self, uint64_t need)
{
    if (budget_try_keep(&self->engine->budget, &self->held, need))
        return;
    worker_rest(self);
    budget_take(&self->engine->budget, need);
    self->held = need;
}

void worker_supply(Worker *self, int slot, imgpipe_image *image)
{
    if (image->pixels.data)
        return;
    image->pixels = self->pixels[slot];
    self->pixels[slot] = (Buffer){0};
}

void worker_reclaim(Worker *self, int slot, imgpipe_image *image)
{
    if (!self->pixels[slot].data) {
        self->pixels[slot] = image->pixels;
        image->pixels = (Buffer){0};
    }
    image_release(image);
}
