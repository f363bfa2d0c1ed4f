#include "src/cli/junit.h"

#include <stdlib.h>
#include <string.h>

#include "src/cli/text.h"

static void put_attribute(FILE *file, const char *name, const char *text)
{
    (void)fprintf(file, " %s=\"", name);
    text_put_xml(file, text);
    (void)fputc('"', file);
}

static void put_case(FILE *file, const imgpipe_event *event, const char *line)
{
    const char *error = imgpipe_event_text(event, "error");
    const char *result = imgpipe_event_text(event, "result");
    const char *tag = error ? "failure" : result ? "system-out" : "skipped";
    (void)fputs("    <testcase classname=\"imgpipe.diff\"", file);
    put_attribute(file, "name", imgpipe_event_text(event, "name"));
    if (!error && result && !strcmp(result, "same")) {
        (void)fputs("/>\n", file);
        return;
    }
    (void)fprintf(file, ">\n      <%s", tag);
    if (error) {
        put_attribute(file, "type", result);
        put_attribute(file, "message", error);
    } else if (!result) {
        put_attribute(file, "message", line);
    }
    (void)fputc('>', file);
    text_put_xml(file, line);
    (void)fprintf(file, "</%s>\n    </testcase>\n", tag);
}

static bool keep_case(Junit *junit, const imgpipe_event *event, const char *line)
{
    if (!junit->cases)
        junit->cases = calloc((size_t)imgpipe_event_count(event, "total"), sizeof(char *));
    size_t size;
    FILE *text = junit->cases ? open_memstream(&junit->cases[junit->count++], &size) : NULL;
    if (!text)
        return false;
    put_case(text, event, line);
    const bool failed = ferror(text);
    return !fclose(text) && !failed;
}

void junit_add(Junit *junit, const imgpipe_event *event, const char *line)
{
    junit->has_lost_cases |= !keep_case(junit, event, line);
    junit->failures += imgpipe_event_text(event, "error") != NULL;
    junit->skipped += imgpipe_event_text(event, "result") == NULL;
}

static int compare_cases(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

bool junit_write(const Junit *junit, FILE *file, const char *error, double seconds)
{
    if (junit->has_lost_cases)
        return false;
    char counts[160];
    (void)snprintf(counts, sizeof(counts),
                   "tests=\"%zu\" failures=\"%zu\" errors=\"%d\" skipped=\"%zu\" time=\"%.3f\"",
                   junit->count + !!error, junit->failures, !!error, junit->skipped, seconds);
    (void)fprintf(file,
                  "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites %s>\n"
                  "  <testsuite name=\"imgpipe diff\" %s>\n",
                  counts, counts);
    if (junit->count)
        qsort(junit->cases, junit->count, sizeof(char *), compare_cases);
    for (size_t i = 0; i < junit->count; i++)
        (void)fputs(junit->cases[i], file);
    if (error) {
        (void)fputs("    <testcase classname=\"imgpipe.diff\" name=\"run\">\n      <error", file);
        put_attribute(file, "message", error);
        (void)fputs("/>\n    </testcase>\n", file);
    }
    (void)fputs("  </testsuite>\n</testsuites>\n", file);
    return true;
}

void junit_free(Junit *junit)
{
    for (size_t i = 0; i < junit->count; i++)
        free(junit->cases[i]);
    free(junit->cases);
}
