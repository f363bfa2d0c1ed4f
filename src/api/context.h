#ifndef API_CONTEXT_H
#define API_CONTEXT_H

#include <stdatomic.h>

#include "src/base/warnings.h"
#include "src/engine/options.h"
#include "src/ops/plugin.h"
#include "src/plan/executor.h"

struct imgpipe_context {
    Options options;
    Plugins plugins;
    atomic_bool interrupted;
    imgpipe_listener *listener; /* may be NULL */
    void *user;
    /* Kept while the same device and jobs are asked for. */
    Executor *executor;
    Device executor_device;
    int executor_jobs;
};

/* The context's options, or the defaults for NULL. */
Options context_options(const imgpipe_context *context);

static inline const Plugins *context_plugins(const imgpipe_context *context)
{
    return context ? &context->plugins : NULL;
}

/* With the option "strict", fails if there are any warnings. */
static inline imgpipe_status strict_check(const Options *options, const Warnings *warnings)
{
    return options->strict ? warnings_refuse(warnings) : IMGPIPE_OK;
}

/* Tells the listener, if any, of one file's warnings. `input` may be NULL, and `index` NaN. */
void context_warn(const imgpipe_context *context, const char *input, double index,
                  const Warnings *warnings);

/* Gives the context an executor for the device, where "auto" is the CPU. */
imgpipe_status context_use_device(imgpipe_context *context, Device device);

#endif
