#include "src/engine/options.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/base/common.h"
#include "src/base/cores.h"
#include "src/base/error.h"
#include "src/plan/executor.h"

enum { MAX_JOBS = 1024, MAX_DEVICE_INDEX = 1023, MILLION = 1000000 };

/* Sets the field only if the value is good. */
typedef bool Parser(const char *value, void *field);

/* Takes a whole number from the text, and the letter `end` that must follow it. */
static bool take_integer(const char **text, char end, int lo, int hi, int *field)
{
    const size_t digits = strspn(*text, "0123456789");
    const long number = strtol(*text, NULL, 10);
    if (!digits || (*text)[digits] != end || number < lo || number > hi)
        return false;
    *field = (int)number;
    *text += digits + (end != '\0');
    return true;
}

static bool parse_integer(const char *value, int lo, int hi, int *field)
{
    return take_integer(&value, '\0', lo, hi, field);
}

/* A number from 0 to `most`, with a point whatever the locale, and then exactly `unit`. */
static bool parse_millionths(const char *value, const char *unit, int most, uint64_t *field)
{
    const size_t digits = strspn(value, "0123456789");
    const char *fraction = value + digits + (value[digits] == '.');
    const size_t places = strspn(fraction, "0123456789");
    const uint64_t whole = digits ? strtoull(value, NULL, 10) : 0;
    if ((!digits && !places) || strcmp(fraction + places, unit) != 0 || whole > (uint64_t)most)
        return false;
    *field = whole * MILLION;
    for (size_t i = 0, worth = MILLION / 10; i < places; i++, worth /= 10)
        *field += (size_t)(fraction[i] - '0') * worth;
    return *field <= (uint64_t)most * MILLION;
}

static bool parse_jobs(const char *value, void *field)
{
    return parse_integer(value, 1, MAX_JOBS, field);
}

static bool parse_quality(const char *value, void *field)
{
    return parse_integer(value, 1, 100, field);
}

static bool parse_switch(const char *value, void *field)
{
    const bool yes = !strcasecmp(value, "yes");
    if (!yes && strcasecmp(value, "no") != 0)
        return false;
    *(bool *)field = yes;
    return true;
}

static bool parse_either(const char *value, const char *off, const char *on, bool *field)
{
    const bool is_on = !strcasecmp(value, on);
    if (!is_on && strcasecmp(value, off) != 0)
        return false;
    *field = is_on;
    return true;
}

static bool parse_codec(const char *value, void *field)
{
    return parse_either(value, "auto", "opencv", field);
}

static bool parse_order(const char *value, void *field)
{
    return parse_either(value, "rgb", "bgr", field);
}

/* A whole number above 0. K, M, G and T are powers of 1024, and may have B or iB after them. */
static bool parse_amount(const char *value, void *field)
{
    static const char units[] = "kKmMgGtT";
    const size_t digits = strspn(value, "0123456789");
    const char *unit = value[digits] ? strchr(units, value[digits]) : NULL;
    const char *rest = value + digits + (unit != NULL);
    const int shift = unit ? 10 + (int)(unit - units) / 2 * 10 : 0;
    const uint64_t number = digits ? strtoull(value, NULL, 10) : 0;
    if (!number || number > (uint64_t)INT64_MAX >> shift ||
        (*rest && strcasecmp(rest, "b") != 0 && !(unit && !strcasecmp(rest, "ib"))))
        return false;
    *(uint64_t *)field = number << shift;
    return true;
}

static bool parse_device(const char *value, void *field)
{
    int index = -1;
    if (!strncasecmp(value, "cuda:", 5) && parse_integer(value + 5, 0, MAX_DEVICE_INDEX, &index))
        value = "cuda";
    for (DeviceKind kind = DEVICE_AUTO; kind <= DEVICE_REFERENCE; kind++)
        if (!strcasecmp(value, device_kind_name(kind))) {
            *(Device *)field = (Device){kind, index};
            return true;
        }
    return false;
}

static bool parse_format(const char *value, void *field)
{
    const FileType type = filetype_of_extension(value, strlen(value));
    if (!filetype_is_writable(type) && strcasecmp(value, "auto") != 0)
        return false;
    *(FileType *)field = type;
    return true;
}

static bool parse_overwrite(const char *value, void *field)
{
    static const char *const names[] = {
        [OVERWRITE_BACKUP] = "backup", [OVERWRITE_YES] = "yes", [OVERWRITE_NO] = "no"};
    for (Overwrite choice = OVERWRITE_BACKUP; choice <= OVERWRITE_NO; choice++)
        if (!strcasecmp(value, names[choice])) {
            *(Overwrite *)field = choice;
            return true;
        }
    return false;
}

static bool parse_shard(const char *value, void *field)
{
    Shard shard;
    if (!take_integer(&value, '/', 0, INT_MAX, &shard.index) ||
        !parse_integer(value, 1, INT_MAX, &shard.count) || shard.index >= shard.count)
        return false;
    *(Shard *)field = shard;
    return true;
}

