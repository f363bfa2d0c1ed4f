/* From a tree to a function of the caller's, which sees each page's pixels. */
#include "src/engine/engine.h"
#include "src/engine/input/select.h"
#include "src/engine/input/tree_source.h"
#include "src/engine/process.h"

typedef struct VisitSink {
    Sink sink;
    Job *job;
    Tree tree;
    imgpipe_visitor *visitor;
    void *user;
} VisitSink;

static imgpipe_status show(const VisitSink *self, const Item *item)
{
    TRY(strict_check(&self->job->options, &item->remarks.warnings));
    /* A visitor that fails in a call of ours leaves a better message than this. */
    error_set("the visitor refused it");
    return self->visitor(&item->decoded.view, self->user);
}

static void put(Sink *sink, Item *item, Worker *worker)
{
    (void)worker;
    const VisitSink *self = (const VisitSink *)sink;
    if (item_is_pending(item) && !item->parts)
        item_settle(item, show(self, item));
    if (!events_admit(&self->job->events, item))
        return;
    const char *input = tree_item_path(&self->tree, item);
    if (!item->status)
        events_warn(&self->job->events, input, &item->remarks.warnings);
    events_item(&self->job->events, item, input, NULL);
}

imgpipe_status read_tree(Job *job, const char *in, Tree *tree, Sink *sink)
{
    TreeSource source;
    TRY(tree_walk(tree, in, NULL, job->interrupted));
    TRY(tree_source_open(&source, tree, &job->options));
    events_start(&job->events, source.source.count);
    const Engine engine = {&job->options, NULL, job->interrupted, &source.source, .sink = sink};
    return engine_run_once(engine);
}

imgpipe_status visit_tree(Job *job, const char *in, imgpipe_visitor *visitor, void *user)
{
    VisitSink self = {{.put = put, .wants_rgb = true}, job, .visitor = visitor, .user = user};
    imgpipe_status status = read_tree(job, in, &self.tree, &self.sink);
    if (!status)
        status = select_conclude(&self.tree, &job->options, &job->events, *job->interrupted);
    tree_free(&self.tree);
    return status;
}
