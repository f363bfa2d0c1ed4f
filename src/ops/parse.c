/* From "op:arg:key=value,op" to a pipeline. */
#include <stdlib.h>
#include <string.h>

#include "src/base/c_locale.h"
#include "src/base/hash.h"
#include "src/ops/help.h"
#include "src/ops/names.h"
#include "src/ops/plugin_op.h"
#include "src/ops/spell.h"

enum { CHAIN_MAX_LENGTH = 1 << 16, CHAIN_MAX_DEPTH = 8, QUOTE_MAX_LENGTH = 40 };

/* For "%.*s" */
#define QUOTE(span) imin((span).length, QUOTE_MAX_LENGTH), (span).start

typedef struct ChainParser {
    const ParseOptions *options;
    imgpipe_pipeline *pipeline;
    int depth;
    const char *place; /* where the mistake is, if one turns up now */
    Buffer hint;
} ChainParser;

static imgpipe_status parse_chain(ChainParser *parser, Span text, int *node);

/* In quotes, two quotes stand for one. */
static bool unquote(Span text, char *path)
{
    const bool is_quoted =
        text.length >= 2 && text.start[0] == '"' && text.start[text.length - 1] == '"';
    const char *end = text.start + text.length - is_quoted;
    for (const char *at = text.start + is_quoted; at < end; *path++ = *at++)
        if (*at == '"' && (!is_quoted || ++at == end || *at != '"'))
            return false;
    return text.length > 2 * is_quoted;
}

static imgpipe_status read_operand(const ParseOptions *options, Span name, OperandFile *file)
{
    if (!unquote(name, file->path))
        return fail(IMGPIPE_ERROR_CHAIN, "a file is written @FILE or @\"FILE\", not @%.*s",
                    QUOTE(name));
    TRY(options->read(options->user, file->path, &file->image));
    const imgpipe_view *view = &file->image->view;
    file->fingerprint =
        hash_number(hash_number(HASH_START, (uint64_t)view->shape.width), view->shape.format);
    file->fingerprint = hash_bytes(file->fingerprint, view->data, shape_size(view->shape));
    return IMGPIPE_OK;
}

static imgpipe_status parse_file(ChainParser *parser, Span name, int *node)
{
    Op op = {.from = NO_NODE,
             .other = NO_NODE,
             .file = calloc(1, sizeof(OperandFile) + (size_t)name.length + 1)};
    imgpipe_status status = op.file ? read_operand(parser->options, name, op.file) : fail_memory();
    if (!status)
        status = pipeline_add(parser->pipeline, &op, node);
    op_release(&op);
    return status;
}

static bool is_bracketed(Span text)
{
    return text.length >= 2 && text.start[0] == '(' &&
           span_find((Span){text.start + 1, text.length - 1}, ')') == text.start + text.length - 1;
}

static imgpipe_status parse_value(ChainParser *parser, Op *op, int index, Span text)
{
    const Param *param = &op->type->params[index];
    Arg *arg = &op->args[index];
    if (param->kind == PARAM_IMAGE && text.length && text.start[0] == '@')
        return parse_file(parser, (Span){text.start + 1, text.length - 1}, &op->other);
    if (param->kind == PARAM_IMAGE && is_bracketed(text)) {
        op->other = op->from;
        return parse_chain(parser, (Span){text.start + 1, text.length - 2}, &op->other);
    }
    if (param->kind == PARAM_LIST && !(arg->list = calloc(ARG_MAX_LIST, sizeof(*arg->list))))
        return fail_memory();
    if (arg_parse(text, param, op, arg))
        return IMGPIPE_OK;
    if (param->kind == PARAM_LIST && arg->count == ARG_MAX_LIST)
        return fail(IMGPIPE_ERROR_CHAIN,
                    "%s: a list holds up to %d numbers, each from %.10g to %.10g", op->type->name,
                    ARG_MAX_LIST, param->min, param->max);
    arg->items[0] = ARG_UNSET;
    if (is_word(text, param->fallback))
        return IMGPIPE_OK;
    TRY(help_accepted(&parser->hint, param));
    return fail(IMGPIPE_ERROR_CHAIN, "%s's %s must be %s, not \"%.*s\"", op->type->name,
                param->name, (const char *)parser->hint.data, QUOTE(text));
}

/* Adds the op's usage to the mistake that has just been set. */
static imgpipe_status misused(ChainParser *parser, const OpType *type)
{
    TRY(help_usage(&parser->hint, type));
    return fail(IMGPIPE_ERROR_CHAIN, "%s; it is written %s", imgpipe_error(),
                (const char *)parser->hint.data);
}

