/* imgpipe_process, imgpipe_visit, imgpipe_info and imgpipe_diff. */
#include <string.h>

#include "src/api/context.h"
#include "src/info/info.h"

static Job job_open(imgpipe_context *context, imgpipe_listener *listener, void *user)
{
    static const atomic_bool never = false;
    Job job = {context_options(context),
               context ? &context->interrupted : &never,
               {listener, user, .lock = PTHREAD_MUTEX_INITIALIZER}};
    if (context && *context->files_from)
        job.options.files_from = context->files_from;
    return job;
}

/* An interrupt is spent with the call that it ends. */
static imgpipe_status job_close(imgpipe_context *context, imgpipe_status status)
{
    if (context)
        context->interrupted = false;
    return status;
}

static imgpipe_status process_variants(Job *job, const imgpipe_context *context,
                                       const imgpipe_pipeline *trunk, const char *in,
                                       const char *out)
{
    const int count = context->variants.count;
    const Variant *variants = context->variants.of;
    imgpipe_pipeline *branches[PIPELINE_MAX_OUTPUTS] = {0}, *fork = NULL;
    imgpipe_status status = IMGPIPE_OK;
    for (int i = 0; i < count && !status; i++)
        if ((status = imgpipe_parse(context, variants[i].chain, &branches[i])))
            error_set("variant %s: %s", variants[i].name, imgpipe_error());
    if (!status)
        status = pipeline_fork(trunk, (const imgpipe_pipeline *const *)branches, count, &fork);
    if (!status)
        status = process_tree(job, fork, variants, in, out);
    pipeline_free(fork);
    for (int i = 0; i < count; i++)
        pipeline_free(branches[i]);
    return status;
}

imgpipe_status imgpipe_process(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                               const char *in, const char *out, imgpipe_listener *listener,
                               void *user)
{
    if (!pipeline)
        return fail_null();
    if (!in || !*in || !out || !*out)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the input and the output each need a path");
    if (context && context->options.codec.labels && !pipeline->takes_labels)
        return fail(IMGPIPE_ERROR_ARGUMENT, "set the option \"labels\" before the chain is parsed");
    Job job = job_open(context, listener, user);
    return job_close(context, context && context->variants.count
                                  ? process_variants(&job, context, pipeline, in, out)
                                  : process_tree(&job, pipeline, NULL, in, out));
}

imgpipe_status imgpipe_visit(imgpipe_context *context, const char *in, imgpipe_visitor *visitor,
                             imgpipe_listener *listener, void *user)
{
    if (!visitor)
        return fail_null();
    if (!in || !*in)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the input needs a path");
    Job job = job_open(context, listener, user);
    return job_close(context, visit_tree(&job, in, visitor, user));
}

imgpipe_status imgpipe_info(imgpipe_context *context, const char *in, imgpipe_listener *listener,
                            void *user)
{
    if (!in || !*in)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the input needs a path");
    Job job = job_open(context, listener, user);
    return job_close(context, info_tree(&job, in));
}

imgpipe_status imgpipe_diff(imgpipe_context *context, const char *expected, const char *actual,
                            imgpipe_listener *listener, void *user)
{
    if (!expected || !*expected || !actual || !*actual)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the expected and the actual side each need a path");
    Job job = job_open(context, listener, user);
    const DiffOptions options = context ? context->diff : (DiffOptions){0};
    return job_close(context, diff_trees(&job, &options, expected, actual));
}
