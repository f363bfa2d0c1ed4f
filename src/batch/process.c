/* imgpipe_process. Whatever could stop the run is tried before anything is written. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "src/batch/select.h"
#include "src/batch/worker.h"
#include "src/codec/gpu.h"
#include "src/core/context.h"
#include "src/core/pool.h"
#include "src/plan/explain.h"

/* A converter for each worker. */
typedef struct Crew {
    Job *job;
    Pool *pool;
    Budget budget;
    Setup setup;
    int size;
    Converter **converters;
} Crew;

static imgpipe_status crew_open(Crew *crew)
{
    Job *job = crew->job;
    const int jobs = job->options->jobs;
    const int size = imax(1, (int)size_min(job->taken, (size_t)jobs));
    crew->converters = calloc((size_t)size, sizeof(Converter *));
    if (!crew->converters)
        return fail_memory();
    job->left = job->taken;
    TRY(lanes_open(&job->lanes, job->options, size, &job->left));
    crew->setup =
        (Setup){job->options, job->pipeline, &crew->budget, &job->lanes, job->interrupted};
    /* With fewer files than jobs, the spare threads work within the images. */
    for (; crew->size < size; crew->size++)
        TRY(converter_new(&crew->setup, jobs / size + (crew->size < jobs % size),
                          &crew->converters[crew->size]));
    return pool_new(size, &crew->pool);
}

static void crew_close(Crew *crew)
{
    pool_free(crew->pool);
    for (int i = 0; i < crew->size; i++)
        converter_free(crew->converters[i]);
    free(crew->converters);
    lanes_close(&crew->job->lanes);
}

static void crew_work(void *shared, size_t index, int thread)
{
    (void)thread;
    const Crew *crew = shared;
    worker_run(crew->job, crew->converters[index]);
    converter_rest(crew->converters[index]);
}

static imgpipe_status make_out_folder(const Naming *naming, bool sync)
{
    const char *out = naming->out;
    const int length = (int)(naming->out_is_file ? (size_t)(path_name(out) - out) : strlen(out));
    TRY(folder_make(out, (size_t)length, sync));
    Buffer inside = {0};
    TRY(buffer_printf(&inside, "%.*s%s.", length, out, length ? "/" : ""));
    const imgpipe_status status = eaccess((const char *)inside.data, W_OK | X_OK)
                                      ? fail_errno("can't write to %s", out)
                                      : IMGPIPE_OK;
    buffer_free(&inside);
    return status;
}

static imgpipe_status open_out(Job *job)
{
    const Options *options = job->options;
    const Naming *naming = &job->naming;
    const bool has_state = !naming->out_is_file && !tree_is_piped(&job->tree);
    if (options->resume && !has_state)
        return fail(IMGPIPE_ERROR_ARGUMENT, "--resume needs files to read and a folder to write");
    if (options->resume)
        TRY(journal_load(&job->journal, naming->out));
    if (options->dry_run || path_is_standard_stream(naming->out))
        return IMGPIPE_OK;

    TRY(make_out_folder(naming, options->sync));
    if (has_state)
        job_check_journal(job, journal_open(&job->journal, naming->out, options->sync));
    return IMGPIPE_OK;
}

static void clear_temporary_files(Job *job)
{
    Buffer path = {0};
    job_check_journal(job, journal_sweep(&job->journal, buffer_text(&job->journal.folder)));
    for (size_t i = 0; i < job->tree.count && !*job->interrupted; i++)
        if ((!i || tree_entry(&job->tree, i)->kind == ENTRY_FOLDER) &&
            (tree_path(&job->tree, job->naming.out, i, &path) ||
             journal_sweep(&job->journal, buffer_text(&path))))
            events_note(&job->events, "warning", job->naming.out, imgpipe_error());
    buffer_free(&path);
}

static imgpipe_status explain_entry(const Job *job, size_t index, Buffer *path, Buffer *bytes,
                                    Target *target, Buffer *text)
{
    const Options *options = job->options;
    struct stat about;
    Probe probe;
    Header header;
    imgpipe_shape output;
    TRY(tree_read(&job->tree, index, SIZE_MAX, path, bytes, &about));
    TRY(probe_bytes(bytes->data, bytes->size, &probe));
    TRY(codec_inspect(options, &probe, 0, &header));
    TRY(naming_target(&job->naming, index, probe.type, target));
    TRY(imgpipe_output_shape(job->pipeline, header.shape, &output));
    const CodedEnds coded = {gpu_suits_decoding(options, &header) ? probe.type : FILE_UNKNOWN,
                             gpu_suits_encoding(options, output, target->type) ? target->type
                                                                               : FILE_UNKNOWN};
    text->size = 0;
    return plan_explain(text, options, job->pipeline, header.shape, IMGPIPE_HOST, coded);
}

/* Files that fail here are reported when the workers come to them. */
static void explain_first_image(Job *job)
{
    Buffer path = {0}, bytes = {0}, text = {0};
    Target target = {0};
    for (size_t i = 0; i < job->tree.count && !*job->interrupted; i++)
        if (tree_entry(&job->tree, i)->is_taken && tree_content(&job->tree, i) &&
            !explain_entry(job, i, &path, &bytes, &target, &text)) {
            events_note(&job->events, "explain", buffer_text(&path), buffer_text(&text));
            break;
        }
    buffer_free(&path);
    buffer_free(&bytes);
    buffer_free(&text);
    buffer_free(&target.path);
}

static imgpipe_status run_job(Crew *crew, const char *in, const char *out)
{
    Job *job = crew->job;
    TRY(tree_walk(&job->tree, in, out, job->interrupted));
    TRY(select_entries(&job->tree, job->options, &job->taken));
    TRY(naming_init(&job->naming, &job->tree, out, job->options->format, job->pipeline));
    TRY(crew_open(crew));
    TRY(open_out(job));

    events_start(&job->events, job->taken);
    if (job->options->resume && job->journal.lock >= 0)
        clear_temporary_files(job);
    if (job->options->explain)
        explain_first_image(job);
    pool_for(crew->pool, (size_t)crew->size, crew_work, crew);
    job_check_journal(job, journal_close(&job->journal));
    events_summary(&job->events);
    return events_result(&job->events, *job->interrupted, IMGPIPE_ERROR_FILES);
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
    Job job = {&options,
               pipeline,
               context ? &context->interrupted : &never,
               .journal = JOURNAL_CLOSED,
               .lanes = LANES_CLOSED,
               .events = {listener, user, .lock = PTHREAD_MUTEX_INITIALIZER}};
    Crew crew = {.job = &job, .budget = BUDGET_OF(options.max_memory)};
    const imgpipe_status status = run_job(&crew, in, out);
    crew_close(&crew);
    (void)journal_close(&job.journal); /* still open only if the run could not start */
    tree_free(&job.tree);
    if (context)
        context->interrupted = false;
    return status;
}
