#include "src/ops/spell.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "src/base/c_locale.h"

typedef struct Speller {
    Buffer *text;
    const imgpipe_pipeline *pipeline;
    const Resolver *resolver; /* NULL for the journal */
} Speller;

static imgpipe_status spell_chain(const Speller *speller, int start, int end);

static imgpipe_status spell_number(const Speller *speller, const char *before, double number)
{
    char brief[32];
    (void)snprintf(brief, sizeof(brief), "%.15g", number);
    return speller->resolver && strtod(brief, NULL) == number
               ? buffer_printf(speller->text, "%s%s", before, brief)
               : buffer_printf(speller->text, "%s%.17g", before, number);
}

static imgpipe_status spell_size(const Speller *speller, const double *size)
{
    if (size[ITEM_PERCENT] <= 0)
        return buffer_printf(speller->text, "%.0dx%.0d", (int)size[ITEM_WIDTH],
                             (int)size[ITEM_HEIGHT]);
    TRY(spell_number(speller, "", size[ITEM_PERCENT]));
    return buffer_printf(speller->text, "%%");
}

static imgpipe_status spell_file(const Speller *speller, const OperandFile *file)
{
    if (!speller->resolver)
        return buffer_printf(speller->text, "@%016" PRIx64, file->fingerprint);
    TRY(buffer_printf(speller->text, "@\""));
    for (const char *letter = file->path; *letter; letter++)
        TRY(buffer_printf(speller->text, "%c%s", *letter, *letter == '"' ? "\"" : ""));
    return buffer_printf(speller->text, "\"");
}

static imgpipe_status spell_operand(const Speller *speller, const Op *op)
{
    if (op->other && pipeline_op(speller->pipeline, op->other)->file)
        return spell_file(speller, pipeline_op(speller->pipeline, op->other)->file);
    TRY(buffer_printf(speller->text, "("));
    TRY(spell_chain(speller, op->from, op->other));
    return buffer_printf(speller->text, ")");
}

static imgpipe_status spell_value(const Speller *speller, const Op *op, int index)
{
    const Param *param = &op->type->params[index];
    const Arg *arg = &op->args[index];
    if (param->kind == PARAM_IMAGE)
        return spell_operand(speller, op);
    if (param->kind == PARAM_CHOICE)
        return buffer_printf(speller->text, "%s", param->choices[(int)arg->items[0]].name);
    if (!arg->list && arg->items[0] == ARG_UNSET && param->min > ARG_UNSET)
        return buffer_printf(speller->text, "%s", param->fallback);
    if (param_is_size(param))
        return spell_size(speller, arg->items);
    const int items = param->kind == PARAM_COLOUR ? 3 : param->kind == PARAM_RANGE ? 2 : 1;
    for (int i = 0; i < (arg->list ? arg->count : items); i++)
        TRY(spell_number(speller, i ? "/" : "", (arg->list ? arg->list : arg->items)[i]));
    return IMGPIPE_OK;
}

static imgpipe_status spell_op(const Speller *speller, const Op *op)
{
    Buffer *text = speller->text;
    const int count = op_param_count(op->type);
    TRY(buffer_printf(text, "%s", op->type->name));
    if (op->type->plugin && !speller->resolver)
        TRY(buffer_printf(text, "@%016" PRIx64, op->type->fingerprint));
    for (int i = 0, next = 0; i < count; i++) {
        if (speller->resolver && !op->args[i].given)
            continue;
        const Param *param = &op->type->params[i];
        const size_t start = text->size;
        TRY(i == next ? buffer_printf(text, ":") : buffer_printf(text, ":%s=", param->name));
        const size_t value = text->size;
        TRY(spell_value(speller, op, i));
        if (i >= count - op->type->late_params &&
            !strcmp(buffer_text(text) + value, param->fallback))
            text->data[text->size = start] = '\0';
        else
            next = i + 1;
    }
    return IMGPIPE_OK;
}

/* The ops that lead from one node to another. */
static imgpipe_status spell_chain(const Speller *speller, int start, int end)
{
    uint16_t nodes[PIPELINE_MAX_OPS];
    int count = 0;
    for (int node = end; node != start; node = pipeline_op(speller->pipeline, node)->from)
        nodes[count++] = (uint16_t)node;
    for (const char *comma = ""; count--;) {
        const Op *op = pipeline_op(speller->pipeline, nodes[count]);
        const Op spelt =
            speller->resolver ? resolve_op(speller->resolver, nodes[count]) : *op_as_written(op);
        if (speller->resolver ? spelt.is_idle : op->part)
            continue;
        TRY(buffer_printf(speller->text, "%s", comma));
        TRY(spell_op(speller, &spelt));
        comma = ",";
    }
    return IMGPIPE_OK;
}

static imgpipe_status spell(const Speller *speller, int output)
{
    locale_t saved;
    speller->text->size = 0;
    TRY(buffer_printf(speller->text, "%s", ""));
    TRY(c_locale_enter(&saved));
    const imgpipe_status status = spell_chain(speller, 0, speller->pipeline->outputs[output]);
    c_locale_leave(saved);
    return status;
}

imgpipe_status spell_for_journal(Buffer *text, const imgpipe_pipeline *pipeline, int output)
{
    return spell(&(Speller){text, pipeline, NULL}, output);
}

imgpipe_status spell_resolved(Buffer *text, const Resolver *resolver, int output)
{
    return spell(&(Speller){text, resolver->pipeline, resolver}, output);
}
