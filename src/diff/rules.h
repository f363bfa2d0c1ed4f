/* The file of diff's option "rules": a leniency for each image. docs/diff.md has its format. */
#ifndef DIFF_RULES_H
#define DIFF_RULES_H

#include "src/base/warnings.h"
#include "src/compare/leniency.h"

enum {
    MAX_RULES_SIZE = 16 << 20,
    MAX_RULE_LENGTH = 16 << 10,
    MAX_RULES = 100000,
    MAX_PATTERN_LENGTH = 4096,
    MAX_GLOBS = 1000, /* since each may be tried on every image */
    MAX_RULES_OF_IMAGE = 1000
};

typedef struct DiffRule {
    const char *text, *pattern; /* the whole line, and a part of that */
    int line, pattern_length;
    int first_page, last_page; /* from 1; both are 0 for all pages */
    bool has_tolerance, has_allowance;
    bool is_used; /* it matches an image */
    int tolerance;
    Allowance allowed;
    uint32_t first_box, box_count;
} DiffRule;

/* An image's rules are a list, in the file's order. Links count from 1, and 0 ends it. */
typedef struct RuleLink {
    const DiffRule *rule;
    size_t next;
} RuleLink;

typedef struct RuleList {
    size_t first, last, count;
} RuleList;

/* Zeroed but for the defaults, there are no rules. */
typedef struct DiffRules {
    const Leniency *defaults;
    const char *path;
    Buffer text, rules, boxes, links;
    size_t count;
    RuleList *lists; /* by image */
} DiffRules;

/* Free the rules even if this fails. */
imgpipe_status rules_read(DiffRules *rules, const char *path);
void rules_free(DiffRules *rules);

/* A path that an image goes by. It may have several. */
typedef struct ImageName {
    const char *path;
    size_t image;
} ImageName;

/* Finds the rules of each of `images` images. Sorts the names. */
imgpipe_status rules_match(DiffRules *rules, ImageName *names, size_t count, size_t images);

/* The leniency of one page, from 1. */
void rules_apply(const DiffRules *rules, size_t image, int page, Leniency *leniency);

/* Warns of boxes that can have no effect on a page of this shape. */
void rules_doubt_boxes(const DiffRules *rules, size_t image, int page, imgpipe_shape shape,
                       Warnings *warnings);

/* Warns of rules for pages that the image does not have. */
void rules_doubt_pages(const DiffRules *rules, size_t image, int pages, Warnings *warnings);

/* A page's leniency and its image's rules, as events have them. Line feeds part a list. */
typedef struct Terms {
    double tolerance;
    Buffer allow, ignore, lines;
} Terms;

/* Free the terms, which start zeroed, even if this fails. */
imgpipe_status rules_spell(const DiffRules *rules, size_t image, int page, Terms *terms);
void terms_free(Terms *terms);

static inline DiffRule *rules_at(const DiffRules *rules, size_t index)
{
    return (DiffRule *)rules->rules.data + index;
}

static inline RuleLink *rules_link(const DiffRules *rules, size_t link)
{
    return link ? (RuleLink *)rules->links.data + (link - 1) : NULL;
}

#endif
