/* imgpipe_process. Whatever could stop the run is tried before anything is written. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/batch/worker.h"
#include "src/core/context.h"
#include "src/core/file.h"
#include "src/core/pool.h"
#include "src/core/view.h"

/* A converter for each worker. Each has its own executor, and on a GPU its own stream. */
typedef struct Crew {
    Job *job;
    Pool *pool;
    Budget budget;
    int size;
    Converter **converters;
} Crew;

static imgpipe_status crew_open(Crew *crew)
{
    const Job *job = crew->job;
    const int jobs = job->options->jobs;
    size_t files = 0;
    for (size_t i = 0; i < job->tree.count; i++)
        files += tree_entry(&job->tree, i)->kind == ENTRY_FILE;
    const int size = imax(1, (int)size_min(files, (size_t)jobs));
    crew->converters = calloc((size_t)size, sizeof(Converter *));
    if (!crew->converters)
        return fail_memory();
    /* With fewer files than jobs, the spare threads work within the images. */
    for (; crew->size < size; crew->size++)
        TRY(converter_new(job->options, job->pipeline, &crew->budget,
                          jobs / size + (crew->size < jobs % size), &crew->converters[crew->size]));
    return pool_new(size, &crew->pool);
}

static void crew_close(Crew *crew)
{
    pool_free(crew->pool);
    for (int i = 0; i < crew->size; i++)
        converter_free(crew->converters[i]);
    free(crew->converters);
}

static void crew_work(void *shared, size_t index, int thread)
{
    (void)thread;
    const Crew *crew = shared;
    worker_run(crew->job, crew->converters[index]);
    converter_rest(crew->converters[index]);
}

static imgpipe_status make_out_folder(const Naming *naming)
{
    const char *out = naming->out;
    const int length = (int)(naming->out_is_file ? (size_t)(path_name(out) - out) : strlen(out));
    TRY(folder_make(out, (size_t)length));
    Buffer inside = {0};
    TRY(buffer_printf(&inside, "%.*s%s.", length, out, length ? "/" : ""));
    const imgpipe_status status = eaccess((const char *)inside.data, W_OK | X_OK)
                                      ? fail_errno("can't write to %s", out)
                                      : IMGPIPE_OK;
    buffer_free(&inside);
    return status;
}

static imgpipe_status explain_entry(imgpipe_context *context, Job *job, size_t index, Buffer *path)
{
    TRY(tree_input_path(&job->tree, index, path));
    imgpipe_image *image;
    TRY(imgpipe_read(context, (const char *)path->data, &image));
    const imgpipe_shape shape = imgpipe_image_view(image)->shape;
    imgpipe_image_free(image);
    char *text;
    TRY(imgpipe_explain(context, job->pipeline, shape, IMGPIPE_HOST, &text));
    events_note(&job->events, "explain", (const char *)path->data, text);
    imgpipe_free(text);
    return IMGPIPE_OK;
}

/* Files that fail here are reported when the workers come to them. */
static void explain_first_image(imgpipe_context *context, Job *job)
{
    Buffer path = {0};
    for (size_t i = 0; i < job->tree.count && !*job->interrupted; i++)
        if (tree_content(&job->tree, i) && !explain_entry(context, job, i, &path))
            break;
    buffer_free(&path);
}

static imgpipe_status run_job(imgpipe_context *context, Crew *crew, const char *in, const char *out)
{
    Job *job = crew->job;
    TRY(tree_walk(&job->tree, in, out, job->interrupted));
    TRY(naming_init(&job->naming, &job->tree, out, job->options->format, job->pipeline));
    TRY(crew_open(crew));
    TRY(make_out_folder(&job->naming));

    events_start(&job->events, job->tree.files);
    if (job->options->explain)
        explain_first_image(context, job);
    pool_for(crew->pool, (size_t)crew->size, crew_work, crew);
    events_summary(&job->events);

    const int64_t failed = job->events.counts[VERDICT_FAILED];
    if (*job->interrupted)
        return fail(IMGPIPE_ERROR_INTERRUPTED, "interrupted");
    if (failed)
        return fail(IMGPIPE_ERROR_FILES, "%" PRId64 " of %zu files failed", failed,
                    job->tree.files);
    return IMGPIPE_OK;
}

imgpipe_status imgpipe_process(imgpipe_context *context, const imgpipe_pipeline *pipeline,
                               const char *in, const char *out, imgpipe_listener *listener,
                               void *user)
{
    if (!pipeline)
        return fail_null();
    if (!in || !*in || !out || !*out)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the input and the output each need a path");

    const Options options = context_options(context);
    const atomic_bool never = false;
    Job job = {&options, pipeline, context ? &context->interrupted : &never,
               .events = {listener, user, .lock = PTHREAD_MUTEX_INITIALIZER}};
    Crew crew = {.job = &job, .budget = BUDGET_OF(options.max_memory)};
    const imgpipe_status status = run_job(context, &crew, in, out);
    crew_close(&crew);
    tree_free(&job.tree);
    if (context)
        context->interrupted = false;
    return status;
}
