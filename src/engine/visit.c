/* From a tree to a function of the caller's, which sees each page's pixels. */
#include "src/engine/engine.h"
#include "src/engine/process.h"
#include "src/engine/select.h"
#include "src/engine/tree_source.h"

typedef struct VisitSink {
    Sink sink;
    Job *job;
    Tree tree;
    imgpipe_visitor *visitor;
    void *user;
} VisitSink;

static imgpipe_status show(const VisitSink *self, const Item *item)
{
    if (self->job->options.strict)
        TRY(warnings_refuse(&item->remarks.warnings));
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

static imgpipe_status run(VisitSink *self, const char *in)
{
    Job *job = self->job;
    TreeSource source;
    TRY(tree_walk(&self->tree, in, NULL, job->interrupted));
    TRY(tree_source_open(&source, &self->tree, &job->options));
    events_start(&job->events, source.source.count);
    const Engine engine = {&job->options, NULL, job->interrupted, &source.source,
                           .sink = &self->sink};
    TRY(engine_run_once(engine));
    return select_conclude(&self->tree, &job->options, &job->events, *job->interrupted);
}

imgpipe_status visit_tree(Job *job, const char *in, imgpipe_visitor *visitor, void *user)
{
    VisitSink self = {{.put = put, .wants_rgb = true}, job, .visitor = visitor, .user = user};
    const imgpipe_status status = run(&self, in);
    tree_free(&self.tree);
    return status;
}