/* An argument with no key is for the parameter after the one before it. */
static imgpipe_status parse_argument(ChainParser *parser, Op *op, int *index, Span text)
{
    const OpType *type = op->type;
    const int params = op_param_count(type);
    parser->place = text.start;
    if (params && span_find(text, '=') && text.start[0] != '@') {
        NameSearch search = {.typed = span_next(&text, '=')};
        for (int i = 0; i < params; i++)
            name_offer(&search, type->params[i].name, i);
        if (!name_is_found(&search)) {
            error_set("%s has no argument \"%.*s\"", type->name, QUOTE(search.typed));
            if (name_is_close(&search))
                error_set("%s (the nearest is \"%s\")", imgpipe_error(), search.best);
            return misused(parser, type);
        }
        *index = search.best_index;
        text = span_trim(text);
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

static imgpipe_status fill_defaults(ChainParser *parser, Op *op)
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

static imgpipe_status parse_op(ChainParser *parser, Op *op, Span text)
{
    const char *end = text.start + text.length;
    const Span name = span_next(&text, ':');
    parser->place = name.start;
    if (!name.length)
        return fail(IMGPIPE_ERROR_CHAIN, "the name of an op is missing");
    if (strspn(name.start, "0123456789+-.") > strspn(name.start, "-"))
        return fail(IMGPIPE_ERROR_CHAIN,
                    "\"%.*s\" is not an op; a comma parts ops, a colon parts arguments, and "
                    "decimals have a point",
                    QUOTE(name));
    TRY(op_type_find(parser->options->plugins, name, &op->type));
    op->traits = op->type->traits;
    const char *advice = habit_advice((Span){name.start, (int)(end - name.start)});
    for (int index = 0; text.start;) {
        const imgpipe_status status = parse_argument(parser, op, &index, span_next(&text, ':'));
        if (status)
            return advice && status == IMGPIPE_ERROR_CHAIN
                       ? fail(status, "%s; %s", imgpipe_error(), advice)
                       : status;
    }
    parser->place = name.start;
    TRY(fill_defaults(parser, op));
    TRY(plugin_bind(op));
    op->traits |= op->type->more_traits ? op->type->more_traits(op) : 0;
    const char *fault = op->type->check ? op->type->check(op) : NULL;
    return fault ? fail(IMGPIPE_ERROR_CHAIN, "%s: %s", op->type->name, fault) : IMGPIPE_OK;
}

/* Adds the ops that this one is. The first of them takes it over, and it is left empty. */
static imgpipe_status expand(ChainParser *parser, Op *op, int *node)
{
    ParseOptions built_in = *parser->options;
    built_in.plugins = NULL;
    ChainParser inner = {&built_in, parser->pipeline, .depth = 0};
    Buffer chain = {0};
    imgpipe_status status = op->type->expand(op, &chain);
    if (!status)
        status = parse_chain(&inner, (Span){buffer_text(&chain), (int)chain.size}, node);
    buffer_free(&chain);
    buffer_free(&inner.hint);
    return status ? status : pipeline_adopt(parser->pipeline, op, *node);
}

/* Adds a chain's ops after `*node`, and sets that to their result. */
static imgpipe_status parse_chain(ChainParser *parser, Span text, int *node)
{
    if (parser->depth++ > CHAIN_MAX_DEPTH)
        return fail(IMGPIPE_ERROR_LIMIT, "the chain has more than %d brackets within each other",
                    CHAIN_MAX_DEPTH);
    text = span_trim(text);
    for (text.start = text.length ? text.start : NULL; text.start;) {
        Op op = {.from = *node, .other = NO_NODE, .gray_to_bgr = parser->options->gray_to_bgr};
        imgpipe_status status = parse_op(parser, &op, span_next(&text, ','));
        if (!status)
            status = op.type->expand ? expand(parser, &op, node)
                                     : pipeline_add(parser->pipeline, &op, node);
        op_release(&op);
        TRY(status);
    }
    parser->depth--;
    return IMGPIPE_OK;
}

static imgpipe_status parse_whole_chain(const ParseOptions *options, Span chain,
                                        imgpipe_pipeline *pipeline)
{
    locale_t saved;
    TRY(c_locale_enter(&saved));
    ChainParser parser = {options, pipeline, .place = chain.start};
    const imgpipe_status status = parse_chain(&parser, chain, pipeline->outputs);
    if (status == IMGPIPE_ERROR_CHAIN)
        error_set("at character %td of the chain: %s", parser.place - chain.start + 1,
                  imgpipe_error());
    buffer_free(&parser.hint);
    c_locale_leave(saved);
    TRY(status);
    pipeline->output_count = 1;
    TRY(pipeline_check(pipeline));
    return spell_for_journal(pipeline->texts, pipeline, 0);
}

imgpipe_status pipeline_parse(const ParseOptions *options, const char *chain,
                              imgpipe_pipeline **pipeline)
{
    const Span text = {chain, (int)strnlen(chain, CHAIN_MAX_LENGTH + 1)};
    if (text.length > CHAIN_MAX_LENGTH)
        return fail(IMGPIPE_ERROR_LIMIT, "the chain is too long: the limit is %d ops in %d bytes",
                    PIPELINE_MAX_OPS, CHAIN_MAX_LENGTH);
    imgpipe_pipeline *parsed = calloc(1, sizeof(*parsed));
    const imgpipe_status status = parsed ? parse_whole_chain(options, text, parsed) : fail_memory();
    if (status)
        pipeline_free(parsed);
    else
        *pipeline = parsed;
    return status;
}
