/* imgpipe_set: the table of options, and a parser for each kind of value. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "src/api/context.h"
#include "src/base/number.h"
#include "src/engine/device.h"

enum { MAX_DEVICE_INDEX = 1023 };

/* Sets the field only if the value is good. */
typedef bool ValueParser(const char *value, void *field);

static bool parse_jobs(const char *value, void *field)
{
    return parse_integer(value, 1, MAX_JOBS, field);
}

static bool parse_quality(const char *value, void *field)
{
    return parse_integer(value, 1, 100, field);
}

static bool parse_seed(const char *value, void *field)
{
    errno = 0;
    const uint64_t seed = strtoull(value, NULL, 10);
    if (!*value || value[strspn(value, "0123456789")] || errno)
        return false;
    *(uint64_t *)field = seed;
    return true;
}

static bool parse_switch(const char *value, void *field)
{
    const bool yes = !strcasecmp(value, "yes");
    if (!yes && strcasecmp(value, "no") != 0)
        return false;
    *(bool *)field = yes;
    return true;
}

/* For a switch that is on by default, whose field says that it is off. */
static bool parse_opposite(const char *value, void *field)
{
    bool yes;
    if (!parse_switch(value, &yes))
        return false;
    *(bool *)field = !yes;
    return true;
}

static bool parse_keep_exif(const char *value, void *field)
{
    bool yes;
    if (!parse_switch(value, &yes))
        return false;
    unsigned *keep = field;
    if (yes)
        *keep |= KEEP_EXIF | KEEP_GPS;
    else if (*keep & KEEP_EXIF && *keep & KEEP_GPS)
        *keep ^= KEEP_EXIF | KEEP_GPS;
    return true;
}

/* Adds to the set. An empty value clears it. */
static bool parse_keep(const char *value, void *field)
{
    static const char *const names[] = {"exif", "gps", "xmp", "iptc", "mtime"}; /* by their bits */
    unsigned keep = *value ? *(unsigned *)field : 0;
    for (size_t length; *value; value += length + (value[length] == ',')) {
        length = strcspn(value, ",");
        size_t bit = 0;
        while (bit < COUNT_OF(names) &&
               (strncasecmp(value, names[bit], length) != 0 || names[bit][length]))
            bit++;
        if (bit == COUNT_OF(names))
            return false;
        keep |= 1U << bit;
    }
    *(unsigned *)field = keep;
    return true;
}

static bool parse_dpi(const char *value, void *field)
{
    const bool scales = !strcasecmp(value, "scale");
    if (!scales && strcasecmp(value, "auto") != 0)
        return parse_integer(value, 1, UINT16_MAX, field);
    *(int *)field = scales ? DPI_SCALE : 0;
    return true;
}

