/*
 * Finds the images of each rule. The names are sorted, so a path takes one search, and a glob is
 * tried only on those that begin as it does.
 */
#include <fnmatch.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/error.h"
#include "src/diff/rules.h"

typedef struct Glob {
    char parts[MAX_PATTERN_LENGTH + sizeof("**")]; /* with NULs for slashes */
    const char *end;                               /* after the last NUL */
    char path[MAX_PATTERN_LENGTH + sizeof("**")];  /* what it spells if nothing is a wildcard */
    size_t plain;                                  /* the bytes of that before the first one */
} Glob;

static void glob_compile(Glob *glob, const DiffRule *rule)
{
    const char *from = rule->pattern;
    size_t length = (size_t)rule->pattern_length;
    if (length >= 2 && from[0] == '.' && from[1] == '/') {
        from += 2;
        length -= 2;
    }
    char *const parts = memcpy(glob->parts, from, length);
    const bool is_folder = !length || parts[length - 1] == '/';
    memcpy(parts + length, is_folder ? "**" : "\0\0", sizeof("**"));
    glob->end = parts + strlen(parts) + 1;

    size_t size = 0;
    glob->plain = SIZE_MAX;
    for (char *at = parts; *at; at++) {
        if (at[0] == '\\' && at[1])
            at++;
        else if (strchr("*?[", *at) && glob->plain > size)
            glob->plain = size;
        glob->path[size++] = *at;
        if (*at == '/')
            *at = '\0';
    }
    glob->path[size] = '\0';
    if (glob->plain > size)
        glob->plain = size;
}

/* The path without its first name, or NULL if that is the last. */
static const char *below(const char *path)
{
    const char *slash = strchr(path, '/');
    return slash ? slash + 1 : NULL;
}

/* fnmatch has no **. Only the last of those ever needs to take more folders. */
static bool glob_matches(const Glob *glob, const char *path)
{
    const char *part = glob->parts, *retry_part = NULL, *retry_path = NULL;
    while (path) {
        if (part < glob->end && !strcmp(part, "**")) {
            retry_part = part += sizeof("**");
            retry_path = path;
            if (part == glob->end)
                return true;
        } else if (part < glob->end && !fnmatch(part, path, FNM_PATHNAME | FNM_LEADING_DIR)) {
            part += strlen(part) + 1;
            path = below(path);
        } else if (retry_part) {
            part = retry_part;
            path = retry_path = below(retry_path);
        } else {
            return false;
        }
    }
    return part == glob->end;
}

typedef struct Matching {
    DiffRules *rules;
    const ImageName *names, *end;
    int globs;
} Matching;

/* The first name whose first `length` bytes are not less than the path's. */
static const ImageName *first_from(const Matching *self, const char *path, size_t length)
{
    const ImageName *low = self->names, *high = self->end;
    while (low < high) {
        const ImageName *middle = low + (high - low) / 2;
        if (strncmp(middle->path, path, length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static imgpipe_status add_link(DiffRules *rules, DiffRule *rule, const ImageName *name)
{
    RuleList *list = &rules->lists[name->image];
    if (list->last && rules_link(rules, list->last)->rule == rule) /* by another of its names */
        return IMGPIPE_OK;
    if (list->count++ == MAX_RULES_OF_IMAGE)
        return fail(IMGPIPE_ERROR_LIMIT, "more than %d rules match %s", MAX_RULES_OF_IMAGE,
                    name->path);
    TRY(buffer_append(&rules->links, &(RuleLink){rule, 0}, sizeof(RuleLink)));
    const size_t link = rules->links.size / sizeof(RuleLink);
    *(list->last ? &rules_link(rules, list->last)->next : &list->first) = link;
    list->last = link;
    rule->is_used = true;
    return IMGPIPE_OK;
}

/* A pattern that spells a path is for that image alone, so any name can be pasted as it is. */
static imgpipe_status match_rule(Matching *self, DiffRule *rule)
{
    Glob glob;
    glob_compile(&glob, rule);
    const ImageName *name = first_from(self, glob.path, strlen(glob.path));
    for (; name < self->end && !strcmp(name->path, glob.path); name++)
        TRY(add_link(self->rules, rule, name));
    if (rule->is_used || !glob.path[glob.plain])
        return IMGPIPE_OK;

    name = first_from(self, glob.path, glob.plain);
    const ImageName *const first = name;
    for (; name < self->end && !strncmp(name->path, glob.path, glob.plain); name++) {
        if (name == first && ++self->globs > MAX_GLOBS)
            return fail(IMGPIPE_ERROR_LIMIT, "at most %d patterns may have wildcards", MAX_GLOBS);
        if (glob_matches(&glob, name->path))
            TRY(add_link(self->rules, rule, name));
    }
    return IMGPIPE_OK;
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(((const ImageName *)a)->path, ((const ImageName *)b)->path);
}

imgpipe_status rules_match(DiffRules *rules, ImageName *names, size_t count, size_t images)
{
    rules->lists = calloc(images, sizeof(*rules->lists));
    if (!rules->lists)
        return fail_memory();
    qsort(names, count, sizeof(*names), compare_names);

    /* ? is one character, whatever locale the calling program has set. */
    const locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    if (!utf8)
        return fail_errno("the rules need the locale C.UTF-8, which can't be loaded");
    const locale_t saved = uselocale(utf8);
    Matching matching = {rules, names, names + count, 0};
    imgpipe_status status = IMGPIPE_OK;
    for (size_t i = 0; i < rules->count && !status; i++)
        if ((status = match_rule(&matching, rules_at(rules, i))))
            error_set("%s:%d: %s", rules->path, rules_at(rules, i)->line, imgpipe_error());
    freelocale(uselocale(saved));
    return status;
}
