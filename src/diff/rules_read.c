/* Parses the file. Each line is a pattern and flags, a comment, or empty. */
#include <limits.h>
#include <stdlib.h>

#include "src/base/number.h"
#include "src/base/text_file.h"
#include "src/diff/rules.h"

#define BLANKS " \t"
#define fail_rule(...) fail(IMGPIPE_ERROR_ARGUMENT, __VA_ARGS__)

static const char *skip_blanks(const char *at)
{
    return at + strspn(at, BLANKS);
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && word[1] == '-';
}

/* Steps past a character, with its backslash if it has one. */
static const char *step(const char *at)
{
    return at + 1 + (at[0] == '\\' && at[1]);
}

/* A pattern ends at its quote, or else at the blanks before the first flag. */
static imgpipe_status take_pattern(const char **text, DiffRule *rule)
{
    const char *start = *text, *end = start;
    if (*start == '"' || *start == '\'') {
        for (end = ++start; *end != **text; end = step(end))
            if (!*end)
                return fail_rule("the quote is not closed");
        *text = end + 1;
    } else {
        for (const char *next = start; *next && !(is_flag(next) && (next > end || end == start));
             next = skip_blanks(end))
            end = step(next);
        *text = end;
    }
    if (end == start)
        return fail_rule("a rule begins with a path or a pattern; ** is every image");
    if (end - start > MAX_PATTERN_LENGTH)
        return fail(IMGPIPE_ERROR_LIMIT, "a pattern may have at most %d bytes", MAX_PATTERN_LENGTH);
    rule->pattern = start;
    rule->pattern_length = (int)(end - start);
    return IMGPIPE_OK;
}

static imgpipe_status set_pages(DiffRule *rule, const char *value)
{
    if (rule->first_page)
        return fail_rule("--page is given twice; give the other pages a line of their own");
    const char *last = value;
    const bool is_range = take_integer(&last, '-', 1, INT_MAX, &rule->first_page);
    if (!parse_integer(last, imax(rule->first_page, 1), INT_MAX, &rule->last_page))
        return fail_rule("page must be a number from 1, or a range such as 2-5, not '%s'", value);
    if (!is_range)
        rule->first_page = rule->last_page;
    return IMGPIPE_OK;
}

/* Cuts the next word off. Gives NULL at the end, or at a comment. */
static char *take_word(char **words)
{
    *words += strspn(*words, BLANKS);
    char *word = *words;
    if (!*word || *word == '#')
        return NULL;
    *words += strcspn(word, BLANKS);
    if (**words)
        *(*words)++ = '\0';
    return word;
}

static imgpipe_status take_flags(char *words, DiffRule *rule, Leniency *given)
{
    for (char *value; (value = take_word(&words));) {
        const char *flag = strsep(&value, "="), *name = is_flag(flag) ? flag + 2 : "";
        const bool is_page = !strcmp(name, "page");
        if (!is_page && !leniency_has_option(name))
            return fail_rule("a rule takes --tolerance, --allow, --ignore and --page, not '%s'",
                             flag);
        if (!value)
            value = take_word(&words);
        if (!value || !*value || is_flag(value))
            return fail_rule("%s needs a value", flag);
        TRY(is_page ? set_pages(rule, value) : leniency_set(given, name, value));
        rule->has_tolerance |= !strcmp(name, "tolerance");
        rule->has_allowance |= !strcmp(name, "allow");
    }
    if (!rule->has_tolerance && !rule->has_allowance && !given->ignored.count)
        return fail_rule("a rule needs --tolerance, --allow or --ignore, as in: "
                         "home.png --ignore 200x30:0:10");
    return IMGPIPE_OK;
}

static imgpipe_status add_rule(DiffRules *rules, const char *text, int line)
{
    if (strlen(text) > MAX_RULE_LENGTH)
        return fail(IMGPIPE_ERROR_LIMIT, "a rule may have at most %d bytes", MAX_RULE_LENGTH);
    if (rules->count == MAX_RULES)
        return fail(IMGPIPE_ERROR_LIMIT, "there can be at most %d rules", MAX_RULES);
    DiffRule rule = {text, .line = line};
    TRY(take_pattern(&text, &rule));
    char words[MAX_RULE_LENGTH + 1];
    memcpy(words, text, strlen(text) + 1);
    Leniency given = {0};
    TRY(take_flags(words, &rule, &given));

    rule.tolerance = given.tolerance;
    rule.allowed = given.allowed;
    rule.first_box = (uint32_t)(rules->boxes.size / sizeof(Box));
    rule.box_count = (uint32_t)given.ignored.count;
    TRY(buffer_append(&rules->boxes, given.ignored.boxes, rule.box_count * sizeof(Box)));
    TRY(buffer_append(&rules->rules, &rule, sizeof(rule)));
    rules->count++;
    return IMGPIPE_OK;
}

imgpipe_status rules_read(DiffRules *rules, const char *path)
{
    rules->path = path;
    TRY(text_file_read(path, MAX_RULES_SIZE, &rules->text));
    char *next = (char *)rules->text.data, *const end = next + rules->text.size;
    for (int line = 1; next < end; line++) {
        const char *text = skip_blanks(next);
        char *stop = next + strcspn(next, "\r\n");
        if (!*stop && stop < end)
            return fail_rule("%s:%d: this is not text in UTF-8", path, line);
        next = stop + 1 + (stop[0] == '\r' && stop[1] == '\n');
        *stop = '\0';
        const imgpipe_status status =
            *text && *text != '#' ? add_rule(rules, text, line) : IMGPIPE_OK;
        if (status)
            return fail(status, "%s:%d: %s", path, line, imgpipe_error());
    }
    return IMGPIPE_OK;
}

void rules_free(DiffRules *rules)
{
    buffer_free(&rules->text);
    buffer_free(&rules->rules);
    buffer_free(&rules->boxes);
    buffer_free(&rules->links);
    free(rules->lists);
}
