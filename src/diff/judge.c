#include "src/diff/judge.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "src/compare/likeness.h"
#include "src/compare/picture.h"
#include "src/diff/scan.h"

const char *const RESULT_NAMES[RESULT_COUNT] = {"same",  "tolerated", "different", "size",
                                                "pages", "missing",   "extra",     "unreadable"};

const char *const FIGURE_NAMES[FIGURE_COUNT] = {
    "page",      "width", "height", "differing_pixels", "box_x", "box_y", "box_width", "box_height",
    "max_error", "psnr",  "ssim"};

const char *const SIDE_NAMES[SIDE_COUNT] = {"expected", "actual"};

typedef struct Judge {
    Worker *worker;
    Item *const *files;
    const Hearing *hearing;
    Finding *finding;
    OpenScan scans[SIDE_COUNT];
    int pages[SIDE_COUNT];
    int page;            /* in hand, from 0 */
    bool has_exact_page; /* one had no tolerance */
    bool has_same_bytes; /* so only the expected file is decoded */
    bool has_failed;     /* on an earlier page */
    int failed_pages;    /* of those that both files have */
} Judge;

static void clear_figures(Finding *finding)
{
    for (Figure figure = 0; figure < FIGURE_COUNT; figure++)
        finding->figures[figure] = NAN;
}

void finding_clear(Finding *finding)
{
    *finding = (Finding){.result = RESULT_SAME};
    clear_figures(finding);
}

void finding_add(Finding *finding, const char *format, ...)
{
    char clause[ERROR_SIZE] = "";
    va_list args;
    va_start(args, format);
    (void)vsnprintf(clause, sizeof(clause), format, args);
    va_end(args);
    const size_t used = strlen(finding->cause);
    (void)snprintf(finding->cause + used, ERROR_SIZE - used, "%s%s", used ? "; " : "", clause);
}

/* The gravest result stands. */
static void conclude(Finding *finding, PairResult result)
{
    finding->result = result > finding->result ? result : finding->result;
}

static void note_reading(const Judge *judge, Side side, imgpipe_status status)
{
    Finding *finding = judge->finding;
    if (!status)
        return;
    finding->reading[side] = status;
    if (judge->has_same_bytes)
        finding->reading[!side] = status;
    conclude(finding, RESULT_UNREADABLE);
    finding_add(finding, "%s: %s", judge->has_same_bytes ? "both files" : SIDE_NAMES[side],
                imgpipe_error());
}

static bool is_readable(const Judge *judge, Side side)
{
    return pair_has(judge->hearing->pair, side) && !judge->finding->reading[side];
}

static bool has_page(const Judge *judge, Side side, int page)
{
    return is_readable(judge, side) && page < judge->pages[side];
}

static bool decodes(const Judge *judge, Side side, int page)
{
    return has_page(judge, side, page) && !(judge->has_same_bytes && side == SIDE_ACTUAL);
}

static void note_absence(const Judge *judge, Side side)
{
    const Hearing *hearing = judge->hearing;
    const uint32_t namesake = hearing->pair->namesake;
    conclude(judge->finding, side == SIDE_ACTUAL ? RESULT_MISSING : RESULT_EXTRA);
    finding_add(judge->finding, "there is no %s file%s%s", SIDE_NAMES[side],
                namesake ? " of this name, only " : "",
                namesake ? tree_name(&hearing->pairs->trees[side], namesake) : "");
}

static imgpipe_status inspect_page(Judge *judge, Side side)
{
    TRY(scan_turn(&judge->scans[side], judge->files[side], judge->page));
    return item_inspect(judge->files[side]);
}

static imgpipe_status open_file(Judge *judge, Side side)
{
    const Hearing *hearing = judge->hearing;
    Item *file = judge->files[side];
    struct stat about;
    TRY(tree_read(&hearing->pairs->trees[side], hearing->pair->entries[side], SIZE_MAX, &file->path,
                  &file->bytes, &about));
    OpenScan *scan = &judge->scans[side];
    TRY(scan_open(scan, file));
    TRY(inspect_page(judge, side));
    judge->pages[side] = scan->reader ? pdf_page_count(scan->reader) : file->header.pages;
    return IMGPIPE_OK;
}

/* Adds the present page's number to the message of a failure, if the file has several. */
static imgpipe_status blame_page(const Judge *judge, Side side, imgpipe_status status)
{
    if (status && judge->pages[side] > 1)
        error_set("page %d: %s", judge->page + 1, imgpipe_error());
    return status;
}

