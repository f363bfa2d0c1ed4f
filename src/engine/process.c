/* imgpipe_process. Whatever could stop the run is tried before anything is written. */
#include <dirent.h>
#include <stdlib.h>

#include "src/api/context.h"
#include "src/base/pool.h"
#include "src/codec/gpu.h"
#include "src/engine/select.h"
#include "src/engine/worker.h"
#include "src/ops/explain.h"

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

/* Whether a folder has files, and yet no run has written to it. */
static bool holds_originals(const char *folder)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    const struct dirent *child;
    while ((child = readdir(listing)) && child->d_name[0] == '.')
        continue;
    const bool has_files = child != NULL;
    closedir(listing);
    return has_files && !journal_exists(folder);
}

static imgpipe_status find_inputs(Job *job, const char *in, const char *out, bool *hides_files)
{
    TRY(tree_walk(&job->tree, in, out, job->interrupted));
    const bool is_inside = tree_surrounds(&job->tree, out);
    *hides_files = is_inside && holds_originals(out);
    /* Otherwise each run into a new folder would convert the outputs of all before it. */
    if (is_inside && !*job->options->files_from)
        TRY(select_mark_outputs(&job->tree));
    return select_entries(&job->tree, job->options, &job->taken);
}

static imgpipe_status open_out(Job *job)
{
    TRY(destination_open(&job->destination, job->options, &job->naming, &job->events));
    if (job->destination.folds_case) {
        TRY(casefold_init(&job->fold, &job->tree));
        job->naming.fold = &job->fold;
    }
    return IMGPIPE_OK;
}

static void warn_at_start(Job *job, bool hides_files)
{
    const char *out = job->naming.out;
    if (hides_files)
        events_warn_of_run(&job->events, out, "its files are not inputs, since it is the output");
    naming_check_options(&job->naming, job->options->codec.quality, &job->warnings);
    Warnings line;
    for (size_t cursor = 0; warnings_next(&job->warnings, &cursor, &line);)
        events_warn_of_run(&job->events, out, line.text);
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
    TRY(codec_inspect(&options->codec, &probe, 0, &header));
    TRY(naming_target(&job->naming, index, probe.type, target));
    TRY(imgpipe_output_shape(job->pipeline, header.shape, &output));
    const CodedEnds coded = {
        gpu_suits_decoding(&options->codec, &header) ? filetype_traits(probe.type)->name : NULL,
        gpu_suits_encoding(&options->codec, output, target->type)
            ? filetype_traits(target->type)->name
            : NULL};
    text->size = 0;
    return plan_explain(text, options->device, options->fuse, job->pipeline, header.shape,
                        IMGPIPE_HOST, coded);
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
    bool hides_files;
    TRY(find_inputs(job, in, out, &hides_files));
    TRY(naming_init(&job->naming, &job->tree, out, job->options->codec.format, job->pipeline));
    TRY(crew_open(crew));
    TRY(open_out(job));

    events_start(&job->events, job->taken);
    warn_at_start(job, hides_files);
    if (job->options->resume)
        destination_sweep(&job->destination, job->interrupted);
    if (job->options->explain)
        explain_first_image(job);
    pool_for(crew->pool, (size_t)crew->size, crew_work, crew);
    events_warn(&job->events, in, &job->lanes.warnings);
    destination_close(&job->destination);
    return select_conclude(&job->tree, job->options, &job->events, *job->interrupted);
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
               .destination = DESTINATION_CLOSED,
               .lanes = LANES_CLOSED,
               .events = {listener, user, .lock = PTHREAD_MUTEX_INITIALIZER}};
    Crew crew = {.job = &job, .budget = BUDGET_OF(options.max_memory)};
    const imgpipe_status status = run_job(&crew, in, out);
    crew_close(&crew);
    destination_close(&job.destination); /* still open only if the run could not start */
    casefold_free(&job.fold);
    tree_free(&job.tree);
    if (context)
        context->interrupted = false;
    return status;
}
