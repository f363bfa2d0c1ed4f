/* imgpipe_visit. */
#include "src/codec/convert.h"
#include "src/engine/select.h"
#include "src/engine/survey.h"

typedef struct Visit {
    Tree tree;
    imgpipe_visitor *visitor;
    void *user;
} Visit;

static imgpipe_status show_page(const Visit *visit, imgpipe_image *image)
{
    const imgpipe_format format = image->view.shape.format;
    TRY(image_set_format(image, format_make(format_channels(format), format_is_16bit(format))));
    /* A visitor that fails in a call of ours leaves a better message than this. */
    error_set("the visitor refused it");
    return visit->visitor(&image->view, visit->user);
}

static imgpipe_status visit_pages(Reader *reader, const Visit *visit, size_t index)
{
    const Options *options = &reader->survey->options;
    Source *source = reader->sources;
    TRY(source_open(source, options, &visit->tree, index));
    for (int page = 0; page < source->pages; page++) {
        if (page)
            TRY(source_turn(source, options, page));
        reader_reserve(reader, source_need(source, options));
        TRY(source_decode(source, options));
        if (options->strict)
            TRY(warnings_refuse(&source->remarks.warnings));
        TRY(source_blame(source, show_page(visit, &source->image)));
    }
    return IMGPIPE_OK;
}

static void visit_entry(Reader *reader, size_t index, void *shared)
{
    const Visit *visit = shared;
    const Tree *tree = &visit->tree;
    if (!tree_entry(tree, index)->is_taken)
        return;

    Source *source = reader->sources;
    const bool is_image = tree_is_image(tree, index);
    Outcome outcome = {0};
    source->path.size = 0;
    source->remarks = (Remarks){0};
    outcome_set(&outcome, is_image ? visit_pages(reader, visit, index)
                                   : tree_input_path(tree, index, &source->path));
    outcome.decoder = source->remarks.decoder;

    Events *events = &reader->survey->events;
    const char *input = source->path.size ? buffer_text(&source->path) : tree_name(tree, index);
    outcome.warnings = source->remarks.warnings;
    if (!is_image)
        tree_explain_skip(tree, index, &outcome.warnings);
    if (!outcome.status && reader->survey->options.strict)
        outcome_set(&outcome, warnings_refuse(&outcome.warnings));
    if (!outcome.status)
        events_warn(events, input, &outcome.warnings);
    const Verdict verdict = outcome.status ? VERDICT_FAILED
                            : is_image     ? VERDICT_OK
                                           : VERDICT_SKIPPED;
    events_file(events, verdict, input, NULL, &outcome);
}

static imgpipe_status run_visit(Survey *survey, Visit *visit, const char *in)
{
    size_t taken;
    TRY(tree_walk(&visit->tree, in, NULL, survey->interrupted));
    TRY(select_entries(&visit->tree, &survey->options, &taken));
    events_start(&survey->events, taken);
    TRY(survey_run(survey, visit->tree.count, visit_entry, visit));
    return select_conclude(&visit->tree, &survey->options, &survey->events, *survey->interrupted);
}

imgpipe_status imgpipe_visit(imgpipe_context *context, const char *in, imgpipe_visitor *visitor,
                             imgpipe_listener *listener, void *user)
{
    if (!visitor)
        return fail_null();
    if (!in || !*in)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the input needs a path");

    Survey survey;
    survey_open(&survey, context, listener, user);
    Visit visit = {.visitor = visitor, .user = user};
    const imgpipe_status status = run_visit(&survey, &visit, in);
    tree_free(&visit.tree);
    survey_close(&survey);
    return status;
}
