#include "src/cli/report.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "src/cli/arguments.h"
#include "src/cli/messages.h"
#include "src/cli/text.h"

enum { REPORT_VERSION = 1, DIFF_REPORT_VERSION = 1, INFO_VERSION = 1 };

/* Also one that is damaged, or that can't be read here. */
static bool is_image(const char *path)
{
    imgpipe_image *image;
    const imgpipe_status status = imgpipe_read(NULL, path, &image);
    imgpipe_image_free(image);
    return status != IMGPIPE_ERROR_IO && (status != IMGPIPE_ERROR_DAMAGED || names_a_format(path));
}

/* Gives how many bytes it has read, which are none unless the file is a regular one. */
static size_t read_start(const char *path, char *start, size_t size)
{
    struct stat about;
    FILE *file = !stat(path, &about) && S_ISREG(about.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return 0;
    size = fread(start, 1, size, file);
    (void)fclose(file);
    return size;
}

/* Such as a tar file, compressed or not. An earlier report has no control characters. */
static bool is_binary(const char *start, size_t size)
{
    for (size_t i = 0; i < size; i++)
        if ((uint8_t)start[i] < '\t')
            return true;
    return false;
}

static bool is_report(const char *start)
{
    return !fnmatch("{\"input\":*\"output\":*\"status\":*\"decoder\":*", start, 0) ||
           !fnmatch("{\"summary\":{\"version\":*", start, 0);
}

bool report_path_is_safe(const char *path, bool texts_are_inputs)
{
    if (!strcmp(path, "-"))
        return true;
    char start[4 * PATH_MAX] = ""; /* room for a report's first line */
    const size_t size = read_start(path, start, sizeof(start) - 1);
    const char *kind = is_image(path)           ? "an image"
                       : is_binary(start, size) ? "a binary file"
                                                : NULL;
    if (!kind && texts_are_inputs && size && !is_report(start))
        kind = "perhaps an input of --copy";
    if (kind)
        message("%s is %s, which the report would overwrite", path, kind);
    return !kind;
}

bool report_would_overwrite(const char *path, const char *other)
{
    struct stat own, about;
    if (!path || !other || !strcmp(path, "-"))
        return false;
    return !strcmp(path, other) ||
           (!stat(path, &own) && !stat(other, &about) && S_ISREG(own.st_mode) &&
            own.st_dev == about.st_dev && own.st_ino == about.st_ino);
}

FILE *report_open(const char *path)
{
    FILE *report = strcmp(path, "-") != 0 ? fopen(path, "we") : stdout;
    if (!report)
        message("can't write %s: %s", path, strerror(errno));
    return report;
}

bool report_close(FILE *report, const char *path)
{
    const bool failed = ferror(report);
    if (report == stdout || (!fclose(report) && !failed))
        return true;
    message("can't write %s, so the report is not whole", path);
    return false;
}

static void put_field(FILE *report, const char *name, const char *text, bool is_path)
{
    (void)fprintf(report, "\"%s\":%s", name, text ? "" : "null");
    if (!text || text_put_json(report, text) || !is_path)
        return;
    (void)fprintf(report, ",\"%s_hex\":\"", name);
    while (*text)
        (void)fprintf(report, "%02x", (unsigned char)*text++);
    (void)fputc('"', report);
}

/* A field whose items are parted by line feeds. */
static void put_lines(FILE *report, const imgpipe_event *event, const char *name, bool are_numbers)
{
    const char *rest = imgpipe_event_text(event, name);
    (void)fprintf(report, ",\"%s\":[", name);
    while (rest && *rest) {
        char line[1024]; /* all warnings together are no longer */
        const size_t length = strcspn(rest, "\n");
        (void)snprintf(line, sizeof(line), "%.*s", (int)length, rest);
        if (are_numbers)
            (void)fputs(line, report);
        else
            (void)text_put_json(report, line);
        rest += length;
        if (*rest && *++rest)
            (void)fputc(',', report);
    }
    (void)fputc(']', report);
}

static void put_warnings(FILE *report, const imgpipe_event *event)
{
    put_lines(report, event, "warnings", false);
}

static void put_number(FILE *report, const imgpipe_event *event, const char *name)
{
    const double number = imgpipe_event_number(event, name);
    (void)fprintf(report, isfinite(number) ? ",\"%s\":%.12g" : ",\"%s\":null", name, number);
}

/* The fields NAME_0, NAME_1 and so on. */
static void put_list(FILE *report, const imgpipe_event *event, const char *name)
{
    (void)fprintf(report, ",\"%s\":", name);
    for (int i = 0;; i++) {
        char field[32];
        (void)snprintf(field, sizeof(field), "%s_%d", name, i);
        const double number = imgpipe_event_number(event, field);
        if (isnan(number)) {
            (void)fputs(i ? "]" : "null", report);
            return;
        }
        (void)fprintf(report, "%c%.15g", i ? ',' : '[',
                      number + 0.0); /* which takes the sign off -0 */
    }
}

static void end_line(FILE *report, const char *end)
{
    (void)fputs(end, report);
    (void)fflush(report);
}

void report_file(FILE *report, const imgpipe_event *event)
{
    static const char *const fields[] = {"input",  "output",  "status", "error",
                                         "device", "decoder", "encoder"};
    for (size_t i = 0; i < sizeof(fields) / sizeof(fields[0]); i++) {
        (void)fputc(i ? ',' : '{', report);
        put_field(report, fields[i], imgpipe_event_text(event, fields[i]), i < 2);
    }
    put_warnings(report, event);
    static const char *const sizes[] = {"input_width", "input_height", "width", "height"};
    for (size_t i = 0; i < sizeof(sizes) / sizeof(sizes[0]); i++)
        put_number(report, event, sizes[i]);
    (void)fputc(',', report);
    put_field(report, "resolved", imgpipe_event_text(event, "resolved"), false);
    put_list(report, event, "transform");
    end_line(report, "}\n");
}

static void start_summary(FILE *report, const imgpipe_event *event, int version,
                          const char *own_count)
{
    const char *const counts[] = {"total", "ok", "failed", "skipped", own_count};
    (void)fprintf(report, "{\"summary\":{\"version\":%d", version);
    for (size_t i = 0; i < sizeof(counts) / sizeof(counts[0]) && counts[i]; i++)
        (void)fprintf(report, ",\"%s\":%" PRId64, counts[i], imgpipe_event_count(event, counts[i]));
}

static void end_summary(FILE *report, double seconds)
{
    (void)fprintf(report, ",\"seconds\":%.3f", seconds);
    end_line(report, "}}\n");
}

void report_summary(FILE *report, const imgpipe_event *event, double seconds, bool dry_run)
{
    start_summary(report, event, REPORT_VERSION, "unchanged");
    (void)fprintf(report, ",\"dry_run\":%s", dry_run ? "true" : "false");
    put_warnings(report, event);
    end_summary(report, seconds);
}

void report_pair(FILE *report, const imgpipe_event *event)
{
    static const struct {
        const char *name;
        bool is_path;
    } texts[] = {{"name", true},    {"expected", true}, {"actual", true}, {"status", false},
                 {"result", false}, {"error", false},   {"picture", true}};
    static const char *const numbers[] = {"page",      "width", "height",    "differing_pixels",
                                          "box_x",     "box_y", "box_width", "box_height",
                                          "max_error", "psnr",  "ssim"};
    for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++) {
        (void)fputc(i ? ',' : '{', report);
        put_field(report, texts[i].name, imgpipe_event_text(event, texts[i].name),
                  texts[i].is_path);
    }
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
        put_number(report, event, numbers[i]);
    put_warnings(report, event);
    put_number(report, event, "tolerance");
    (void)fputc(',', report);
    put_field(report, "allow", imgpipe_event_text(event, "allow"), false);
    put_lines(report, event, "ignore", false);
    put_lines(report, event, "rules", true);
    end_line(report, "}\n");
}

