#include "src/engine/worker.h"

#include "src/base/common.h"
#include "src/compare/picture.h"

/* The GPU wants files by the batch. This many bytes of them keep it busy, and stay in the cache. */
enum { BATCH_INPUT_SIZE = 3 << 20 };

/* The most room for files that a worker keeps, beside that of its first task. */
enum { KEPT_SIZE = 32 << 20 };

/* One file on its way. The buffers are kept from file to file. */
typedef struct Task {
    Item item; /* first, so that an item leads to its task */
    size_t index;
    Verdict verdict;
    Buffer path, page_path;
    Target target;
    Delivery delivery;
} Task;

typedef struct Worker {
    Job *job;
    size_t made_folder; /* the last entry whose mirror this worker made; at first IN */
    Task tasks[MAX_BATCH];
} Worker;

static bool claim(Job *job, Task *task)
{
    do
        task->index = job->next++;
    while (task->index < job->tree.count && !tree_entry(&job->tree, task->index)->is_taken);
    if (task->index >= job->tree.count || *job->interrupted)
        return false;
    job->left--;
    return true;
}

/* Reads the file and names its output, unless the verdict is that there is nothing to do. */
static imgpipe_status load(const Job *job, Task *task)
{
    const Tree *tree = &job->tree;
    Buffer *input = &task->item.input;
    struct stat about;

    /* A file that is not called an image may be a huge video, so look at its start first. */
    const bool is_called_image = tree_is_called_image(tree, task->index);
    const size_t limit = is_called_image && !job->options->resume ? SIZE_MAX : SIGNATURE_SIZE;
    task->path.size = 0;
    TRY(tree_read(tree, task->index, limit, &task->path, input, &about));
    const FileType content = tree_type(tree, task->index, input);
    if (tree_entry(tree, task->index)->kind != ENTRY_FILE || (!is_called_image && !content)) {
        task->verdict = VERDICT_SKIPPED;
        tree_explain_skip(tree, task->index, &task->item.outcome.warnings);
        return job->options->strict ? warnings_refuse(&task->item.outcome.warnings) : IMGPIPE_OK;
    }

    Delivery *delivery = &task->delivery;
    TRY(naming_target(&job->naming, task->index, content, &task->target));
    task->item.output_type = task->target.type;
    TRY(record_start(&delivery->record, &job->naming, task->index, &task->target, job->options,
                     job->pipeline));
    if (job->options->resume && resume_is_unchanged(&job->destination.journal, delivery->record,
                                                    &job->naming, task->index, &task->target)) {
        task->verdict = VERDICT_UNCHANGED;
        return IMGPIPE_OK;
    }

    if (limit != SIZE_MAX)
        TRY(tree_read(tree, task->index, SIZE_MAX, &task->path, input, &about));
    if (!job->naming.out_is_file) {
        delivery->input = stamp_of(&about, stamp_crc(input));
        record_add(&delivery->record, &delivery->input);
    }
    return IMGPIPE_OK;
}

/* Adds what the decoder could not know. */
static imgpipe_status warn_of_names(const Job *job, Task *task)
{
    Warnings *warnings = &task->item.outcome.warnings;
    if (filetype_is_camera_raw(tree_name(&job->tree, task->index)))
        warnings_add(warnings, "a camera's raw data is not read, so this may be just its preview");
    if (task->target.clashed) {
        TRY(target_page_path(&task->target, 0, &task->page_path));
        warnings_add(warnings, "written as %s, since another input would get its name",
                     path_name(buffer_text(&task->page_path)));
    }
    return IMGPIPE_OK;
}

static imgpipe_status store(Worker *worker, Task *task)
{
    Job *job = worker->job;
    Delivery *delivery = &task->delivery;
    TRY(naming_number_pages(&job->naming, task->index, task->item.pages, &task->target));
    TRY(warn_of_names(job, task));
    if (job->options->strict) {
        TRY(warnings_refuse(delivery->warnings));
        TRY(warnings_refuse(&job->warnings));
    }

    const size_t folder = tree_entry(&job->tree, task->index)->parent;
    delivery->needs_folder = folder != worker->made_folder;
    TRY(destination_store(&job->destination, delivery));
    worker->made_folder = folder;
    for (int page = 0; page < task->item.pages && job->options->dry_run; page++) {
        TRY(target_page_path(&task->target, page, &task->page_path));
        events_note(&job->events, "plan", buffer_text(&task->path), buffer_text(&task->page_path));
    }
    return IMGPIPE_OK;
}