static bool parse_chroma(const char *value, void *field)
{
    int chroma = 0;
    (void)parse_integer(value, 420, 444, &chroma);
    if (chroma != 420 && chroma != 422 && chroma != 444 && strcasecmp(value, "auto") != 0)
        return false;
    *(int *)field = chroma;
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
    Shard shard = {0};
    if (!take_integer(&value, '/', 0, INT_MAX, &shard.index) ||
        !parse_integer(value, 1, INT_MAX, &shard.count) || shard.index >= shard.count)
        return false;
    *(Shard *)field = shard;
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

/* Adds to the list. An empty value clears it. */
static bool parse_extensions(const char *value, void *field)
{
    char *list = field;
    const size_t used = *value ? strlen(list) : 0, length = strlen(value);
    if (used + 1 + length >= sizeof(((Options *)NULL)->copy) || strpbrk(value, "/*? ") ||
        (length && strspn(value, ",.") == length))
        return false;
    if (used)
        list[used] = ',';
    memcpy(list + used + (used > 0), value, length + 1);
    return true;
}

#define FIELD(name) offsetof(imgpipe_context, name)

static const struct {
    const char *name;
    size_t offset;
    ValueParser *parse;
    const char *expected;
} table[] = {
    {"chroma", FIELD(options.codec.chroma), parse_chroma, "420, 422 or 444"},
    {"codec", FIELD(options.codec.only_opencv), parse_codec, "auto or opencv"},
    {"copy", FIELD(options.copy), parse_extensions,
     "extensions parted by commas, such as txt,json"},
    {"device", FIELD(options.device), parse_device, "auto, cpu, cuda, cuda:N or reference"},
    {"dpi", FIELD(options.codec.dpi), parse_dpi, "a whole number from 1 to 65535, or scale"},
    {"draft", FIELD(options.codec.draft), parse_switch, "yes or no"},
    {"dry-run", FIELD(options.dry_run), parse_switch, "yes or no"},
    {"explain", FIELD(options.explain), parse_switch, "yes or no"},
    {"files-from", FIELD(files_from), parse_path, "a path"},
    {"format", FIELD(options.codec.format), parse_format, "auto, " WRITABLE_TYPES},
    {"fuse", FIELD(options.fuse), parse_switch, "yes or no"},
    {"jobs", FIELD(options.jobs), parse_jobs, "a whole number from 1 to 1024"},
    {"keep", FIELD(options.codec.keep), parse_keep,
     "some of exif, gps, xmp, iptc and mtime, parted by commas"},
    {"keep-exif", FIELD(options.codec.keep), parse_keep_exif, "yes or no"},
    {"labels", FIELD(options.codec.labels), parse_switch, "yes or no"},
    {"max-memory", FIELD(options.max_memory), parse_amount, "a size such as 512M or 4G"},
    {"max-pixels", FIELD(options.codec.max_pixels), parse_amount,
     "a whole number such as 50000000"},
    {"order", FIELD(options.gray_to_bgr), parse_order, "rgb or bgr"},
    {"orient", FIELD(options.codec.as_stored), parse_opposite, "yes or no"},
    {"out", FIELD(diff.out), parse_path, "a path"},
    {"overwrite", FIELD(options.overwrite), parse_overwrite, "backup, yes or no"},
    {"progressive", FIELD(options.codec.progressive), parse_switch, "yes or no"},
    {"quality", FIELD(options.codec.quality), parse_quality, "a whole number from 1 to 100"},
    {"resume", FIELD(options.resume), parse_switch, "yes or no"},
    {"rules", FIELD(diff.rules), parse_path, "a path"},
    {"seed", FIELD(options.seed), parse_seed, "a whole number from 0 to 2^64 - 1"},
    {"shard", FIELD(options.shard), parse_shard, "K/N, with K from 0 to N-1"},
    {"strict", FIELD(options.strict), parse_switch, "yes or no"},
    {"sync", FIELD(options.sync), parse_switch, "yes or no"},
    {"update", FIELD(diff.update), parse_switch, "yes or no"},
    {"verify", FIELD(options.verify), parse_switch, "yes or no"},
};

imgpipe_status imgpipe_set(imgpipe_context *context, const char *name, const char *value)
{
    if (!context || !name || !value)
        return fail_null();
    if (!strcmp(name, "plugin"))
        return plugins_load(&context->plugins, value);
    if (!strcmp(name, "variant"))
        return variants_add(&context->variants, value);
    if (leniency_has_option(name))
        return leniency_set(&context->diff.leniency, name, value);
    const Options before = context->options;
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(name, table[i].name) != 0)
            continue;
        if (!table[i].parse(value, (char *)context + table[i].offset))
            return fail(IMGPIPE_ERROR_ARGUMENT, "%s must be %s, not '%s'", name, table[i].expected,
                        value);
        options_share_memory(&context->options);
        if (!device_equal(before.device, context->options.device) ||
            before.jobs != context->options.jobs)
            context_close_idle(context);
        return IMGPIPE_OK;
    }
    return fail(IMGPIPE_ERROR_ARGUMENT, "there is no option '%s'", name);
}