/* The extra millionth lets a reported error, whose digits are cut off, serve as a tolerance. */
static bool parse_tolerance(const char *value, void *field)
{
    uint64_t levels;
    if (!parse_millionths(value, "", UINT8_MAX, &levels))
        return false;
    *(int *)field = (int)((levels + 1) * (UINT16_MAX / UINT8_MAX) / MILLION);
    return true;
}

static bool parse_allowance(const char *value, void *field)
{
    int pixels = 0;
    uint64_t share = 0;
    if (!parse_integer(value, 0, INT_MAX, &pixels) && !parse_millionths(value, "%", 100, &share))
        return false;
    *(Allowance *)field = (Allowance){(uint64_t)pixels, share};
    return true;
}

static bool parse_ignored(const char *value, void *field)
{
    enum { MAX_SIDE = 1 << 30 };
    Ignored *ignored = field;
    if (!*value) {
        ignored->count = 0;
        return true;
    }
    Box box;
    if (ignored->count == MAX_IGNORED || !take_integer(&value, 'x', 1, MAX_SIDE, &box.width) ||
        !take_integer(&value, ':', 1, MAX_SIDE, &box.height) ||
        !take_integer(&value, ':', 0, MAX_SIDE - 1, &box.x) ||
        !parse_integer(value, 0, MAX_SIDE - 1, &box.y))
        return false;
    ignored->boxes[ignored->count++] = box;
    return true;
}

static bool parse_path(const char *value, void *field)
{
    const size_t size = strlen(value) + 1;
    if (size > PATH_MAX)
        return false;
    memcpy(field, value, size);
    return true;
}

static const struct {
    const char *name;
    size_t offset;
    Parser *parse;
    const char *expected;
} table[] = {
    {"allow", offsetof(Options, leniency.allowed), parse_allowance,
     "a number of pixels, or a share of them such as 0.5%"},
    {"codec", offsetof(Options, codec.only_opencv), parse_codec, "auto or opencv"},
    {"device", offsetof(Options, device), parse_device, "auto, cpu, cuda, cuda:N or reference"},
    {"dry-run", offsetof(Options, dry_run), parse_switch, "yes or no"},
    {"explain", offsetof(Options, explain), parse_switch, "yes or no"},
    {"files-from", offsetof(Options, files_from), parse_path, "a path"},
    {"format", offsetof(Options, codec.format), parse_format, "auto, " WRITABLE_TYPES},
    {"fuse", offsetof(Options, fuse), parse_switch, "yes or no"},
    {"ignore", offsetof(Options, leniency.ignored), parse_ignored,
     "WxH:x:y, such as 200x30:0:10, at most 256 times"},
    {"jobs", offsetof(Options, jobs), parse_jobs, "a whole number from 1 to 1024"},
    {"keep-exif", offsetof(Options, codec.keep_exif), parse_switch, "yes or no"},
    {"max-memory", offsetof(Options, max_memory), parse_amount, "a size such as 512M or 4G"},
    {"max-pixels", offsetof(Options, codec.max_pixels), parse_amount,
     "a whole number such as 50000000"},
    {"order", offsetof(Options, gray_to_bgr), parse_order, "rgb or bgr"},
    {"out", offsetof(Options, out), parse_path, "a path"},
    {"overwrite", offsetof(Options, overwrite), parse_overwrite, "backup, yes or no"},
    {"quality", offsetof(Options, codec.quality), parse_quality, "a whole number from 1 to 100"},
    {"resume", offsetof(Options, resume), parse_switch, "yes or no"},
    {"shard", offsetof(Options, shard), parse_shard, "K/N, with K from 0 to N-1"},
    {"strict", offsetof(Options, strict), parse_switch, "yes or no"},
    {"sync", offsetof(Options, sync), parse_switch, "yes or no"},
    {"tolerance", offsetof(Options, leniency.tolerance), parse_tolerance, "a number from 0 to 255"},
    {"update", offsetof(Options, update), parse_switch, "yes or no"},
    {"verify", offsetof(Options, verify), parse_switch, "yes or no"},
};

/* Fresh pages cost time, so a thread keeps scratch that is a small part of its share. */
static void share_memory(Options *options)
{
    options->codec.kept_scratch = options->max_memory / (uint64_t)imax(options->jobs, 1) / 4;
}

Options options_default(void)
{
    Options options = {.device = {DEVICE_AUTO, -1},
                       .jobs = imin(usable_cores(), MAX_JOBS),
                       .codec.max_pixels = 1 << 30,
                       .max_memory = (uint64_t)4 << 30,
                       .fuse = true,
                       .shard = {0, 1}};
    share_memory(&options);
    return options;
}

imgpipe_status options_set(Options *options, const char *name, const char *value)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(name, table[i].name) != 0)
            continue;
        if (!table[i].parse(value, (char *)options + table[i].offset))
            return fail(IMGPIPE_ERROR_ARGUMENT, "%s must be %s, not '%s'", name, table[i].expected,
                        value);
        share_memory(options);
        return IMGPIPE_OK;
    }
    return fail(IMGPIPE_ERROR_ARGUMENT, "there is no option '%s'", name);
}
