/* What an image's rules come to. Any thread may ask. */
#include "src/diff/rules.h"

#include "src/base/error.h"

static const RuleLink *first_link(const DiffRules *rules, size_t image)
{
    return rules->lists ? rules_link(rules, rules->lists[image].first) : NULL;
}

static const RuleLink *next_link(const DiffRules *rules, const RuleLink *link)
{
    return rules_link(rules, link->next);
}

static bool is_for_page(const DiffRule *rule, int page)
{
    return !rule->first_page || (page >= rule->first_page && page <= rule->last_page);
}

static Box box_of(const DiffRules *rules, const DiffRule *rule, uint32_t index)
{
    return ((const Box *)rules->boxes.data)[rule->first_box + index];
}

void rules_apply(const DiffRules *rules, size_t image, int page, Leniency *leniency)
{
    *leniency = *rules->defaults;
    Ignored *ignored = &leniency->ignored;
    for (const RuleLink *link = first_link(rules, image); link; link = next_link(rules, link)) {
        const DiffRule *rule = link->rule;
        if (!is_for_page(rule, page))
            continue;
        if (rule->has_tolerance)
            leniency->tolerance = rule->tolerance;
        if (rule->has_allowance)
            leniency->allowed = rule->allowed;
        for (uint32_t i = 0; i < rule->box_count && ignored->count < MAX_IGNORED; i++)
            ignored->boxes[ignored->count++] = box_of(rules, rule, i);
    }
}

void rules_doubt_boxes(const DiffRules *rules, size_t image, int page, imgpipe_shape shape,
                       Warnings *warnings)
{
    int count = rules->defaults->ignored.count;
    for (const RuleLink *link = first_link(rules, image); link; link = next_link(rules, link)) {
        const DiffRule *rule = link->rule;
        for (uint32_t i = 0; i < rule->box_count && is_for_page(rule, page); i++) {
            const Box box = box_of(rules, rule, i);
            if (++count > MAX_IGNORED) {
                warnings_add(warnings, "%s:%d: only the first %d boxes of an image are ignored",
                             rules->path, rule->line, MAX_IGNORED);
                return;
            }
            if (box.x >= shape.width || box.y >= shape.height)
                warnings_add(warnings, "%s:%d: the box %dx%d:%d:%d lies outside this %dx%d image",
                             rules->path, rule->line, box.width, box.height, box.x, box.y,
                             shape.width, shape.height);
        }
    }
}

void rules_doubt_pages(const DiffRules *rules, size_t image, int pages, Warnings *warnings)
{
    for (const RuleLink *link = first_link(rules, image); link; link = next_link(rules, link))
        if (link->rule->first_page > pages)
            warnings_add(warnings, "%s:%d: there is no page %d, only %d", rules->path,
                         link->rule->line, link->rule->first_page, pages);
}

imgpipe_status rules_spell(const DiffRules *rules, size_t image, int page, Terms *terms)
{
    Leniency leniency;
    rules_apply(rules, image, page, &leniency);
    terms->tolerance = leniency_levels(&leniency);
    for (const RuleLink *link = first_link(rules, image); link; link = next_link(rules, link))
        TRY(buffer_printf(&terms->lines, "%d%s", link->rule->line, link->next ? "\n" : ""));
    return leniency_spell(&leniency, &terms->allow, &terms->ignore);
}

void terms_free(Terms *terms)
{
    buffer_free(&terms->allow);
    buffer_free(&terms->ignore);
    buffer_free(&terms->lines);
}
