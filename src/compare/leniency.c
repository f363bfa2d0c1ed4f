#include "src/compare/leniency.h"

#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "src/base/error.h"
#include "src/base/number.h"

/* The extra millionth lets a reported error, whose digits are cut off, serve as a tolerance. */
static int tolerance_of(uint64_t millionths)
{
    return (int)((millionths + 1) * (UINT16_MAX / UINT8_MAX) / MILLION);
}

static bool parse_tolerance(const char *value, Leniency *leniency)
{
    uint64_t levels;
    if (!parse_millionths(value, "", UINT8_MAX, &levels))
        return false;
    leniency->tolerance = tolerance_of(levels);
    return true;
}

static bool parse_allowance(const char *value, Leniency *leniency)
{
    int pixels = 0;
    uint64_t share = 0;
    if (!parse_integer(value, 0, INT_MAX, &pixels) && !parse_millionths(value, "%", 100, &share))
        return false;
    leniency->allowed = (Allowance){(uint64_t)pixels, share};
    return true;
}

static bool parse_ignored(const char *value, Leniency *leniency)
{
    enum { MAX_SIDE = 1 << 30 };
    Ignored *ignored = &leniency->ignored;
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

typedef struct LeniencyOption {
    const char *name;
    bool (*parse)(const char *value, Leniency *leniency);
    const char *expected;
} LeniencyOption;

static const LeniencyOption *find_option(const char *name)
{
    static const LeniencyOption options[] = {
        {"allow", parse_allowance, "a number of pixels, or a share of them such as 0.5%"},
        {"ignore", parse_ignored, "WxH:x:y, such as 200x30:0:10, at most 256 times"},
        {"tolerance", parse_tolerance, "a number from 0 to 255"}};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (!strcmp(name, options[i].name))
            return &options[i];
    return NULL;
}

bool leniency_has_option(const char *name)
{
    return find_option(name) != NULL;
}

imgpipe_status leniency_set(Leniency *leniency, const char *name, const char *value)
{
    const LeniencyOption *option = find_option(name);
    return option->parse(value, leniency) ? IMGPIPE_OK
                                          : fail(IMGPIPE_ERROR_ARGUMENT, "%s must be %s, not '%s'",
                                                 name, option->expected, value);
}

double leniency_levels(const Leniency *leniency)
{
    const uint64_t least = (uint64_t)leniency->tolerance * MILLION / (UINT16_MAX / UINT8_MAX);
    uint64_t unit = MILLION;
    while (unit > 1 && tolerance_of(round_up(least, unit)) != leniency->tolerance)
        unit /= 10;
    return (double)round_up(least, unit) / MILLION;
}

static imgpipe_status spell_allowance(Allowance allowed, Buffer *to)
{
    if (!allowed.share)
        return buffer_printf(to, "%" PRIu64, allowed.pixels);
    TRY(buffer_printf(to, "%" PRIu64 ".%06" PRIu64, allowed.share / MILLION,
                      allowed.share % MILLION));
    while (to->data[to->size - 1] == '0')
        to->size--;
    to->size -= to->data[to->size - 1] == '.';
    return buffer_printf(to, "%%");
}

imgpipe_status leniency_spell(const Leniency *leniency, Buffer *allow, Buffer *ignore)
{
    for (int i = 0; i < leniency->ignored.count; i++) {
        const Box box = leniency->ignored.boxes[i];
        TRY(buffer_printf(ignore, "%s%dx%d:%d:%d", i ? "\n" : "", box.width, box.height, box.x,
                          box.y));
    }
    return spell_allowance(leniency->allowed, allow);
}
