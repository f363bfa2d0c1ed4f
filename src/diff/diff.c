/* Whatever could stop the run is tried before a pair is judged or updated. */
#include "src/diff/diff.h"

#include <stdio.h>
#include <string.h>

#include "src/compare/picture.h"
#include "src/diff/gallery.h"
#include "src/diff/scan.h"

/* An item stands for a pair, and goes to the sink unread, where both files are judged together. */
typedef struct Diff {
    Sink sink;
    Job *job;
    const DiffOptions *options;
    Pairs pairs;
    DiffRules rules;
    Gallery gallery;
    Warnings warnings; /* that hold for every pair */
} Diff;

/* One pair's texts. */
typedef struct Names {
    Buffer name, paths[SIDE_COUNT];
    Buffer stem, picture; /* empty without the option "out" */
    Terms terms;          /* empty unless the pair was judged */
} Names;

static imgpipe_status name_pair(const Diff *diff, const Pair *pair, Names *names)
{
    TRY(pair_name(&diff->pairs, pair, &names->name));
    for (Side side = 0; side < SIDE_COUNT; side++)
        TRY(pair_path(&diff->pairs, pair, side, &names->paths[side]));
    if (!gallery_is_open(&diff->gallery))
        return IMGPIPE_OK;
    TRY(pictures_stem(buffer_text(&diff->gallery.pictures), buffer_text(&names->name),
                      &names->stem));
    return buffer_printf(&names->picture, "%s" DIFF_PICTURE_ENDING, buffer_text(&names->stem));
}

static void names_free(Names *names)
{
    buffer_free(&names->name);
    for (Side side = 0; side < SIDE_COUNT; side++)
        buffer_free(&names->paths[side]);
    buffer_free(&names->stem);
    buffer_free(&names->picture);
    terms_free(&names->terms);
}

/* ---- Updating ---- */

static imgpipe_status spare_actual_files(const void *tree, const char *path)
{
    return tree_holds(tree, path) ? fail(IMGPIPE_ERROR_IO, "%s is an actual file too", path)
                                  : IMGPIPE_OK;
}

static imgpipe_status check_renewable(const Pair *pair, const Names *names, const Finding *finding,
                                      const Item *actual)
{
    if (!pair_has(pair, SIDE_ACTUAL))
        return fail(IMGPIPE_ERROR_ARGUMENT, "delete the expected file if it is no longer wanted");
    if (finding->reading[SIDE_ACTUAL])
        return fail(IMGPIPE_ERROR_ARGUMENT, "only a readable file can become the expected one");
    if (finding->reading[SIDE_EXPECTED] && finding->reading[SIDE_EXPECTED] != IMGPIPE_ERROR_DAMAGED)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the expected file may be sound");
    if (finding->pictures_failed)
        return fail(IMGPIPE_ERROR_IO, "the change would go unseen");

    /* Only two files that were named on their own can disagree so. */
    const char *expected_name = path_name(buffer_text(&names->paths[SIDE_EXPECTED]));
    const char *actual_name = path_name(buffer_text(&names->paths[SIDE_ACTUAL]));
    const FileType named = filetype_of_path(expected_name);
    if (named ? named != actual->probe.type && named != filetype_of_path(actual_name)
              : finding->reading[SIDE_EXPECTED] && strcmp(expected_name, actual_name) != 0)
        return fail(IMGPIPE_ERROR_ARGUMENT, "the expected file is not named as a %s",
                    filetype_traits(actual->probe.type)->name);
    return IMGPIPE_OK;
}

/* Writes the very bytes that were judged, and syncs, since the old file is given up for them. */
static imgpipe_status renew(const Diff *diff, const Pair *pair, const Names *names,
                            const Finding *finding, const Item *actual)
{
    TRY(check_renewable(pair, names, finding, actual));
    const char *path = buffer_text(&names->paths[SIDE_EXPECTED]);
    const bool is_new = !pair_has(pair, SIDE_EXPECTED);
    struct stat old;
    const Writing how = {.sync = true,
                         .guard = is_new ? spare_any_file : spare_actual_files,
                         .guarded = &diff->pairs.trees[SIDE_ACTUAL],
                         .mode = is_new || stat(path, &old) ? 0 : old.st_mode & ACCESSPERMS};
    TRY(folder_make(path, (size_t)(path_name(path) - path), how.sync));
    return file_write(path, &actual->bytes, how);
}

/* ---- Pairs ---- */

