/* Reads the files of one pair, and compares them page by page. */
#ifndef DIFF_JUDGE_H
#define DIFF_JUDGE_H

#include "src/compare/compare.h"
#include "src/diff/pairs.h"
#include "src/diff/rules.h"
#include "src/engine/events.h"
#include "src/engine/worker.h"

/* From RESULT_DIFFERENT on, the pair fails. */
typedef enum PairResult {
    RESULT_SAME,
    RESULT_TOLERATED,
    RESULT_DIFFERENT,
    RESULT_SIZE,
    RESULT_PAGES,
    RESULT_MISSING,
    RESULT_EXTRA,
    RESULT_UNREADABLE,
    RESULT_COUNT
} PairResult;

typedef enum Figure {
    FIGURE_PAGE,
    FIGURE_WIDTH,
    FIGURE_HEIGHT,
    FIGURE_PIXELS,
    FIGURE_BOX_X,
    FIGURE_BOX_Y,
    FIGURE_BOX_WIDTH,
    FIGURE_BOX_HEIGHT,
    FIGURE_MAX_ERROR,
    FIGURE_PSNR,
    FIGURE_SSIM,
    FIGURE_COUNT
} Figure;

/* As events and reports have them. */
extern const char *const RESULT_NAMES[RESULT_COUNT], *const FIGURE_NAMES[FIGURE_COUNT],
                                                         *const SIDE_NAMES[SIDE_COUNT];

typedef struct Finding {
    PairResult result;
    char cause[ERROR_SIZE];             /* empty if the pair passes */
    imgpipe_status reading[SIDE_COUNT]; /* how each file's went */
    int pages;                          /* of the file that has more */
    /* Of the first page that fails, or else the first with any error. NaN where there is none. */
    double figures[FIGURE_COUNT];
    bool is_pictured[SIDE_COUNT]; /* if both are, so is their difference */
    bool pictures_failed;
    Warnings warnings; /* of the comparison; the files' own are in their items */
} Finding;

typedef struct Hearing {
    const Pairs *pairs;
    const Pair *pair;
    Item *const *files; /* by side; blank at first, and left with the bytes */
    const DiffRules *rules;
    size_t index;     /* of the pair, which is its image in the rules */
    const char *stem; /* for the pictures of a failure, or NULL for none */
    Writing how;
} Hearing;

void judge_pair(Worker *worker, const Hearing *hearing, Finding *finding);

/* For a pair that was not judged. */
void finding_clear(Finding *finding);

/* Adds a clause to the cause. */
__attribute__((format(printf, 2, 3))) void finding_add(Finding *finding, const char *format, ...);

#endif
