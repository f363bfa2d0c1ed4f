/* The imgpipe_loader functions. */
#include "src/loader/loader.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "src/api/context.h"

static bool is_complete(const imgpipe_loader_settings *settings)
{
    for (size_t i = 0; i < settings->source_count; i++)
        if (!settings->sources || !settings->sources[i])
            return false;
    return settings->chain;
}

static imgpipe_status open_loader(imgpipe_context *context, imgpipe_loader *self)
{
    static const atomic_bool never = false;
    self->options = context_options(context);
    TRY(imgpipe_parse(context, self->settings.chain, &self->pipeline));
    TRY(loader_open(self, context ? &context->interrupted : &never));
    TRY(strict_check(&self->options, &self->set.warnings));
    context_warn(context, NULL, NAN, &self->set.warnings);
    return IMGPIPE_OK;
}

imgpipe_status imgpipe_loader_new(imgpipe_context *context, const imgpipe_loader_settings *settings,
                                  imgpipe_loader **loader)
{
    if (loader)
        *loader = NULL;
    if (settings && settings->struct_size != sizeof(*settings))
        return fail(IMGPIPE_ERROR_ARGUMENT, "struct_size is not sizeof(imgpipe_loader_settings)");
    if (!loader || !settings || !is_complete(settings))
        return fail_null();
    imgpipe_loader *self = calloc(1, sizeof(*self));
    if (!self)
        return fail_memory();
    self->process = getpid();
    self->settings = *settings;
    const imgpipe_status status = open_loader(context, self);
    if (context)
        context->interrupted = false;
    if (status)
        imgpipe_loader_free(self);
    else
        *loader = self;
    return status;
}

/* The child of a fork has none of its threads, and its locks may be held for ever. */
static bool is_ours(const imgpipe_loader *loader)
{
    return loader && loader->process == getpid();
}

static imgpipe_status check_ours(const imgpipe_loader *loader)
{
    return is_ours(loader)
               ? IMGPIPE_OK
               : fail(IMGPIPE_ERROR_ARGUMENT, "the loader is NULL, or from before a fork");
}

void imgpipe_loader_free(imgpipe_loader *loader)
{
    if (!is_ours(loader))
        return;
    loader_close(loader);
    pipeline_free(loader->pipeline);
    free(loader);
}

const imgpipe_loader_info *imgpipe_loader_about(const imgpipe_loader *loader)
{
    return loader ? &loader->info : NULL;
}

imgpipe_status imgpipe_loader_start(imgpipe_loader *loader, uint64_t epoch)
{
    TRY(check_ours(loader));
    return loader_start(loader, epoch);
}

imgpipe_status imgpipe_loader_queue(imgpipe_loader *loader, void *images, int64_t *masks,
                                    void *stream)
{
    TRY(check_ours(loader));
    return loader_queue(loader, images, masks, stream);
}

imgpipe_status imgpipe_loader_take(imgpipe_loader *loader, int timeout_ms,
                                   imgpipe_samples **samples)
{
    if (!samples)
        return fail_null();
    *samples = NULL;
    TRY(check_ours(loader));
    return loader_take(loader, timeout_ms, samples);
}

void imgpipe_loader_stop(imgpipe_loader *loader)
{
    if (is_ours(loader))
        loader_stop(loader);
}