static void tell(Diff *diff, const Names *names, Verdict verdict, const Finding *finding)
{
    const bool has_picture =
        finding->is_pictured[SIDE_EXPECTED] && finding->is_pictured[SIDE_ACTUAL];
    const Terms *terms = &names->terms;
    enum { OWN_COUNT = 11 };
    Field fields[OWN_COUNT + FIGURE_COUNT + 1] = {
        {"name", .text = names->name.size ? buffer_text(&names->name) : ""},
        {"expected", .text = buffer_text(&names->paths[SIDE_EXPECTED])},
        {"actual", .text = buffer_text(&names->paths[SIDE_ACTUAL])},
        {"result", .text = verdict == VERDICT_SKIPPED ? NULL : RESULT_NAMES[finding->result]},
        {"error", .text = verdict == VERDICT_FAILED ? finding->cause : NULL},
        {"warnings", .text = warnings_text(&finding->warnings)},
        {"picture", .text = has_picture ? buffer_text(&names->picture) : NULL},
        {"tolerance", .number = terms->allow.size ? &terms->tolerance : NULL},
        {"allow", .text = buffer_text(&terms->allow)},
        {"ignore", .text = buffer_text(&terms->ignore)},
        {"rules", .text = buffer_text(&terms->lines)}};
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        fields[OWN_COUNT + figure] =
            (Field){FIGURE_NAMES[figure], .number = &finding->figures[figure]};
    events_verdict(&diff->job->events, verdict, fields);
}

/* Tells the pair's own warnings, and gathers in the finding all that bear on it. */
static void warn(Diff *diff, Item *const *files, const Names *names, Finding *finding)
{
    Events *events = &diff->job->events;
    events_warn(events, buffer_text(&names->paths[SIDE_ACTUAL]), &finding->warnings);
    warnings_merge(&finding->warnings, &diff->warnings);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (finding->reading[side])
            continue;
        const Warnings *own = &files[side]->remarks.warnings;
        events_warn(events, buffer_text(&names->paths[side]), own);
        Warnings line;
        for (size_t cursor = 0; warnings_next(own, &cursor, &line);)
            warnings_add(&finding->warnings, "%s: %s", SIDE_NAMES[side], line.text);
    }
}

static Verdict settle(Diff *diff, Worker *worker, Item *const *files, const Pair *pair,
                      Names *names, Finding *finding)
{
    const Hearing hearing = {&diff->pairs,
                             pair,
                             files,
                             &diff->rules,
                             files[SIDE_EXPECTED]->number,
                             buffer_text(&names->stem),
                             {.guard = pairs_spare, .guarded = &diff->pairs}};
    judge_pair(worker, &hearing, finding);
    warn(diff, files, names, finding);

    const double page = finding->figures[FIGURE_PAGE];
    if (rules_spell(&diff->rules, hearing.index, page > 1 ? (int)page : 1, &names->terms)) {
        finding_add(finding, "%s", imgpipe_error());
        return VERDICT_FAILED;
    }
    if (diff->job->options.strict && warnings_refuse(&finding->warnings)) {
        finding_add(finding, "%s", imgpipe_error());
        return VERDICT_FAILED;
    }
    if (finding->result < RESULT_DIFFERENT)
        return VERDICT_OK;
    if (!diff->options->update)
        return VERDICT_FAILED;
    if (!renew(diff, pair, names, finding, files[SIDE_ACTUAL]))
        return VERDICT_UPDATED;
    finding_add(finding, "not updated: %s", imgpipe_error());
    return VERDICT_FAILED;
}

static void explain_skip(const Tree *tree, size_t index, Warnings *warnings)
{
    if (entry_is_pdf(tree, index) && scan_check(tree, index))
        warnings_add(warnings, "skipped, since only scanned PDFs are compared: %s",
                     imgpipe_error());
    else if (tree_entry(tree, index)->kind == ENTRY_FILE && tar_is_name(tree_name(tree, index)))
        warnings_add(warnings, "skipped, since the images in a tar file are not compared");
    else
        tree_explain_skip(tree, index, warnings);
}

/* For a pair that is no image, or a picture of a kind that is not read. */
static Verdict skip(Diff *diff, const Pair *pair, const Names *names, Finding *finding)
{
    const Side side = pair_has(pair, SIDE_ACTUAL) ? SIDE_ACTUAL : SIDE_EXPECTED;
    explain_skip(&diff->pairs.trees[side], pair->entries[side], &finding->warnings);
    events_warn(&diff->job->events, buffer_text(&names->paths[side]), &finding->warnings);
    if (!diff->job->options.strict || !warnings_refuse(&finding->warnings))
        return VERDICT_SKIPPED;
    finding->result = RESULT_UNREADABLE;
    finding_add(finding, "%s", imgpipe_error());
    return VERDICT_FAILED;
}

static bool next_pair(Source *source, Item *item)
{
    item->verdict = VERDICT_SKIPPED;
    return source->taken < source->count;
}

