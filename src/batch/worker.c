#include "src/batch/worker.h"

#include <errno.h>
#include <stdio.h>

#include "src/core/file.h"

/* One file on its way. The buffers are kept from file to file. */
typedef struct Task {
    size_t index;
    Buffer path;
    Target target;
} Task;

typedef struct Worker {
    Job *job;
    size_t made_folder; /* the last entry whose mirror this worker made; at first IN */
} Worker;

static const char *text_of(const Buffer *buffer)
{
    return (const char *)buffer->data;
}

static bool claim(Job *job, Task *task)
{
    do
        task->index = job->next++;
    while (task->index < job->tree.count &&
           tree_entry(&job->tree, task->index)->kind == ENTRY_FOLDER);
    return task->index < job->tree.count && !*job->interrupted;
}

/* Reads the file and names its output, unless it is to be skipped. */
static imgpipe_status load(const Job *job, Task *task, Item *item, bool *skip)
{
    const Entry *entry = tree_entry(&job->tree, task->index);
    task->path.size = 0;
    TRY(tree_input_path(&job->tree, task->index, &task->path));
    const char *path = text_of(&task->path);
    if (entry->kind == ENTRY_UNREADABLE) {
        errno = entry->error;
        return fail_errno("can't be read");
    }

    /* A file that is not called an image may be a huge video, so look at its start first. */
    *skip = entry->kind == ENTRY_SKIPPED;
    if (!*skip && task->index > 0 && !filetype_of_path(path)) {
        TRY(file_read(path, SIGNATURE_SIZE, &item->input));
        *skip = !filetype_of_content(item->input.data, item->input.size);
    }
    if (*skip)
        return IMGPIPE_OK;

    TRY(file_read(path, SIZE_MAX, &item->input));
    const FileType content = filetype_of_content(item->input.data, item->input.size);
    TRY(naming_target(&job->naming, task->index, content, &task->target));
    item->output_type = task->target.type;
    if (tree_holds(&job->tree, text_of(&task->target.path)))
        return fail(IMGPIPE_ERROR_ARGUMENT, "its output would overwrite the input %s",
                    text_of(&task->target.path));
    return IMGPIPE_OK;
}

static imgpipe_status store(Worker *worker, const Task *task, const Item *item)
{
    const char *path = text_of(&task->target.path);
    const size_t folder = tree_entry(&worker->job->tree, task->index)->parent;
    if (folder != worker->made_folder) {
        TRY(folder_make(path, (size_t)(path_name(path) - path)));
        worker->made_folder = folder;
    }
    return file_write(path, &item->output);
}

static void report(Job *job, const Task *task, const Outcome *outcome, bool skipped)
{
    const char *input = task->path.size ? text_of(&task->path) : tree_name(&job->tree, task->index);
    const char *output = text_of(&task->target.path);
    const Verdict verdict = outcome->status ? VERDICT_FAILED
                            : skipped       ? VERDICT_SKIPPED
                                            : VERDICT_OK;
    if (verdict == VERDICT_OK && outcome->warning)
        events_note(&job->events, "warning", input, outcome->warning);
    if (verdict == VERDICT_OK && task->target.clashed) {
        char text[ERROR_SIZE];
        (void)snprintf(text, sizeof(text), "written as %s, since another input would get its name",
                       path_name(output));
        events_note(&job->events, "warning", input, text);
    }
    events_file(&job->events, verdict, input, output, outcome);
}

void worker_run(Job *job, Converter *converter)
{
    Worker worker = {.job = job};
    Task task = {0};
    Item item = {0};
    while (claim(job, &task)) {
        bool skip = false;
        item.outcome = (Outcome){0};
        outcome_set(&item.outcome, load(job, &task, &item, &skip));
        if (!item.outcome.status && !skip)
            converter_run(converter, &item, 1);
        if (!item.outcome.status && !skip)
            outcome_set(&item.outcome, store(&worker, &task, &item));
        report(job, &task, &item.outcome, skip);
    }
    buffer_free(&task.path);
    buffer_free(&task.target.path);
    item_free(&item);
}
