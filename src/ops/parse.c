/* From "op:arg:key=value,op" to a pipeline. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "src/core/c_locale.h"
#include "src/core/context.h"
#include "src/ops/help.h"
#include "src/ops/names.h"
#include "src/ops/pipeline.h"
#include "src/ops/plugin_call.h"
#include "src/plan/plan.h"

enum { CHAIN_MAX_LENGTH = 1 << 16, QUOTE_MAX_LENGTH = 40 };

/* For "%.*s" */
#define QUOTE(span) imin((span).length, QUOTE_MAX_LENGTH), (span).start

typedef struct Parser {
    const Plugins *plugins;
    const char *place; /* where the mistake is, if one turns up now */
    Buffer hint;
} Parser;

static Span trim(Span span)
{
    static const char blanks[] = " \t\r\n";
    for (; span.length && strchr(blanks, span.start[0]); span.length--)
        span.start++;
    while (span.length && strchr(blanks, span.start[span.length - 1]))
        span.length--;
    return span;
}

/* Takes what stands before the next separator. After the last field, `rest` has no start. */
static Span next_field(Span *rest, char separator)
{
    const char *end = memchr(rest->start, separator, (size_t)rest->length);
    const Span field = {rest->start, end ? (int)(end - rest->start) : rest->length};
    *rest = end ? (Span){end + 1, rest->length - field.length - 1} : (Span){NULL, 0};
    return trim(field);
}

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
        if (!parse_number(next_field(&text, '/'), param, &rgb[count++]))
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
        return parse_number(trim((Span){text.start, text.length - 1}), &percent,
                            &size[ITEM_PERCENT]);
    }
    const Span width = next_field(&text, memchr(text.start, 'X', (size_t)text.length) ? 'X' : 'x');
    if (!text.start)
        return false;
    const Span height = trim(text);
    return (parse_whole(width, param, &size[ITEM_WIDTH]) ||
            (may_omit && !width.length && height.length)) &&
           (parse_whole(height, param, &size[ITEM_HEIGHT]) || (may_omit && !height.length));
}

/* `arg` has room for ARG_MAX_LIST numbers. */
static bool parse_list(Span text, const Param *param, Arg *arg)
{
    while (text.start && arg->count < ARG_MAX_LIST)
        if (!parse_number(next_field(&text, '/'), param, &arg->list[arg->count++]))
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

static bool parse_as_kind(Span text, const Param *param, Op *op, Arg *arg)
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
    case PARAM_LIST:
        return parse_list(text, param, arg);
    default:
        return parse_size(text, param, arg->items);
    }
}

static imgpipe_status parse_value(Parser *parser, Op *op, int index, Span text)
{
    const Param *param = &op->type->params[index];
    Arg *arg = &op->args[index];
    if (param->kind == PARAM_LIST && !(arg->list = calloc(ARG_MAX_LIST, sizeof(*arg->list))))
        return fail_memory();
    if (parse_as_kind(text, param, op, arg))
        return IMGPIPE_OK;
    arg->items[0] = ARG_UNSET;
    if (is_word(text, param->fallback))
        return IMGPIPE_OK;
    TRY(help_accepted(&parser->hint, param));
    return fail(IMGPIPE_ERROR_CHAIN, "%s's %s must be %s, not \"%.*s\"", op->type->name,
                param->name, (const char *)parser->hint.data, QUOTE(text));
}

/* Adds the op's usage to the mistake that has just been set. */
static imgpipe_status misused(Parser *parser, const OpType *type)
{
    TRY(help_usage(&parser->hint, type));
    return fail(IMGPIPE_ERROR_CHAIN, "%s; it is written %s", imgpipe_error(),
                (const char *)parser->hint.data);
}

/* An argument with no key is for the parameter after the one before it. */
static imgpipe_status parse_argument(Parser *parser, Op *op, int *index, Span text)
{
    const OpType *type = op->type;
    const int params = op_param_count(type);
    parser->place = text.start;
    if (params && memchr(text.start, '=', (size_t)text.length)) {
        NameSearch search = {.typed = next_field(&text, '=')};
        for (int i = 0; i < params; i++)
            name_offer(&search, type->params[i].name, i);
        if (!name_is_found(&search)) {
            error_set("%s has no argument \"%.*s\"", type->name, QUOTE(search.typed));
            if (name_is_close(&search))
                error_set("%s (the nearest is \"%s\")", imgpipe_error(), search.best);
            return misused(parser, type);
        }
        *index = search.best_index;
        text = trim(text);
        parser->place = text.start;
    }
    if (*index >= params) {
        error_set("%s takes %s arguments", type->name, params ? "no more" : "no");
        return misused(parser, type);
    }
    if (op->args[*index].given)
        return fail(IMGPIPE_ERROR_CHAIN, "%s's %s is given twice", type->name,
                    type->params[*index].name);
    op->args[*index].given = true;
    return parse_value(parser, op, (*index)++, text);
}

static imgpipe_status fill_defaults(Parser *parser, Op *op)
{
    for (int i = 0; i < op_param_count(op->type); i++) {
        const Param *param = &op->type->params[i];
        if (op->args[i].given)
            continue;
        if (!param->fallback && !op->type->example) {
            error_set("%s needs its %s", op->type->name, param->name);
            return misused(parser, op->type);
        }
        if (!param->fallback)
            return fail(IMGPIPE_ERROR_CHAIN, "%s needs its %s, as in %s", op->type->name,
                        param->name, op->type->example);
        TRY(parse_value(parser, op, i, (Span){param->fallback, (int)strlen(param->fallback)}));
    }
    return IMGPIPE_OK;
}