static void put_pair(Sink *sink, Item *item, Worker *worker)
{
    Diff *diff = (Diff *)sink;
    const Pair *pair = pairs_at(&diff->pairs, item->number);
    Item *const files[SIDE_COUNT] = {item, worker_new_item(worker)};
    Names names = {0};
    Finding finding;
    finding_clear(&finding);
    Verdict verdict;
    if (files[SIDE_ACTUAL] ? name_pair(diff, pair, &names) : fail_memory()) {
        verdict = VERDICT_FAILED;
        finding.result = RESULT_UNREADABLE;
        finding_add(&finding, "%s", imgpipe_error());
    } else if (pair->is_image) {
        verdict = settle(diff, worker, files, pair, &names, &finding);
    } else {
        verdict = skip(diff, pair, &names, &finding);
    }
    if ((verdict != VERDICT_SKIPPED || warnings_text(&finding.warnings)) &&
        gallery_is_open(&diff->gallery))
        gallery_add(&diff->gallery, buffer_text(&names.name), buffer_text(&names.stem), verdict,
                    &finding, &names.terms);
    tell(diff, &names, verdict, &finding);
    names_free(&names);
    worker_recycle(worker, files[SIDE_ACTUAL]);
}

/* ---- The run ---- */

static imgpipe_status read_rules(Diff *diff)
{
    const char *path = diff->options->rules;
    for (Side side = 0; side < SIDE_COUNT; side++)
        if (path_is_standard_stream(path) && path_is_standard_stream(diff->pairs.roots[side]))
            return fail(IMGPIPE_ERROR_ARGUMENT,
                        "the rules and an image can't both come from stdin");
    return rules_read(&diff->rules, path);
}

/* Beside two files, most rules are for other images. With "strict", the first one is a failure. */
static imgpipe_status doubt_rules(Diff *diff, bool is_strict)
{
    static const char text[] = "the rule matches no image; it needs the whole path under the two "
                               "folders, where **/ is any folders";
    for (size_t i = 0; i < diff->rules.count && !pairs_are_two_files(&diff->pairs); i++) {
        const DiffRule *rule = rules_at(&diff->rules, i);
        if (rule->is_used)
            continue;
        char place[PATH_MAX + sizeof(":16777216")];
        (void)snprintf(place, sizeof(place), "%s:%d", diff->rules.path, rule->line);
        if (is_strict)
            return fail(IMGPIPE_ERROR_ARGUMENT, "%s: %s (--strict)", place, text);
        events_warn_of_run(&diff->job->events, place, text);
    }
    return IMGPIPE_OK;
}

static imgpipe_status run_diff(Diff *diff)
{
    Job *job = diff->job;
    const DiffOptions *options = diff->options;
    if (options->update && path_is_standard_stream(diff->pairs.roots[SIDE_EXPECTED]))
        return fail(IMGPIPE_ERROR_ARGUMENT, "stdin can't be updated");
    if (options->update && job->options.dry_run)
        return fail(IMGPIPE_ERROR_ARGUMENT, "an update has no dry run: compare without it first");
    if (*options->out)
        TRY(gallery_open(&diff->gallery, options->out));
    if (*options->rules)
        TRY(read_rules(diff));
    TRY(pairs_find(&diff->pairs, buffer_text(&diff->gallery.pictures), options->update,
                   job->interrupted));
    if (diff->rules.count)
        TRY(pairs_match(&diff->pairs, &diff->rules));
    if (job->options.strict)
        TRY(doubt_rules(diff, true));
    if (*options->out)
        TRY(gallery_prepare(&diff->gallery, &diff->pairs));

    events_start(&job->events, diff->pairs.count);
    TRY(doubt_rules(diff, false));
    if (pairs_have_one_root(&diff->pairs)) {
        warnings_add(&diff->warnings, "it is compared with itself");
        events_warn_of_run(&job->events, diff->pairs.roots[SIDE_ACTUAL], diff->warnings.text);
    }
    Source source = {next_pair, .count = diff->pairs.count};
    const Engine engine = {&job->options, NULL, job->interrupted, &source, .sink = &diff->sink};
    TRY(engine_run_once(engine));
    const bool is_interrupted = *job->interrupted;
    const imgpipe_status status =
        *options->out ? gallery_write(&diff->gallery, &diff->pairs, &diff->rules, &job->events)
                      : IMGPIPE_OK;
    char cause[ERROR_SIZE]; /* the listener may make calls of its own */
    (void)snprintf(cause, sizeof(cause), "%s", imgpipe_error());
    events_summary(&job->events);
    if (status && !is_interrupted)
        return fail(status, "%s", cause);
    return events_result(&job->events, is_interrupted, IMGPIPE_ERROR_MISMATCH);
}

imgpipe_status diff_trees(Job *job, const DiffOptions *options, const char *expected,
                          const char *actual)
{
    Diff diff = {{.put = put_pair},
                 job,
                 options,
                 .pairs.roots = {expected, actual},
                 .rules.defaults = &options->leniency,
                 .gallery.lock = PTHREAD_MUTEX_INITIALIZER};
    const imgpipe_status status = run_diff(&diff);
    gallery_free(&diff.gallery);
    rules_free(&diff.rules);
    pairs_free(&diff.pairs);
    return status;
}
