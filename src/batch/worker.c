#include "src/batch/worker.h"

#include <stdio.h>
#include <string.h>

#include "kernels/common.h"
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
    Record record;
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

static bool keeps_journal(const Job *job)
{
    return job->journal.file >= 0;
}

void job_check_journal(Job *job, imgpipe_status status)
{
    if (!status || atomic_exchange(&job->journal_failed, true))
        return;
    error_set("%s, so --resume may redo files that are done", imgpipe_error());
    events_note(&job->events, "warning", job->naming.out, imgpipe_error());
}

/* Reads the file and names its output, unless the verdict is that there is nothing to do. */
static imgpipe_status load(const Job *job, Task *task)
{
    const Tree *tree = &job->tree;
    Buffer *input = &task->item.input;
    struct stat about;

    /* A file that is not called an image may be a huge video, so look at its start first. */
    const bool is_called_image = !task->index || filetype_of_path(tree_name(tree, task->index));
    const size_t limit = is_called_image && !job->options->resume ? SIZE_MAX : SIGNATURE_SIZE;
    task->path.size = 0;
    TRY(tree_read(tree, task->index, limit, &task->path, input, &about));
    const FileType content = filetype_of_content(input->data, input->size);
    if (tree_entry(tree, task->index)->kind == ENTRY_SKIPPED || (!is_called_image && !content)) {
        task->verdict = VERDICT_SKIPPED;
        return IMGPIPE_OK;
    }

    TRY(naming_target(&job->naming, task->index, content, &task->target));
    task->item.output_type = task->target.type;
    TRY(record_start(&task->record, &job->naming, task->index, &task->target, job->options,
                     job->pipeline));
    if (resume_is_unchanged(&job->journal, task->record, &job->naming, task->index,
                            &task->target)) {
        task->verdict = VERDICT_UNCHANGED;
        return IMGPIPE_OK;
    }

    if (limit != SIZE_MAX)
        TRY(tree_read(tree, task->index, SIZE_MAX, &task->path, input, &about));
    if (keeps_journal(job))
        record_add_file(&task->record, &about, input);
    return IMGPIPE_OK;
}

static imgpipe_status spare_inputs(const void *tree, const char *path)
{
    return tree_holds(tree, path)
               ? fail(IMGPIPE_ERROR_ARGUMENT, "its output would overwrite the input %s", path)
               : IMGPIPE_OK;
}

/* Otherwise the outputs are checked before any is written. */
static bool is_guarded_late(const Job *job, const Task *task)
{
    return task->item.pages == 1 && !job->naming.out_is_file && !job->options->dry_run;
}

static imgpipe_status write_page(Worker *worker, Task *task, int page)
{
    const Job *job = worker->job;
    const char *path = buffer_text(&task->page_path);
    const Buffer bytes = item_page(&task->item, page);
    if (path_is_standard_stream(job->naming.out))
        return stdout_write(&bytes);

    const size_t folder = tree_entry(&job->tree, task->index)->parent;
    if (folder != worker->made_folder) {
        TRY(folder_make(path, (size_t)(path_name(path) - path), job->options->sync));
        worker->made_folder = folder;
    }
    const Writing how = {job->options->sync, keeps_journal(job) ? job->journal.slot : NULL,
                         is_guarded_late(job, task) ? spare_inputs : NULL, .guarded = &job->tree};
    TRY(file_write(path, &bytes, how));
    struct stat about;
    if (keeps_journal(job) && !stat(path, &about))
        record_add_file(&task->record, &about, &bytes);
    return IMGPIPE_OK;
}

static imgpipe_status store(Worker *worker, Task *task)
{
    Job *job = worker->job;
    const int pages = task->item.pages;
    TRY(naming_number_pages(&job->naming, task->index, pages, &task->target));
    const bool checks = !is_guarded_late(job, task) && !path_is_standard_stream(job->naming.out);
    for (int page = 0; page < pages && checks; page++) {
        TRY(target_page_path(&task->target, page, &task->page_path));
        TRY(spare_inputs(&job->tree, buffer_text(&task->page_path)));
    }
    for (int page = 0; page < pages; page++) {
        TRY(target_page_path(&task->target, page, &task->page_path));
        if (job->options->dry_run)
            events_note(&job->events, "plan", buffer_text(&task->path),
                        buffer_text(&task->page_path));
        else
            TRY(write_page(worker, task, page));
    }
    task->record.pages = (uint32_t)pages;
    if (keeps_journal(job))
        job_check_journal(job, journal_add(&job->journal, task->record));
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
    if (verdict == VERDICT_OK)
        events_warn(&job->events, input, &outcome->warnings);
    if (verdict == VERDICT_OK && output && task->target.clashed) {
        error_set("written as %s, since another input would get its name", path_name(output));
        events_note(&job->events, "warning", input, imgpipe_error());
    }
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
    const Naming *naming = &((const Worker *)user)->job->naming;
    const char *out = naming->out;
    if (path_is_standard_stream(out))
        return;
    const char *output = buffer_text(&((const Task *)item)->target.path);
    const size_t length = naming->out_is_file ? (size_t)(path_name(out) - out) : strlen(out);
    size_t root = length;
    while (root && out[root - 1] == '/')
        root--;
    Buffer folder = {0};
    if (!buffer_printf(&folder, "%.*s%s.imgpipe/verify", (int)root, out, length ? "/" : "")) {
        const Comparison comparison = comparison_of(expected, actual, NULL);
        pictures_leave(&comparison, buffer_text(&folder),
                       output + root + strspn(output + root, "/"));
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
