#include "src/engine/deliver.h"

#include <string.h>

static void drop(Worker *worker, int slot, imgpipe_image *image, bool is_supplied)
{
    if (is_supplied)
        worker_reclaim(worker, slot, image);
    else
        image_release(image);
}

/* Before the sink has had the item, only those pixels go that it does not want. */
static void drop_pixels(Worker *worker, Item *item, bool is_supplied, bool is_delivered)
{
    if (is_delivered || item->output_count)
        drop(worker, 0, &item->decoded, is_supplied);
    for (int i = 0; i < item->output_count; i++)
        if (is_delivered || item->outputs[i].is_encoded)
            drop(worker, 1 + i, &item->outputs[i].image, is_supplied);
}

/* A file's sizes and trace are those of its first page. */
static void merge_page(Item *file, Item *page)
{
    warnings_merge(&file->remarks.warnings, &page->remarks.warnings);
    file->remarks.decoder = page->remarks.decoder ? page->remarks.decoder : file->remarks.decoder;
    if (*page->device)
        memcpy(file->device, page->device, sizeof(file->device));
    if (page->status) {
        item_settle(file, fail(page->status, "page %zu: %s", page->number + 1, page->error));
        file->parts->has_failed = true;
    }
    if (page->number)
        return;
    const Trace trace = file->trace;
    file->trace = page->trace;
    page->trace = trace;
    file->header.shape = page->header.shape;
    for (int i = 0; i < file->output_count; i++) {
        file->outputs[i].shape = page->outputs[i].shape;
        file->outputs[i].encoder = page->outputs[i].encoder;
    }
}

static void put(Worker *worker, Item *item)
{
    Sink *sink = worker->engine->sink;
    const bool is_page = item_is_page(item);
    if (item->parts && item->parts->is_cut_short && !item->status)
        item_settle(item, fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted"));
    if (item->parts && item->parts->conclude && !item->status)
        item_settle(item, item->parts->conclude(item->parts, &item->remarks.warnings));
    if (is_page && item->parent->status)
        item->verdict = VERDICT_SKIPPED;
    sink->put(sink, item, worker);
    if (is_page && !item->parent->status)
        merge_page(item->parent, item);
}

static void retire(Worker *worker, Item *item, bool is_supplied)
{
    if (item->parts)
        item->parts->close(item->parts);
    drop_pixels(worker, item, is_supplied, true);
    worker_recycle(worker, item);
}

void deliver(Worker *worker, Item *item, bool is_supplied)
{
    Scheduler *scheduler = &worker->engine->scheduler;
    if (!item->is_split) /* its parts may still be on their way to it */
        drop_pixels(worker, item, is_supplied, false);
    for (Item *due = item->order ? scheduler_finish(scheduler, item) : item, *next; due;
         due = next) {
        put(worker, due);
        next = due->order ? scheduler_next_due(scheduler, due) : NULL;
        retire(worker, due, is_supplied && due == item);
    }
}
