#include "src/base/number.h"

#include <stdlib.h>
#include <string.h>

bool take_integer(const char **text, char end, int lo, int hi, int *field)
{
    const size_t digits = strspn(*text, "0123456789");
    const long number = strtol(*text, NULL, 10);
    if (!digits || (*text)[digits] != end || number < lo || number > hi)
        return false;
    *field = (int)number;
    *text += digits + (end != '\0');
    return true;
}

bool parse_integer(const char *value, int lo, int hi, int *field)
{
    return take_integer(&value, '\0', lo, hi, field);
}

bool parse_millionths(const char *value, const char *unit, int most, uint64_t *field)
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
