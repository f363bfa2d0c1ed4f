/* From an argument's text to its numbers, for each kind of parameter. */
#include <stdlib.h>
#include <string.h>

#include "src/ops/names.h"

/* Decimals only: strtod alone would also take "inf", "nan" and "0x10". */
static bool parse_number(Span text, const Param *param, double *number)
{
    char *end;
    *number = strtod(text.start, &end) + 0.0; /* the sum turns -0 into 0 */
    return text.length && end == text.start + text.length &&
           strspn(text.start, "0123456789+-.eE") >= (size_t)text.length && *number >= param->min &&
           *number <= param->max;
}

static bool parse_whole(Span text, const Param *param, double *number)
{
    return parse_number(text, param, number) && *number == rint(*number) &&
           (param->kind != PARAM_ODD || *number == 0 || fmod(*number, 2) != 0);
}

bool param_accepts_number(const Param *param, const char *text)
{
    const Span span = {text, (int)strlen(text)};
    double number;
    return param->kind == PARAM_NUMBER ? parse_number(span, param, &number)
                                       : parse_whole(span, param, &number);
}

/* #rrggbb or #rgb */
static bool parse_hex_colour(Span text, double rgb[3])
{
    const int digits = text.length - 1, bits = 4 * digits / 3;
    if ((digits != 3 && digits != 6) ||
        strspn(text.start + 1, "0123456789abcdefABCDEF") != (size_t)digits)
        return false;
    const unsigned long all = strtoul(text.start + 1, NULL, 16), max = (1UL << bits) - 1;
    for (int c = 0; c < 3; c++)
        rgb[c] = (double)(all >> (2 - c) * bits & max) * 255 / (double)max;
    return true;
}

static bool parse_colour(Span text, const Param *param, double rgb[3])
{
    if (text.length && text.start[0] == '#')
        return parse_hex_colour(text, rgb);
    if (is_word(text, "black") || is_word(text, "white")) {
        rgb[0] = rgb[1] = rgb[2] = is_word(text, "white") ? 255 : 0;
        return true;
    }
    int count = 0;
    while (text.start && count < 3)
        if (!parse_number(span_next(&text, '/'), param, &rgb[count++]))
            return false;
    if (count == 1)
        rgb[1] = rgb[2] = rgb[0];
    return !text.start && count != 2;
}

static bool parse_size(Span text, const Param *param, double *size)
{
    const bool may_omit = param->kind != PARAM_BOX;
    if (param->kind == PARAM_SCALE && text.length && text.start[text.length - 1] == '%') {
        const Param percent = {.min = MIN_PERCENT, .max = MAX_PERCENT};
        return parse_number(span_trim((Span){text.start, text.length - 1}), &percent,
                            &size[ITEM_PERCENT]);
    }
    const Span width = span_next(&text, memchr(text.start, 'X', (size_t)text.length) ? 'X' : 'x');
    if (!text.start)
        return false;
    const Span height = span_trim(text);
    return (parse_whole(width, param, &size[ITEM_WIDTH]) ||
            (may_omit && !width.length && height.length)) &&
           (parse_whole(height, param, &size[ITEM_HEIGHT]) || (may_omit && !height.length));
}

static bool parse_range(Span text, const Param *param, double *ends)
{
    return parse_number(span_next(&text, '/'), param, &ends[0]) && text.start &&
           parse_number(span_trim(text), param, &ends[1]) && ends[0] <= ends[1];
}

/* `arg` has room for ARG_MAX_LIST numbers. */
static bool parse_list(Span text, const Param *param, Arg *arg)
{
    while (text.start && arg->count < ARG_MAX_LIST)
        if (!parse_number(span_next(&text, '/'), param, &arg->list[arg->count++]))
            return false;
    return !text.start;
}

static bool parse_choice(Span text, const Param *param, Op *op, double *index)
{
    NameSearch search = {.typed = text};
    for (int i = 0; param->choices[i].name; i++)
        name_offer(&search, param->choices[i].name, i);
    *index = search.best_index;
    op->traits |= param->choices[search.best_index].traits;
    return name_is_found(&search);
}

bool arg_parse(Span text, const Param *param, Op *op, Arg *arg)
{
    switch (param->kind) {
    case PARAM_NUMBER:
        return parse_number(text, param, arg->items);
    case PARAM_WHOLE:
    case PARAM_ODD:
        return parse_whole(text, param, arg->items);
    case PARAM_COLOUR:
        return parse_colour(text, param, arg->items);
    case PARAM_CHOICE:
        return parse_choice(text, param, op, arg->items);
    case PARAM_RANGE:
        return parse_range(text, param, arg->items);
    case PARAM_LIST:
        return parse_list(text, param, arg);
    case PARAM_IMAGE:
        return false;
    default:
        return parse_size(text, param, arg->items);
    }
}