void report_diff_summary(FILE *report, const imgpipe_event *event, double seconds)
{
    start_summary(report, event, DIFF_REPORT_VERSION, "updated");
    put_warnings(report, event);
    end_summary(report, seconds);
}

void report_info(FILE *report, const imgpipe_event *event)
{
    static const char *const texts[] = {"input", "status", "error"};
    static const char *const numbers[] = {"width", "height", "channels", "bits", "pages"};
    for (size_t i = 0; i < sizeof(texts) / sizeof(texts[0]); i++) {
        (void)fputc(i ? ',' : '{', report);
        put_field(report, texts[i], imgpipe_event_text(event, texts[i]), !i);
    }
    put_warnings(report, event);
    (void)fputc(',', report);
    put_field(report, "format", imgpipe_event_text(event, "format"), false);
    for (size_t i = 0; i < sizeof(numbers) / sizeof(numbers[0]); i++)
        put_number(report, event, numbers[i]);
    (void)fputc(',', report);
    put_field(report, "pixel_hash", imgpipe_event_text(event, "pixel_hash"), false);
    put_list(report, event, "mean");
    put_list(report, event, "std");
    put_number(report, event, "sharpness");
    end_line(report, "}\n");
}

void report_info_summary(FILE *report, const imgpipe_event *event, double seconds)
{
    start_summary(report, event, INFO_VERSION, NULL);
    put_list(report, event, "mean");
    put_list(report, event, "std");
    put_warnings(report, event);
    end_summary(report, seconds);
}
