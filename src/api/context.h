#ifndef API_CONTEXT_H
#define API_CONTEXT_H

#include <stdatomic.h>
#include <sys/types.h>

#include "src/api/variants.h"
#include "src/base/warnings.h"
#include "src/diff/diff.h"
#include "src/engine/options.h"
#include "src/ops/plugin.h"
#include "src/plan/executor.h"

/* An executor that one call has to itself. */
typedef struct Loan {
    Executor *executor;
    Device device;
    pid_t process; /* the child of a fork has none of its threads */
} Loan;

enum { MAX_IDLE_LOANS = 256 };

struct imgpipe_context {
    Options options;
    char files_from[PATH_MAX]; /* empty for all files */
    Variants variants;
    DiffOptions diff;
    Plugins plugins;
    atomic_bool interrupted;
    imgpipe_listener *listener; /* may be NULL */
    void *user;
    _Atomic(Loan *) idle[MAX_IDLE_LOANS]; /* with no lock, which a fork could leave held */
};

/* The context's options, or the defaults for NULL. */
Options context_options(const imgpipe_context *context);

static inline Device context_device(const imgpipe_context *context)
{
    return context ? context->options.device : (Device){DEVICE_AUTO, -1};
}

static inline const Plugins *context_plugins(const imgpipe_context *context)
{
    return context ? &context->plugins : NULL;
}

/* Tells the listener, if any, of one file's warnings. `input` may be NULL, and `index` NaN. */
void context_warn(const imgpipe_context *context, const char *input, double index,
                  const Warnings *warnings);

/*
 * An idle or new executor for the device, where "auto" is the CPU. Any thread may ask. Without a
 * context it is opened for this loan alone.
 */
imgpipe_status context_borrow(imgpipe_context *context, Device device, Loan **loan);
void context_give_back(imgpipe_context *context, Loan *loan); /* accepts NULL */
void context_close_idle(imgpipe_context *context);

#endif
