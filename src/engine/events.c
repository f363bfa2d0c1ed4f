#include "src/engine/events.h"

#include <inttypes.h>

#include "src/engine/source.h"

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"ok", "failed", "skipped", "unchanged",
                                                     "updated"};
    return names[verdict];
}

/* `count`, if not NULL, goes up by one first. */
static void tell(Events *events, imgpipe_event event, int64_t *count)
{
    event.events = events;
    pthread_mutex_lock(&events->lock);
    if (count)
        ++*count;
    if (events->listener)
        events->listener(&event, events->user);
    pthread_mutex_unlock(&events->lock);
}

void events_start(Events *events, size_t total)
{
    events->total = (int64_t)total;
    events_tell(events, "start", NULL);
}

void events_tell(Events *events, const char *kind, const Field *fields)
{
    tell(events, (imgpipe_event){.kind = kind, .fields = fields}, NULL);
}

void events_note(Events *events, const char *kind, const char *input, const char *text)
{
    const Field fields[] = {{"input", .text = input}, {"text", .text = text}, {0}};
    events_tell(events, kind, fields);
}

void events_warn(Events *events, const char *input, const Warnings *warnings)
{
    Warnings line;
    for (size_t cursor = 0; warnings_next(warnings, &cursor, &line);)
        events_note(events, "warning", input, line.text);
}

void events_warn_of_run(Events *events, const char *subject, const char *text)
{
    pthread_mutex_lock(&events->lock);
    warnings_add(&events->warnings, "%s: %s", subject, text);
    pthread_mutex_unlock(&events->lock);
    events_note(events, "warning", subject, text);
}

void events_verdict(Events *events, Verdict verdict, const Field *fields)
{
    const imgpipe_event event = {.kind = "file", .status = verdict_name(verdict), .fields = fields};
    tell(events, event, &events->counts[verdict]);
}

static void put_numbers(Field **field, const char *const *names, const double *numbers,
                        size_t count)
{
    for (size_t i = 0; i < count; i++)
        *(*field)++ = (Field){names[i], .number = &numbers[i]};
}

bool events_admit(Events *events, const Item *item)
{
    if (item_is_page(item) || item->status == IMGPIPE_ERROR_INTERRUPTED ||
        (item->member.kind == MEMBER_FOLDER && !item->status))
        return false;
    const bool is_replaced = item->parts && !item->parts->is_pages && item_is_pending(item);
    pthread_mutex_lock(&events->lock);
    events->total += (item->parent != NULL) - is_replaced;
    pthread_mutex_unlock(&events->lock);
    Warnings line;
    for (size_t cursor = 0; is_replaced && warnings_next(&item->remarks.warnings, &cursor, &line);)
        events_warn_of_run(events, buffer_text(&item->path), line.text);
    return !is_replaced;
}

void events_item(Events *events, const Item *item, const char *input, const char *output)
{
    static const char *const size_names[] = {"input_width", "input_height", "width", "height"};
    static const char *const transform_names[] = {"transform_0", "transform_1", "transform_2",
                                                  "transform_3", "transform_4", "transform_5",
                                                  "transform_6", "transform_7", "transform_8"};
    const bool is_computed = !item->status && *item->device;
    const Buffer *resolved = &item->trace.resolved;
    enum { TEXT_COUNT = 8 };
    Field fields[TEXT_COUNT + COUNT_OF(size_names) + COUNT_OF(transform_names) + 1] = {
        {"input", .text = input},
        {"output", .text = output},
        {"error", .text = item->status ? item->error : NULL},
        {"warnings", .text = warnings_text(&item->remarks.warnings)},
        {"decoder", .text = item->remarks.decoder},
        {"device", .text = *item->device ? item->device : NULL},
        {"encoder", .text = item->output_count ? item->outputs->encoder : NULL},
        {"resolved", .text = !is_computed     ? NULL
                             : resolved->size ? buffer_text(resolved)
                                              : ""}};

    const imgpipe_shape from = header_full_shape(&item->header),
                        to = is_computed ? item->outputs->shape : from;
    const double sizes[] = {from.width, from.height, to.width, to.height};
    Field *field = fields + TEXT_COUNT;
    if (from.width > 0 && from.height > 0)
        put_numbers(&field, size_names, sizes, is_computed ? 4 : 2);
    if (is_computed)
        put_numbers(&field, transform_names, item->trace.transform, COUNT_OF(transform_names));
    events_verdict(events, item->status ? VERDICT_FAILED : item->verdict, fields);
}

void events_summary(Events *events)
{
    const double discarded = (double)events->discarded;
    const Field fields[] = {{"warnings", .text = warnings_text(&events->warnings)},
                            {"discarded", .number = &discarded},
                            {0}};
    events_tell(events, "summary", fields);
}

imgpipe_status events_result(const Events *events, bool interrupted, imgpipe_status failure)
{
    const int64_t failed = events->counts[VERDICT_FAILED];
    if (interrupted)
        return fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted");
    return failed ? fail(failure, "%" PRId64 " of %" PRId64 " files failed", failed, events->total)
                  : IMGPIPE_OK;
}
