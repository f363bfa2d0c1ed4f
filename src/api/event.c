/* The fields of an event, by name. */
#include <math.h>
#include <string.h>

#include "src/engine/events.h"

static const Field *field_named(const Field *fields, const char *name)
{
    for (const Field *field = fields; field && field->name; field++)
        if (!strcmp(name, field->name))
            return field;
    return NULL;
}

static Field find(const imgpipe_event *event, const char *name)
{
    if (!event || !name)
        return (Field){0};
    if (!strcmp(name, "event"))
        return (Field){.text = event->kind};
    if (!strcmp(name, "status"))
        return (Field){.text = event->status};
    const Field *field = field_named(event->fields, name);
    if (!field && !strcmp(event->kind, "summary"))
        field = field_named(event->events->totals, name);
    return field ? *field : (Field){0};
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
