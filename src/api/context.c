#include "src/api/context.h"

#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/engine/events.h"

const char *imgpipe_version(void)
{
    return IMGPIPE_VERSION;
}

void imgpipe_free(void *memory)
{
    free(memory);
}

imgpipe_status imgpipe_context_new(imgpipe_context **context)
{
    if (!context)
        return fail_null();
    *context = calloc(1, sizeof(**context));
    if (!*context)
        return fail_memory();
    (*context)->options = options_default();
    return IMGPIPE_OK;
}

void imgpipe_context_free(imgpipe_context *context)
{
    if (!context)
        return;
    executor_close(context->executor);
    plugins_free(&context->plugins);
    free(context);
}

imgpipe_status imgpipe_set(imgpipe_context *context, const char *name, const char *value)
{
    if (!context || !name || !value)
        return fail_null();
    return !strcmp(name, "plugin") ? plugins_load(&context->plugins, value)
                                   : options_set(&context->options, name, value);
}

imgpipe_status imgpipe_listen(imgpipe_context *context, imgpipe_listener *listener, void *user)
{
    if (!context)
        return fail_null();
    context->listener = listener;
    context->user = user;
    return IMGPIPE_OK;
}

void context_warn(const imgpipe_context *context, const char *input, double index,
                  const Warnings *warnings)
{
    if (!context)
        return;
    Events events = {context->listener, context->user, .lock = PTHREAD_MUTEX_INITIALIZER};
    Warnings line;
    const Field fields[] = {
        {"text", .text = line.text}, {"input", .text = input}, {"index", .number = &index}, {0}};
    for (size_t cursor = 0; warnings_next(warnings, &cursor, &line);)
        events_tell(&events, "warning", fields);
}

void imgpipe_interrupt(imgpipe_context *context)
{
    if (context)
        atomic_store(&context->interrupted, true);
}

Options context_options(const imgpipe_context *context)
{
    return context ? context->options : options_default();
}

imgpipe_status context_use_device(imgpipe_context *context, Device device)
{
    TRY(device_for_memory(&device, IMGPIPE_HOST));
    const Device held = context->executor_device;
    if (context->executor && held.kind == device.kind && held.index == device.index &&
        context->executor_jobs == context->options.jobs)
        return IMGPIPE_OK;
    executor_close(context->executor);
    context->executor_device = device;
    context->executor_jobs = context->options.jobs;
    return executor_open(device, context->options.jobs, &context->executor);
}
