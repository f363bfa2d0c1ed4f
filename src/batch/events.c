#include "src/batch/events.h"

#include <string.h>

enum { MAX_TEXTS = 8 };

struct imgpipe_event {
    const Events *events;
    struct {
        const char *field, *text;
    } texts[MAX_TEXTS];
};

static const char *const verdict_names[VERDICT_COUNT] = {"ok", "failed", "skipped", "unchanged"};

const char *imgpipe_event_text(const imgpipe_event *event, const char *field)
{
    for (size_t i = 0; event && field && i < MAX_TEXTS && event->texts[i].field; i++)
        if (!strcmp(field, event->texts[i].field))
            return event->texts[i].text;
    return NULL;
}

int64_t imgpipe_event_count(const imgpipe_event *event, const char *field)
{
    if (!event || !field)
        return -1;
    int64_t done = 0;
    for (int verdict = 0; verdict < VERDICT_COUNT; verdict++) {
        if (!strcmp(field, verdict_names[verdict]))
            return event->events->counts[verdict];
        done += event->events->counts[verdict];
    }
    if (!strcmp(field, "done"))
        return done;
    return !strcmp(field, "total") ? event->events->total : -1;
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
    tell(events, (imgpipe_event){.texts = {{"event", "start"}}}, NULL);
}

void events_note(Events *events, const char *kind, const char *input, const char *text)
{
    const imgpipe_event event = {.texts = {{"event", kind}, {"input", input}, {"text", text}}};
    tell(events, event, NULL);
}

void events_file(Events *events, Verdict verdict, const char *input, const char *output,
                 const Outcome *outcome)
{
    const imgpipe_event event = {.texts = {{"event", "file"},
                                           {"status", verdict_names[verdict]},
                                           {"input", input},
                                           {"output", output},
                                           {"error", outcome->status ? outcome->error : NULL},
                                           {"decoder", outcome->decoder},
                                           {"device", outcome->device},
                                           {"encoder", outcome->encoder}}};
    tell(events, event, &events->counts[verdict]);
}

void events_summary(Events *events)
{
    tell(events, (imgpipe_event){.texts = {{"event", "summary"}}}, NULL);
}