static void report(Job *job, Task *task)
{
    Outcome *outcome = &task->item.outcome;
    const bool has_output = !outcome->status && task->verdict != VERDICT_SKIPPED;
    if (has_output)
        outcome_set(outcome, target_page_path(&task->target, 0, &task->page_path));

    const Verdict verdict = outcome->status ? VERDICT_FAILED : task->verdict;
    const char *input =
        task->path.size ? buffer_text(&task->path) : tree_name(&job->tree, task->index);
    const char *output = has_output && !outcome->status ? buffer_text(&task->page_path) : NULL;
    if (verdict != VERDICT_FAILED || task->delivery.has_moved)
        events_warn(&job->events, input, &outcome->warnings);
    if (task->verdict == VERDICT_OK) /* the listener heard these once, at the start */
        warnings_merge(&outcome->warnings, &job->warnings);
    events_file(&job->events, verdict, input, output, outcome);
}

/* Towards the end, batches shrink so that every worker has a share. */
static size_t batch_limit(const Job *job)
{
    if (!lanes_are_ready(&job->lanes))
        return 1;
    return size_min(job->left / (size_t)job->options->jobs + 1, MAX_BATCH);
}

/* Loads files, and reports at once those that need no converting. Returns how many do. */
static size_t load_batch(Worker *worker)
{
    Job *job = worker->job;
    size_t count = 0, size = 0;
    for (const size_t limit = batch_limit(job); count < limit && size < BATCH_INPUT_SIZE;) {
        Task *task = &worker->tasks[count];
        if (!claim(job, task))
            break;
        task->item.outcome = (Outcome){0};
        task->delivery =
            (Delivery){&task->target, &task->item, .warnings = &task->item.outcome.warnings};
        task->verdict = VERDICT_OK;
        outcome_set(&task->item.outcome, load(job, task));
        if (task->item.outcome.status || task->verdict != VERDICT_OK) {
            report(job, task);
            continue;
        }
        size += task->item.input.size;
        count++;
    }
    return count;
}

static size_t kept_by(const Item *item)
{
    return item->input.capacity + item->output.capacity;
}

/* A worker's buffers outlive its turn at the budget, so they must fit its share of the bound. */
static size_t share_of_memory(const Options *options)
{
    return options->max_memory / (size_t)options->jobs;
}

static bool keeps_too_much(const Worker *worker)
{
    size_t size = 0;
    for (const Task *task = worker->tasks + 1; task < worker->tasks + MAX_BATCH; task++)
        size += kept_by(&task->item);
    return size > size_min(share_of_memory(worker->job->options), KEPT_SIZE);
}

static void receive(void *user, Item *item)
{
    Worker *worker = user;
    Task *task = (Task *)item;
    if (!item->outcome.status)
        outcome_set(&item->outcome, store(worker, task));
    report(worker->job, task);
    if (kept_by(item) > share_of_memory(worker->job->options)) {
        buffer_vacate(&item->input);
        buffer_vacate(&item->output);
    }
    if (task != worker->tasks && keeps_too_much(worker))
        item_free(item);
}

/* They go with the run's state, in OUT or beside it. A run to stdout has no place for them. */
static void leave_pictures(void *user, Item *item, const imgpipe_view *expected,
                           const imgpipe_view *actual)
{
    const Destination *destination = &((const Worker *)user)->job->destination;
    if (!destination->state.size)
        return;
    const char *output = buffer_text(&((const Task *)item)->target.path);
    Buffer folder = {0};
    if (!buffer_printf(&folder, "%s/verify", buffer_text(&destination->state))) {
        const Comparison comparison = comparison_of(expected, actual, NULL);
        pictures_leave(&comparison, buffer_text(&folder), destination_name(destination, output));
    }
    buffer_free(&folder);
}

void worker_run(Job *job, Converter *converter)
{
    Worker worker = {.job = job};
    Item *items[MAX_BATCH];
    for (size_t i = 0; i < MAX_BATCH; i++)
        items[i] = &worker.tasks[i].item;
    for (size_t count; (count = load_batch(&worker));)
        converter_run(converter, items, count, (Receiver){receive, leave_pictures, &worker});
    for (Task *task = worker.tasks; task < worker.tasks + MAX_BATCH; task++) {
        buffer_free(&task->path);
        buffer_free(&task->page_path);
        buffer_free(&task->target.path);
        item_free(&task->item);
    }
}
