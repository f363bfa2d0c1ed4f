#include "src/engine/scheduler.h"

static void push(ItemQueue *queue, Item *item)
{
    *(queue->first ? &queue->last->next : &queue->first) = item;
    queue->last = item;
}

static Item *pop_due(ItemQueue *queue)
{
    while (queue->first && queue->first->is_split && queue->first->parts->queue.first)
        queue = &queue->first->parts->queue;
    Item *item = queue->first;
    if (!item || !item->is_done)
        return NULL;
    queue->first = item->next;
    return item;
}

static void open_source(Scheduler *self, Source *source, Item *parent, ItemQueue *order)
{
    source->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    source->parent = parent;
    source->order = order;
    /* Behind its elder siblings, so that the oldest file is the first to be done. */
    Source **link = &self->open;
    while (*link && (*link)->parent && (*link)->parent != parent->parent)
        link = &(*link)->next_open;
    source->next_open = *link;
    *link = source;
    self->total += source->count;
    self->left += source->count;
}

static void end_source(Scheduler *self, Source *source)
{
    Source **link = &self->open;
    while (*link != source)
        link = &(*link)->next_open;
    *link = source->next_open;
    source->has_ended = true;
    self->left -= source->count - size_min(source->taken, source->count);
    pthread_cond_broadcast(&self->changed);
}

void scheduler_start(Scheduler *self, Source *source, bool is_ordered)
{
    open_source(self, source, NULL, is_ordered ? &source->queue : NULL);
}

void scheduler_allow(Scheduler *self, size_t count)
{
    pthread_mutex_lock(&self->lock);
    self->allowed = count;
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

void scheduler_join(Scheduler *self)
{
    pthread_mutex_lock(&self->lock);
    self->active++;
    pthread_mutex_unlock(&self->lock);
}

/* A source with nothing on its way may be the one that all others wait for, so it always gives. */
static Source *find_source(const Scheduler *self)
{
    const bool is_within_window =
        self->queued < self->window && (self->queued + 1) * self->heaviest <= self->window_size;
    Source *source = self->open;
    while (source && source->order && !is_within_window && (source->queue.first || source->takers))
        source = source->next_open;
    const bool is_held =
        source && !source->parent && source->taken + (size_t)source->takers >= self->allowed;
    return is_held ? NULL : source;
}

static Source *await_source(Scheduler *self)
{
    Source *source;
    self->active--;
    while (!(source = find_source(self)) && (self->open || self->active))
        pthread_cond_wait(&self->changed, &self->lock);
    if (source)
        self->active++;
    else
        pthread_cond_broadcast(&self->changed);
    return source;
}

static void admit(Scheduler *self, Source *source, Item *item)
{
    item->parent = source->parent;
    item->order = source->order;
    item->number = source->taken++;
    self->left -= item->number < source->count;
    if (item->order) {
        push(&source->queue, item);
        self->queued++;
    }
}

/* The scheduler's lock is let go meanwhile, since a source may have to read. */
static Item *take_from(Scheduler *self, Source *source, Item *blank)
{
    source->takers++;
    pthread_mutex_unlock(&self->lock);
    pthread_mutex_lock(&source->lock);
    const bool must_stop = *self->interrupted || self->is_stopped;
    const size_t guess = source->count;
    const bool has_item =
        !source->has_ended && !source->has_failed && !must_stop && source->next(source, blank);
    pthread_mutex_lock(&self->lock);
    if (has_item) {
        self->total += source->count - guess;
        self->left += size_max(source->count, source->taken) - size_max(guess, source->taken);
        admit(self, source, blank);
    } else if (!source->has_ended) {
        source->is_cut_short = must_stop;
        end_source(self, source);
    }
    pthread_mutex_unlock(&source->lock);
    source->takers--;
    return has_item ? blank : source->takers ? NULL : source->parent;
}

Item *scheduler_take(Scheduler *self, Item *blank, bool may_wait)
{
    Item *item = NULL;
    pthread_mutex_lock(&self->lock);
    for (Source *source; !item && (source = may_wait ? await_source(self) : find_source(self));)
        item = take_from(self, source, blank);
    pthread_mutex_unlock(&self->lock);
    return item;
}

/* The weight that the window goes by follows a heavy item at once, and forgets it slowly. */
static void weigh(Scheduler *self, size_t size)
{
    self->heaviest = size_max(size, self->heaviest - self->heaviest / 16);
}

void scheduler_split(Scheduler *self, Item *item)
{
    pthread_mutex_lock(&self->lock);
    if (!item->order) {
        push(item->order = &item->own, item);
        self->queued++;
    }
    item->is_split = true;
    if (item->header.pages)
        weigh(self, shape_size(item->header.shape));
    open_source(self, item->parts, item, item->order);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
}

static Item *drain(ItemQueue *order)
{
    Item *due = pop_due(order);
    order->is_draining = due != NULL;
    return due;
}

Item *scheduler_finish(Scheduler *self, Item *item)
{
    pthread_mutex_lock(&self->lock);
    if (!item->is_split) /* its parts may still be adding to it */
        weigh(self, item_bytes_size(item) + item_pixels_size(item));
    item->is_done = true;
    Item *due = item->order->is_draining ? NULL : drain(item->order);
    pthread_mutex_unlock(&self->lock);
    return due;
}

Item *scheduler_next_due(Scheduler *self, const Item *delivered)
{
    pthread_mutex_lock(&self->lock);
    self->queued--;
    Item *due = drain(delivered->order);
    pthread_cond_broadcast(&self->changed);
    pthread_mutex_unlock(&self->lock);
    return due;
}