static void open_files(Judge *judge)
{
    const Hearing *hearing = judge->hearing;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (pair_has(hearing->pair, side))
            note_reading(judge, side, open_file(judge, side));
        else
            note_absence(judge, side);
    }
    if (!is_readable(judge, SIDE_EXPECTED) || !is_readable(judge, SIDE_ACTUAL))
        return;
    const Item *want = judge->files[SIDE_EXPECTED], *got = judge->files[SIDE_ACTUAL];
    judge->has_same_bytes = want->bytes.size == got->bytes.size &&
                            !memcmp(want->bytes.data, got->bytes.data, want->bytes.size);
    const int wanted = judge->pages[SIDE_EXPECTED], found = judge->pages[SIDE_ACTUAL];
    if (wanted != found) {
        conclude(judge->finding, RESULT_PAGES);
        finding_add(judge->finding, "it has %d page%s, not %d", found, found == 1 ? "" : "s",
                    wanted);
    }
}

static void decode_page(Judge *judge, int page)
{
    Item *const *files = judge->files;
    imgpipe_shape shapes[SIDE_COUNT] = {0};
    uint64_t need = judge->has_same_bytes ? files[SIDE_ACTUAL]->bytes.size : 0;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        if (page && decodes(judge, side, page))
            note_reading(judge, side, blame_page(judge, side, inspect_page(judge, side)));
        if (decodes(judge, side, page)) {
            need += item_decoding_need(files[side]);
            shapes[side] = files[side]->header.shape;
        }
    }
    if (judge->hearing->stem && !judge->has_same_bytes)
        need += pictures_need(shapes[SIDE_EXPECTED], shapes[SIDE_ACTUAL]);
    worker_reserve(judge->worker, need);
    for (Side side = 0; side < SIDE_COUNT; side++) {
        worker_supply(judge->worker, (int)side, &files[side]->decoded);
        if (decodes(judge, side, page))
            note_reading(judge, side, blame_page(judge, side, item_decode(files[side])));
    }
}

static void take_figures(Finding *finding, int page, const Comparison *comparison,
                         const Difference *found)
{
    double *figures = finding->figures;
    clear_figures(finding);
    figures[FIGURE_PAGE] = page + 1;
    if (!found)
        return;
    const Likeness likeness = likeness_of(comparison, found);
    figures[FIGURE_WIDTH] = comparison->expected->shape.width;
    figures[FIGURE_HEIGHT] = comparison->expected->shape.height;
    figures[FIGURE_PIXELS] = (double)found->pixels;
    figures[FIGURE_MAX_ERROR] = (double)found->largest / LEVEL_STEPS;
    figures[FIGURE_PSNR] = likeness.psnr;
    figures[FIGURE_SSIM] = likeness.ssim;
    if (!found->pixels)
        return;
    figures[FIGURE_BOX_X] = found->box.x;
    figures[FIGURE_BOX_Y] = found->box.y;
    figures[FIGURE_BOX_WIDTH] = found->box.width;
    figures[FIGURE_BOX_HEIGHT] = found->box.height;
}

/* Returns whether the page passes. */
static bool compare_page(Judge *judge, int page, const Comparison *comparison)
{
    Finding *finding = judge->finding;
    comparison_doubt(comparison, &finding->warnings);
    Difference found = {0};
    const imgpipe_status status = judge->has_same_bytes ? IMGPIPE_OK : compare(comparison, &found);
    judge->failed_pages += status != IMGPIPE_OK;
    if (judge->has_failed)
        return !status;

    const bool has_one_size = comparison_has_one_size(comparison);
    if (blame_page(judge, SIDE_EXPECTED, status)) {
        conclude(finding, has_one_size ? RESULT_DIFFERENT : RESULT_SIZE);
        finding_add(finding, "%s", imgpipe_error());
    } else if (found.largest) {
        conclude(finding, RESULT_TOLERATED);
    }
    if (status || !page || (found.largest && !(finding->figures[FIGURE_MAX_ERROR] > 0)))
        take_figures(finding, page, comparison, has_one_size ? &found : NULL);
    return !status;
}

static void leave_pictures(const Judge *judge, const Comparison *comparison)
{
    Finding *finding = judge->finding;
    if (!judge->hearing->stem || (!comparison->expected && !comparison->actual))
        return;
    finding->pictures_failed =
        pictures_write(comparison, judge->hearing->stem, judge->hearing->how);
    if (finding->pictures_failed) {
        finding_add(finding, "there are no pictures: %s", imgpipe_error());
        return;
    }
    finding->is_pictured[SIDE_EXPECTED] = comparison->expected;
    finding->is_pictured[SIDE_ACTUAL] = comparison->actual;
}

static const imgpipe_view *view_of(const Judge *judge, Side side, int page)
{
    const Item *file = judge->files[judge->has_same_bytes ? SIDE_EXPECTED : side];
    return has_page(judge, side, page) ? &file->decoded.view : NULL;
}