static imgpipe_status parse_op(Parser *parser, Op *op, Span text)
{
    const char *end = text.start + text.length;
    const Span name = next_field(&text, ':');
    parser->place = name.start;
    if (!name.length)
        return fail(IMGPIPE_ERROR_CHAIN, "the name of an op is missing");
    if (strspn(name.start, "0123456789+-.") > strspn(name.start, "-"))
        return fail(IMGPIPE_ERROR_CHAIN,
                    "\"%.*s\" is not an op; a comma parts ops, a colon parts arguments, and "
                    "decimals have a point",
                    QUOTE(name));
    TRY(op_type_find(parser->plugins, name, &op->type));
    op->traits = op->type->traits;
    const char *advice = habit_advice((Span){name.start, (int)(end - name.start)});
    for (int index = 0; text.start;) {
        const imgpipe_status status = parse_argument(parser, op, &index, next_field(&text, ':'));
        if (status)
            return advice ? fail(status, "%s; %s", imgpipe_error(), advice) : status;
    }
    parser->place = name.start;
    TRY(fill_defaults(parser, op));
    TRY(plugin_bind(op));
    op->traits |= op->type->more_traits ? op->type->more_traits(op) : 0;
    const char *fault = op->type->check ? op->type->check(op) : NULL;
    return fault ? fail(IMGPIPE_ERROR_CHAIN, "%s: %s", op->type->name, fault) : IMGPIPE_OK;
}

static imgpipe_status spell_size(Buffer *text, const double *size)
{
    if (size[ITEM_PERCENT] > 0)
        return buffer_printf(text, ":%.17g%%", size[ITEM_PERCENT]);
    return buffer_printf(text, ":%.0dx%.0d", (int)size[ITEM_WIDTH], (int)size[ITEM_HEIGHT]);
}

static imgpipe_status spell_arg(Buffer *text, const Param *param, const Arg *arg)
{
    if (param->kind == PARAM_CHOICE)
        return buffer_printf(text, ":%s", param->choices[(int)arg->items[0]].name);
    if (param_is_size(param))
        return spell_size(text, arg->items);
    if (!arg->list && arg->items[0] < param->min)
        return buffer_printf(text, ":%s", param->fallback);
    for (int i = 0; i < (arg->list ? arg->count : param->kind == PARAM_COLOUR ? 3 : 1); i++)
        TRY(buffer_printf(text, "%c%.17g", i ? '/' : ':', (arg->list ? arg->list : arg->items)[i]));
    return IMGPIPE_OK;
}

static imgpipe_status spell_op(Buffer *text, const Op *op)
{
    TRY(buffer_printf(text, "%s%s", text->size ? "," : "", op->type->name));
    if (op->type->plugin)
        TRY(buffer_printf(text, "@%016" PRIx64, op->type->fingerprint));
    for (int i = 0; i < op_param_count(op->type); i++)
        TRY(spell_arg(text, &op->type->params[i], &op->args[i]));
    return IMGPIPE_OK;
}

static imgpipe_status parse_ops(imgpipe_pipeline *pipeline, const Plugins *plugins,
                                const char *chain, Span rest)
{
    locale_t saved;
    TRY(c_locale_enter(&saved));
    Parser parser = {plugins, .place = chain};
    imgpipe_status status = IMGPIPE_OK;
    for (Op *op = pipeline->ops; !status && pipeline->count && rest.start; op++)
        if (!(status = parse_op(&parser, op, next_field(&rest, ','))))
            status = spell_op(&pipeline->text, op);
    if (status == IMGPIPE_ERROR_CHAIN)
        error_set("at character %td of the chain: %s", parser.place - chain + 1, imgpipe_error());
    buffer_free(&parser.hint);
    c_locale_leave(saved);
    return status;
}

imgpipe_status imgpipe_parse(const imgpipe_context *context, const char *chain,
                             imgpipe_pipeline **pipeline)
{
    if (pipeline)
        *pipeline = NULL;
    if (!chain || !pipeline)
        return fail_null();
    const Span whole = {chain, (int)strnlen(chain, CHAIN_MAX_LENGTH + 1)};
    const Span text = trim(whole);
    int count = text.length > 0;
    for (int i = 0; i < text.length; i++)
        count += text.start[i] == ',';
    if (whole.length > CHAIN_MAX_LENGTH || count > PIPELINE_MAX_OPS)
        return fail(IMGPIPE_ERROR_LIMIT, "the chain is too long: the limit is %d ops in %d bytes",
                    PIPELINE_MAX_OPS, CHAIN_MAX_LENGTH);

    imgpipe_pipeline *parsed = calloc(1, sizeof(*parsed) + (size_t)count * sizeof(Op));
    if (!parsed)
        return fail_memory();
    parsed->count = count;
    for (int i = 0; i < count; i++)
        parsed->ops[i].gray_to_bgr = context && context->options.gray_to_bgr;
    imgpipe_status status = parse_ops(parsed, context_plugins(context), chain, text);
    if (!status)
        status = plan_cache_new(&parsed->plans);
    if (status)
        imgpipe_pipeline_free(parsed);
    else
        *pipeline = parsed;
    return status;
}
