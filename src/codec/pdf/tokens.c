#include "src/codec/pdf/tokens.h"

#include <ctype.h>
#include <string.h>

static bool is_regular(uint8_t byte)
{
    return !strchr(" \t\r\n\f()<>[]{}/%", byte); /* which also finds the NUL */
}

/* From after the opening parenthesis to after the closing one. */
static const uint8_t *skip_string(const uint8_t *at, const uint8_t *end)
{
    for (long depth = 1; at < end && depth; at++)
        if (*at == '\\' && at + 1 < end)
            at++;
        else
            depth += (*at == '(') - (*at == ')');
    return at;
}

static int hex_digit(uint8_t byte)
{
    return byte <= '9' ? byte - '0' : (byte | 0x20) - 'a' + 10;
}

static void copy_name(const uint8_t *at, const uint8_t *end, char name[MAX_NAME_SIZE])
{
    int size = 0;
    while (at < end && size < MAX_NAME_SIZE - 1) {
        const bool is_escape = *at == '#' && end - at > 2 && isxdigit(at[1]) && isxdigit(at[2]);
        name[size++] = (char)(is_escape ? hex_digit(at[1]) << 4 | hex_digit(at[2]) : *at);
        at += is_escape ? 3 : 1;
    }
    name[size] = '\0';
}

/* PDF's numbers have no exponent. Digits that could overflow are left out. */
static double read_number(const uint8_t *at, const uint8_t *end)
{
    const double sign = *at == '-' ? -1 : 1;
    double value = 0, divisor = 1;
    for (bool is_fraction = false; at < end && value < 1e15 && divisor < 1e15; at++) {
        is_fraction |= *at == '.';
        if (*at >= '0' && *at <= '9') {
            value = value * 10 + (*at - '0');
            divisor *= is_fraction ? 10 : 1;
        }
    }
    return sign * value / divisor;
}

static const uint8_t *skip_delimited(const uint8_t *at, const uint8_t *end, Operation *operation)
{
    const uint8_t first = *at++;
    if (first == '%') {
        while (at < end && *at != '\n' && *at != '\r')
            at++;
    } else if (first == '(') {
        operation->has_text |= at < end && *at != ')';
        at = skip_string(at, end);
    } else if (first == '<' && at < end && *at == '<') {
        at++;
    } else if (first == '<') {
        for (; at < end && *at != '>'; at++)
            operation->has_text = true;
    }
    return at;
}

bool operation_next(const uint8_t **at, const uint8_t *end, Operation *operation)
{
    *operation = (Operation){0};
    while (*at < end) {
        const uint8_t *start = *at;
        if (!is_regular(*start) && *start != '/') {
            *at = skip_delimited(start, end, operation);
            continue;
        }
        while (++*at < end && is_regular(**at))
            continue;
        if (*start == '/') {
            copy_name(start, *at, operation->name);
        } else if (!strchr("+-.0123456789", *start)) {
            if (*at - start < (long)sizeof(operation->word))
                memcpy(operation->word, start, (size_t)(*at - start));
            return true;
        } else if (operation->count < MAX_OPERANDS) {
            operation->numbers[operation->count++] = read_number(start, *at);
        }
    }
    return false;
}