/* Of a header only the version, class and spaces count, since the rest holds dates and names. */
static bool profiles_agree(const Buffer *a, const Buffer *b)
{
    enum { VERSION = 8, DATE = 24, HEADER_SIZE = 128 };
    if (a->size != b->size || a->size < HEADER_SIZE)
        return a->size == b->size && (!a->size || !memcmp(a->data, b->data, a->size));
    return !memcmp(a->data + VERSION, b->data + VERSION, DATE - VERSION) &&
           !memcmp(a->data + HEADER_SIZE, b->data + HEADER_SIZE, a->size - HEADER_SIZE);
}

static void compare_profiles(const Judge *judge)
{
    const Buffer *want = &judge->files[SIDE_EXPECTED]->decoded.metadata.profile;
    const Buffer *got = &judge->files[SIDE_ACTUAL]->decoded.metadata.profile;
    if (!profiles_agree(want, got))
        warnings_add(&judge->finding->warnings,
                     "the colour profiles differ%s, so equal samples may not look alike",
                     !want->size  ? " (the expected file has none)"
                     : !got->size ? " (the actual file has none)"
                                  : "");
}

static void judge_page(Judge *judge, int page)
{
    const Hearing *hearing = judge->hearing;
    judge->page = page;
    decode_page(judge, page);
    Leniency leniency;
    rules_apply(hearing->rules, hearing->index, page + 1, &leniency);
    judge->has_exact_page |= !leniency.tolerance;
    const Comparison comparison = comparison_of(view_of(judge, SIDE_EXPECTED, page),
                                                view_of(judge, SIDE_ACTUAL, page), &leniency);
    const bool has_both = comparison.expected && comparison.actual;
    if (has_both && comparison_has_one_size(&comparison))
        rules_doubt_boxes(hearing->rules, hearing->index, page + 1, comparison.expected->shape,
                          &judge->finding->warnings);
    if (has_both && !judge->has_same_bytes)
        compare_profiles(judge);
    if ((has_both && compare_page(judge, page, &comparison)) || judge->has_failed)
        return;
    judge->has_failed = true;
    if (!has_both)
        take_figures(judge->finding, page, NULL, NULL);
    leave_pictures(judge, &comparison);
}

static void doubt_what_was_not_read(const Judge *judge)
{
    const Remarks *want = &judge->files[SIDE_EXPECTED]->remarks;
    const Remarks *got = &judge->files[SIDE_ACTUAL]->remarks;
    if (judge->scans[SIDE_EXPECTED].has_more || judge->scans[SIDE_ACTUAL].has_more)
        warnings_add(&judge->finding->warnings,
                     "the bytes differ, and only the pages' images are compared, not the "
                     "PDF's text, annotations or the like");
    if (want->is_partial || got->is_partial) {
        conclude(judge->finding, RESULT_PAGES);
        finding_add(judge->finding,
                    "the bytes differ, and further frames or bands can't be compared");
    } else if ((want->is_rounded || got->is_rounded) && judge->has_exact_page) {
        conclude(judge->finding, RESULT_DIFFERENT);
        finding_add(judge->finding, "the bytes differ, and only 16 bits of a sample can be "
                                    "compared; a tolerance of 0.004 accepts that");
    }
}

void judge_pair(Worker *worker, const Hearing *hearing, Finding *finding)
{
    Judge judge = {worker, hearing->files, hearing, .finding = finding};
    finding_clear(finding);
    open_files(&judge);
    finding->pages = imax(judge.pages[SIDE_EXPECTED], judge.pages[SIDE_ACTUAL]);
    /* All pages are read, also after a failure: only a file that is whole may renew another. */
    for (int page = 0; has_page(&judge, SIDE_EXPECTED, page) || has_page(&judge, SIDE_ACTUAL, page);
         page++) {
        judge_page(&judge, page);
        for (Side side = 0; side < SIDE_COUNT; side++)
            worker_reclaim(worker, (int)side, &judge.files[side]->decoded);
    }

    if (judge.failed_pages > 1)
        finding_add(finding, "%d pages differ in all", judge.failed_pages);
    if (finding->result < RESULT_DIFFERENT && !judge.has_same_bytes)
        doubt_what_was_not_read(&judge);
    if (is_readable(&judge, SIDE_EXPECTED) && is_readable(&judge, SIDE_ACTUAL))
        rules_doubt_pages(hearing->rules, hearing->index, finding->pages, &finding->warnings);
    for (Side side = 0; side < SIDE_COUNT; side++)
        scan_close(&judge.scans[side], judge.files[side]);
}
