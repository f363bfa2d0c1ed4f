#include "src/core/context.h"

#include <stdlib.h>

#include "src/core/error.h"

const char *imgpipe_version(void)
{
    return IMGPIPE_VERSION;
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
    if (context)
        executor_close(context->executor);
    free(context);
}

imgpipe_status imgpipe_set(imgpipe_context *context, const char *name, const char *value)
{
    return context && name && value ? options_set(&context->options, name, value) : fail_null();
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
