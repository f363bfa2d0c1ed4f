#include "src/engine/events.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

struct imgpipe_event {
    const Events *events;
    const char *kind, *status;
    const Field *fields; /* or NULL */
};

const char *verdict_name(Verdict verdict)
{
    static const char *const names[VERDICT_COUNT] = {"ok", "failed", "skipped", "unchanged",
                                                     "updated"};
    return names[verdict];
}

static Field find(const imgpipe_event *event, const char *name)
{
    if (!event || !name)
        return (Field){0};
    if (!strcmp(name, "event"))
        return (Field){.text = event->kind};
    if (!strcmp(name, "status"))
        return (Field){.text = event->status};
    for (const Field *field = event->fields; field && field->name; field++)
        if (!strcmp(name, field->name))
            return *field;
    return (Field){0};
}

const char *imgpipe_event_text(const imgpipe_event *event, const char *field)
{
    return find(event, field).text;
}

int64_t imgpipe_event_count(const imgpipe_event *event, const char *field)
{
    if (!event || !field)
        return -1;
    int64_t done = 0;
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (!strcmp(field, verdict_name(verdict)))
            return event->events->counts[verdict];
        done += event->events->counts[verdict];
    }
    if (!strcmp(field, "done"))
        return done;
    return !strcmp(field, "total") ? event->events->total : -1;
}

double imgpipe_event_number(const imgpipe_event *event, const char *field)
{
    const double *number = find(event, field).number;
    return number ? *number : NAN;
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

void events_file(Events *events, Verdict verdict, const char *input, const char *output,
                 const Outcome *outcome)
{
    const Field fields[] = {{"input", .text = input},
                            {"output", .text = output},
                            {"error", .text = outcome->status ? outcome->error : NULL},
                            {"warnings", .text = warnings_text(&outcome->warnings)},
                            {"decoder", .text = outcome->decoder},
                            {"device", .text = outcome->device},
                            {"encoder", .text = outcome->encoder},
                            {0}};
    events_verdict(events, verdict, fields);
}

void events_summary(Events *events)
{
    const Field fields[] = {{"warnings", .text = warnings_text(&events->warnings)}, {0}};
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
